import json

import numpy as np
import paddle
import pytest
from networks import model_for, random_images, same_weights, val_outputs
from samples import cached, colour_dataset, relative_error, run, write
from sklearn import linear_model

from paddleline.classifiers.metrics import TopOne
from paddleline.classifiers.model.linear_probe import RIDGES, Ridge
from paddleline.errors import UserError
from paddleline.tasks.classification.model.objective import Objective
from paddleline.tasks.classification.model.params import FitParams, TrainParams
from paddleline.training.devices import use_device
from paddleline.training.fit import fit
from paddleline.training.layers import frozen
from paddleline.training.loop import Run, train, validate
from paddleline.training.part import model_part
from paddleline.training.step import TrainingStep

PLAIN_SGD = {"optimizer": "momentum", "lr": 0.01, "kernels": "fp32"}


def fitted(data, model=None, callbacks=(), teacher=None, **params):
    model = model or model_for(data)
    fit(model, data, FitParams(**{"epochs": 5, "batch_size": 8, **params}), callbacks, teacher)
    return model


def score(model, data):
    return validate(model, data.val)


def scripted(monkeypatch, scores):
    remaining = iter(scores)
    monkeypatch.setattr(TopOne, "score", lambda *_: next(remaining))


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"batch_size": 256, "epochs": 30},
        {"amp": "fp16", "ema": 0.9, "epochs": 8},
        {"losses": {"focal": {}}},
    ],
)
def test_training_learns_also_from_fewer_images_than_a_batch(colours, params):
    assert score(fitted(colours, **params), colours) == 1


def test_a_student_learns_from_its_teacher_alone(colours, monkeypatch):
    teacher = fitted(colours)
    head = {key: teacher.weights()[key] for key in ("fc.weight", "fc.bias")}
    teacher.set_weights({key: np.roll(values, 1, axis=-1) for key, values in head.items()})
    before = teacher.weights()
    scripted(monkeypatch, range(5))  # keeps the last epoch, though val's labels disagree with it
    student = fitted(colours, model_for(colours, 1), teacher=teacher, losses={"distillation": {}})
    next_class = (colours.val.labels.ravel() + 1) % 3
    assert val_outputs(student, colours).argmax(1).tolist() == next_class.tolist()
    assert same_weights(teacher.weights(), before)


@pytest.mark.parametrize("terms", [{}, {"cross_entropy": {}, "triplet": {}, "circle": {}}])
def test_retrieval_draws_each_class_together(colours, terms):
    def separation(model):
        unit = paddle.nn.functional.normalize(paddle.to_tensor(val_outputs(model, colours))).numpy()
        same = colours.val.labels == colours.val.labels.T
        return (unit @ unit.T)[same].mean() - (unit @ unit.T)[~same].mean()

    model = model_for(colours, task="retrieval", embedding=8)
    assert separation(model) < 0.7 < separation(fitted(colours, model, sampler="pk", losses=terms))


def test_a_multi_label_list_trains(tmp_path):
    source = colour_dataset(tmp_path / "data")
    tags = {"blue": "cold|blue", "green": "cold", "red": "warm"}
    rows = (f"{f.parent.name}/{f.name},{tags[f.parent.name]}\n" for f in source.glob("*/*"))
    write(source / "labels.csv", "path,labels\n" + "".join(rows))
    data = cached(source, tmp_path / "cache")
    model = fitted(data)
    assert (data.info.task, score(model, data)) == ("multi_label", pytest.approx(1))


def test_the_best_epoch_is_kept(colours, monkeypatch):
    scripted(monkeypatch, [0.5, 0.9, 0.7])
    model, seen = model_for(colours), []
    kept = fitted(colours, model, [lambda _: seen.append(model.weights())], epochs=3).weights()
    assert [same_weights(kept, weights) for weights in seen] == [False, True, False]


def test_patience_counts_evaluations_and_callbacks_see_every_epoch(colours, monkeypatch):
    scripted(monkeypatch, [0.5, 0.9, 0.9, 0.7, 1])
    seen = []
    fitted(colours, callbacks=[seen.append], epochs=20, evaluate_every=2, patience=2, batch_size=40)
    assert [epoch.val for epoch in seen] == [None, 0.5, None, 0.9, None, 0.9, None, 0.7]


def test_ema_is_the_running_average_of_the_steps(colours):
    params = FitParams(epochs=1, batch_size=4, ema=0.4)
    model = model_for(colours)
    average, step = model.weights()["fc.weight"], 0
    for event in train(Run(model, colours, params)):
        if event is None:
            decay = min(0.4, (1 + step) / (10 + step))
            average, step = decay * average + (1 - decay) * model.weights()["fc.weight"], step + 1
    assert relative_error(model.weights()["fc.weight"], average) < 1e-5


@pytest.mark.parametrize(
    ("patterns", "learning"),
    [(["backbone"], {"fc"}), (["conv1", "b*"], {"fc"}), (["blocks"], {"conv1", "bn1", "fc"})],
)
def test_frozen_layers_and_their_statistics_do_not_move(colours, patterns, learning):
    before, model = model_for(colours).weights(), fitted(colours, epochs=1, freeze=patterns)
    moved = {key for key, values in model.weights().items() if (values != before[key]).any()}
    assert {key.partition(".")[0] for key in moved} == learning
    assert not model.network.conv1.weight.stop_gradient
    with pytest.raises(UserError, match=r"no layer is called stem\. There are conv1, bn1"):
        fitted(colours, freeze=["stem"])


def test_the_front_is_all_that_comes_before_the_maps_shrink_past_stride_four(colours):
    model = model_for(colours, architecture="mobilenetv3_small_050")
    with frozen(model, ["front"]):
        learning = [key for key, p in model.network.named_parameters() if not p.stop_gradient]
    assert learning[0] == "blocks.1.0.conv_dw.weight"  # which has stride 2, after two others


def test_a_relative_rate_follows_the_size_of_the_filters_and_spares_the_head(colours):
    def first_steps(scale):
        model = model_for(colours)
        before = {k: v * scale if v.ndim == 4 else v for k, v in model.weights().items()}
        model.set_weights(before)
        whole = {"epochs": 1, "batch_size": 99, "warmup": 0, "weight_decay": 0}
        after = fitted(colours, model, relative_lr=True, **whole).weights()
        return np.array([np.abs(after[k] - before[k]).max() for k in ("conv1.weight", "fc.weight")])

    assert first_steps(3) / first_steps(1) == pytest.approx([3, 1], rel=0.01)


def test_the_solved_head_is_scikit_learns_ridge_regression_at_some_scale():
    random = np.random.default_rng(0)
    targets = np.eye(4)[random.integers(4, size=60)]
    features = targets @ random.normal(size=(4, 20)) + random.normal(3, 2, (60, 20))
    solution = Ridge(features).classifier(targets)
    ours, errors = features @ solution.weight + solution.bias, []
    for ridge in RIDGES * features.var(0).sum():
        theirs = linear_model.Ridge(ridge).fit(features, targets).predict(features)
        errors.append(relative_error(ours / ours.std(), theirs / theirs.std()))
    assert sorted(errors)[0] < 1e-9 < 1e-3 < sorted(errors)[1]


@pytest.mark.parametrize(("spoilt", "share"), [("tuned", 1), ("start", 0)])
def test_weights_are_rewound_only_as_far_as_val_gains(colours, spoilt, share):
    model = model_for(colours)
    model_part("classification").solve_head(model, colours.train, TrainParams(solve_head=30))
    good = model.weights()
    bad = good | {key: np.roll(good[key], 1, axis=-1) for key in ("fc.weight", "fc.bias")}
    start, tuned = (good, bad) if spoilt == "tuned" else (bad, good)
    model.set_weights(tuned)
    model_part("classification").finish(model, start, TrainParams(rewind=True), colours)
    wanted = share * start["fc.weight"] + (1 - share) * tuned["fc.weight"]
    assert relative_error(model.weights()["fc.weight"], wanted) < 1e-6


def test_a_solved_head_classifies_without_a_step_and_leaves_the_backbone_alone(colours):
    before, model = model_for(colours).weights(), model_for(colours)
    model_part("classification").solve_head(model, colours.train, TrainParams(solve_head=30))
    moved = {key for key, values in model.weights().items() if (values != before[key]).any()}
    assert (score(model, colours), moved) == (1, {"fc.weight", "fc.bias"})


def test_images_grow_to_full_size_for_the_last_third(colours):
    model, sides = model_for(colours), []
    model.network.conv1.register_forward_pre_hook(
        lambda layer, inputs: sides.append(inputs[0].shape[2]) if layer.training else None
    )
    fitted(colours, model, epochs=3, batch_size=64, start_size=0.5)
    assert sides == [8, 12, 16]


def test_accumulation_gives_the_weights_of_the_whole_batch(colours):
    frozen_norms = {"freeze": ["*bn?", "*downsample.1"], "epochs": 1, **PLAIN_SGD}
    whole, parts = (fitted(colours, accumulate=n, **frozen_norms).weights() for n in (1, 3))
    assert 0 < relative_error(parts["conv1.weight"], whole["conv1.weight"]) < 1e-4


@pytest.mark.parametrize("name", ["ResNet8", "MobileNetV3_small_x0_35"])
def test_recompute_changes_no_weight_and_no_statistic(colours, name):
    def one_step(recompute):
        model, calls = model_for(colours, architecture=name), []
        before = model.weights()
        deep = [layer for layer in model.sublayers() if isinstance(layer, paddle.nn.Conv2D)][3]
        deep.register_forward_pre_hook(lambda layer, _: calls.append(layer.training))
        fitted(colours, model, epochs=1, batch_size=99, warmup=0, recompute=recompute, **PLAIN_SGD)
        return {key: after - before[key] for key, after in model.weights().items()}, sum(calls)

    (plain, calls), (recomputed, more_calls) = one_step(False), one_step(True)
    assert (calls, more_calls) == (1, 2)
    # A pass that keeps nothing fuses other kernels, so it rounds differently.
    for key, change in plain.items():
        np.testing.assert_allclose(recomputed[key], change, rtol=1e-3, atol=1e-5, err_msg=key)
    assert max(np.abs(change).max() for change in plain.values() if change.ndim == 4) > 1e-3


def test_a_loss_that_is_not_finite_stops_the_run_with_advice(colours):
    with pytest.raises(UserError, match="Lower `lr`"):
        fitted(colours, lr=1e30)


@pytest.mark.skipif(paddle.device.is_compiled_with_cuda(), reason="this is Paddle's GPU wheel")
def test_a_missing_gpu_is_an_error_and_an_idle_one_a_warning(tmp_path, monkeypatch, capsys):
    with pytest.raises(UserError, match="CPU wheel"):
        use_device("gpu")
    write(tmp_path / "nvidia-smi", "").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert use_device("auto") == "cpu"
    assert "cannot use its GPUs" in capsys.readouterr().err


def test_the_speed_command_reports_a_rate():
    options = "--model", "resnet8", "--size", 16, "--batch", 4, "--seconds", 0, "--json"
    done = run("paddleline", "speed", *options)
    assert json.loads(done.stdout)["images_per_second"] > 0
    refusal = run("paddleline", "speed", "--model", "resnet_18", status=1)
    assert "Did you mean ResNet18?" in refusal.text


def test_in_fp16_a_step_that_overflows_is_skipped_and_only_all_of_them_end_the_run(colours):
    model = model_for(colours)
    params = FitParams(amp="fp16", kernels="stock")
    step = TrainingStep(model, Objective(model, params, np.ones(3)), params)
    images, targets = random_images(3, 16), np.eye(3, dtype=np.float32)
    before = model.weights()["fc.weight"]
    overflowed = step.learn(images, np.full_like(targets, np.inf), 0.01, 0, 3)
    assert (model.weights()["fc.weight"] == before).all()
    sound = step.learn(images, targets, 0.01, 1, 3)
    assert (model.weights()["fc.weight"] != before).any()
    assert step.mean_loss([overflowed, sound], 0.01) == float(sound)
    with pytest.raises(UserError, match="Lower `lr`"):
        step.mean_loss([overflowed], 0.01)
