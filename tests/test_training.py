import json

import numpy as np
import paddle
import pytest
from networks import model_for
from paddle import nn
from samples import cached, colour_dataset, relative_error, run, write
from sklearn import metrics

from paddleline.config.fit import FitParams
from paddleline.errors import UserError
from paddleline.tasks.registry import TASKS
from paddleline.training import loop
from paddleline.training.devices import use_device
from paddleline.training.losses import binary_cross_entropy, cross_entropy
from paddleline.training.optimizers import make_optimizer, warm_cosine

RANDOM = np.random.default_rng(0)
LOGITS = 3 * RANDOM.standard_normal((50, 8), np.float32)
SOFT = RANDOM.dirichlet(np.ones(8), 50).astype(np.float32)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return cached(colour_dataset(tmp_path_factory.mktemp("data")), tmp_path_factory.mktemp("cache"))


def fitted(data, **params):
    model = model_for(data)
    loop.fit(model, data, FitParams(**{"epochs": 5, "batch_size": 8, **params}))
    return model


@pytest.mark.parametrize(
    "params", [{}, {"optimizer": "momentum", "lr": 0.02}, {"batch_size": 256, "epochs": 30}]
)
def test_training_learns_also_from_fewer_images_than_a_batch(data, params):
    assert loop.measure(fitted(data, **params), data.val, 4) == 1


def test_a_multi_label_list_trains(tmp_path):
    source = colour_dataset(tmp_path / "data")
    tags = {"blue": "cold|blue", "green": "cold", "red": "warm"}
    rows = (f"{f.parent.name}/{f.name},{tags[f.parent.name]}\n" for f in source.glob("*/*"))
    write(source / "labels.csv", "path,labels\n" + "".join(rows))
    data = cached(source, tmp_path / "cache")
    assert data.info.task == "multi_label"
    assert loop.measure(fitted(data), data.val, 4) > 0.99


def test_the_best_epoch_is_kept(data, monkeypatch):
    scores, seen = iter([0.5, 0.9, 0.7]), []
    monkeypatch.setattr(loop, "measure", lambda m, *_: seen.append(m.weights()) or next(scores))
    kept = fitted(data, epochs=3).weights()
    same = [all(np.array_equal(kept[key], weights[key]) for key in kept) for weights in seen]
    assert same == [False, True, False]


def test_a_loss_that_is_not_finite_stops_the_run_with_advice(data):
    with pytest.raises(UserError, match="Lower `lr`"):
        fitted(data, lr=1e30)


@pytest.mark.skipif(paddle.device.is_compiled_with_cuda(), reason="this is Paddle's GPU wheel")
def test_asking_for_a_gpu_without_one_is_a_clear_error():
    with pytest.raises(UserError, match="CPU wheel"):
        use_device("gpu")


@pytest.mark.parametrize(
    ("loss", "smoothing", "name", "options"),
    [
        (cross_entropy, 0.1, "cross_entropy", {"label_smoothing": 0.1}),
        (binary_cross_entropy, 0, "binary_cross_entropy_with_logits", {}),
    ],
)
def test_losses_match_pytorch(reference, loss, smoothing, name, options):
    logits = paddle.to_tensor(LOGITS, stop_gradient=False)
    ours = loss(logits, paddle.to_tensor(SOFT), smoothing)
    ours.backward()
    value, gradient = reference("loss_and_gradient", name, LOGITS, SOFT, options)
    assert float(ours) == pytest.approx(value, rel=1e-5)
    assert relative_error(logits.grad.numpy(), gradient) < 1e-5


@pytest.mark.parametrize(
    ("ours", "theirs", "options"), [("adamw", "AdamW", {}), ("momentum", "SGD", {"momentum": 0.9})]
)
def test_optimizers_match_pytorch(reference, ours, theirs, options):
    layer, rates = nn.Linear(4, 3, bias_attr=nn.initializer.Normal()), [0.1, 0.3, 0.2, 0.05]
    start, random = [p.numpy() for p in layer.parameters()], np.random.default_rng(0)
    gradients = [[random.standard_normal(p.shape, np.float32) for p in start] for _ in rates]
    optimizer = make_optimizer(layer, FitParams(optimizer=ours, weight_decay=0.2))
    for step, rate in zip(gradients, rates, strict=True):
        pairs = zip(layer.parameters(), step, strict=True)
        sum((p * paddle.to_tensor(gradient)).sum() for p, gradient in pairs).backward()
        optimizer.set_lr(rate)
        optimizer.step()
        optimizer.clear_grad()
    expected = reference(
        "optimize", theirs, {"weight_decay": 0.2, **options}, start, gradients, rates
    )
    for parameter, values in zip(layer.parameters(), expected, strict=True):
        assert relative_error(parameter.numpy(), values) < 1e-4


def test_the_schedule_matches_pytorch(reference):
    ours = [warm_cosine(step, 40, 0.25) for step in range(40)]
    assert ours == pytest.approx(reference("warm_cosine_rates", 40, 10))


def test_accuracies_match_scikit_learn():
    truth = np.random.default_rng(1).integers(8, size=50, dtype=np.int32)
    result = TASKS["classification"].evaluate(LOGITS, truth[:, None], list("abcdefgh"))
    assert result["top1"] == metrics.accuracy_score(truth, LOGITS.argmax(1))
    assert result["top5"] == metrics.top_k_accuracy_score(truth, LOGITS, k=5)
    assert result["classes"]["c"]["recall"] == (LOGITS[truth == 2].argmax(1) == 2).mean()
    assert result["classes"]["c"]["images"] == (truth == 2).sum()


def test_the_speed_command_reports_a_rate():
    options = "--model", "resnet8", "--size", 16, "--batch", 4, "--seconds", 0, "--json"
    done = run("paddleline", "speed", *options)
    assert json.loads(done.stdout)["images_per_second"] > 0
    assert (
        "Did you mean ResNet18?"
        in run("paddleline", "speed", "--model", "resnet_18", status=1).text
    )
