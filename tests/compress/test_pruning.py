import numpy as np
import paddle
import pytest
from networks import (
    every_family,
    lively_model,
    model_for,
    photos_for,
    random_model,
    val_outputs,
)
from paddle import nn
from samples import relative_error

from paddleline.compress.prune import pruning
from paddleline.compress.prune.channels import Group, find_channels
from paddleline.compress.prune.importance import by_weights
from paddleline.compress.prune.params import PruneParams
from paddleline.compress.prune.profile import Measurement, Profile
from paddleline.compress.prune.profiling import measure_profile
from paddleline.compress.prune.pruner import Plan, Pruner, removable_blocks
from paddleline.compress.prune.pruning import prune
from paddleline.compress.prune.recovery import recalibrate
from paddleline.compress.quantize.int8 import Quantizer
from paddleline.errors import UserError
from paddleline.models.cost import count_params, macs_by_weight
from paddleline.models.export import export_model
from paddleline.models.runtime import Runtime
from paddleline.models.storage import load_model, save_model
from paddleline.tasks.classification.model.feature_distillation import FeatureDistillation
from paddleline.tasks.classification.model.params import FitParams
from paddleline.training.fit import fit
from paddleline.training.loop import validate

RECIPE = FitParams(epochs=5, batch_size=8)


def macs(model):
    return sum(macs_by_weight(model).values())


def pruned(model, data, profile=None, **params):
    return prune(model, data, PruneParams(**{"epochs": 0, "images": 32, **params}), RECIPE, profile)


@pytest.fixture(scope="module")
def trained(colours):
    model = model_for(colours)
    fit(model, colours, RECIPE)
    return model


@pytest.mark.parametrize("budget", [pytest.param(0.75, marks=pytest.mark.slow), 0.25])
def test_a_pruned_model_meets_its_budget_at_widths_that_run_fast(colours, budget):
    model = model_for(colours, architecture="ResNet18")
    smaller, account = pruned(model, colours, macs=budget, criterion="l1")
    assert budget - 0.05 < macs(smaller) / macs(model) <= budget
    assert {w.shape[0] % 16 for w in smaller.weights().values() if w.ndim == 4} == {0}
    assert account["channels"]["layer4.1.conv1"]["kept"] == len(
        smaller.weights()["layer4.1.bn1.bias"]
    )


def test_a_budget_below_the_narrowest_multiple_is_still_met(colours, trained):
    assert macs(pruned(trained, colours, macs=0.03)[0]) <= 0.03 * macs(trained)
    with pytest.raises(UserError, match="`macs` is out of reach"):
        pruned(trained, colours, macs=1e-6)


def test_a_size_budget_bounds_the_file(colours, trained, tmp_path):
    smaller, _ = pruned(trained, colours, macs=1, size_mb=0.5, precision="fp32")
    assert 0.35e6 < export_model(smaller, tmp_path).stat().st_size <= 0.5e6


def test_a_latency_budget_follows_the_stored_measurements(colours, trained):
    def profile(rates):
        costs = np.random.default_rng(0).uniform(0, [4e6, 2e4, 3e5, 0], (8, 4)) + [0, 0, 0, 1]  # noqa: RUF005
        rows = [Measurement(costs=c, latency_ms={"int8": c @ rates}) for c in costs]
        return Profile(measurements=rows)

    by_params = pruned(trained, colours, profile([0, 0, 1e-5, 0.5]), macs=1, latency_ms=1.5)[0]
    assert 0.7e5 < count_params(by_params) <= 1e5
    by_macs = pruned(trained, colours, profile([1e-6, 0, 0, 0.5]), macs=1, latency_ms=1.5)[0]
    assert 0.7e6 < macs(by_macs) <= 1e6


@pytest.mark.slow
def test_a_profile_times_narrowed_copies_in_both_precisions(trained):
    rows = measure_profile(trained, 3, 1).measurements
    assert rows[0].costs[0] == macs(trained) > rows[1].costs[0] > rows[2].costs[0]
    assert [list(row.latency_ms) for row in rows] == [["fp32", "int8"]] * 3


def top1(model, data):
    return validate(model, data.val)


def val_loss(model, data):
    logits = paddle.to_tensor(val_outputs(model, data))
    return float(nn.functional.cross_entropy(logits, paddle.to_tensor(data.val.labels, "int64")))


@pytest.mark.parametrize(
    "options", [{"steps": 2}, {"search": "anneal", "trials": 12, "mimicry": 10}]
)
def test_gradual_pruning_and_the_search_meet_the_budget_and_recover(
    colours, trained, tmp_path, options
):
    # Reconstruction alone would solve this data, and leave nothing to recover.
    crude = {"macs": 0.2, "criterion": "l1", "reconstruct": False, **options}
    only_cut, _ = pruned(trained, colours, **crude)
    save_model(pruned(trained, colours, epochs=4, **crude)[0], tmp_path)
    recovered = load_model(tmp_path)
    assert 0.1 < macs(recovered) / macs(trained) <= 0.2
    assert top1(recovered, colours) == 1
    # The search may find a cut that does no harm. Label smoothing alone leaves a loss of 0.07.
    assert val_loss(recovered, colours) < max(0.8 * val_loss(only_cut, colours), 0.1)


def test_with_null_epochs_recovery_is_as_long_as_training_was(colours, trained, monkeypatch):
    schedules = []
    monkeypatch.setattr(pruning, "fit", lambda _, __, schedule, **___: schedules.append(schedule))
    pruned(trained, colours, epochs=None, steps=2)
    assert sum(schedule.epochs for schedule in schedules) == RECIPE.epochs


def test_reconstruction_keeps_the_accuracy_over_several_steps_without_training(colours, trained):
    assert top1(pruned(trained, colours, macs=0.2, steps=2)[0], colours) == 1


def test_mimicry_pairs_each_channel_with_its_own_and_measures_their_distance(trained):
    weights, images = trained.weights(), photos_for(trained, 16)
    pruner = Pruner(trained, [images], "l2", reconstruct=False)
    last = [s.parts[0].group for s in pruner.channels.spans if s.key == "fc.weight" and s.is_input]
    widths = tuple(g.width // (1 + (i in last)) for i, g in enumerate(pruner.channels.groups))
    student = pruner.cut(Plan(widths, trained.info.preprocessing.size))
    mimicry = FeatureDistillation(student, trained, images)

    def loss():
        with mimicry.watching():
            student.infer(images), trained.infer(images)
        return float(mimicry.loss())

    assert loss() < 1e-3
    student.set_weights({"bn1.bias": weights["bn1.bias"] + 1})
    assert loss() > 0.1
    smaller = trained.with_weights(weights, preprocessing=trained.info.preprocessing.at_size(12))
    with pytest.raises(UserError, match="same size"):
        FeatureDistillation(smaller, trained, images)


def test_sensitivity_takes_first_what_does_not_matter(colours, trained):
    idle = trained.with_weights(
        trained.weights() | {"blocks.1.conv2.weight": np.zeros((64, 64, 3, 3), "f4")}
    )
    channels = pruned(idle, colours, macs=0.8, search="sensitivity")[1]["channels"]
    shares = {name: row["kept"] / row["of"] for name, row in channels.items()}
    assert min(shares, key=shares.get) == "blocks.1.conv1"


def silence_half(model, pruner):
    """Zero half of each group's channels wherever they are made. Returns the plan without them."""
    random, weights, groups = np.random.default_rng(0), model.weights(), pruner.channels.groups
    dead = []
    for group in groups:
        each = group.width // group.blocks
        ranks = random.random((group.blocks, each)).argsort().ravel()
        dead.append(ranks < (0 if group.locked_by else each // 2))
    for span in pruner.channels.spans:
        mask = np.concatenate([dead[group].repeat(repeat) for group, repeat in span.parts])
        if not span.is_input and not span.key.endswith("_variance"):
            np.moveaxis(weights[span.key], span.axis, 0)[mask] = 0
    model.set_weights(weights)
    return Plan(tuple(int((~mask).sum()) for mask in dead), model.info.preprocessing.size)


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@every_family
def test_a_family_loses_its_dead_channels_unharmed_then_reloads_and_quantizes(name, tmp_path):
    model = lively_model(name)
    images = photos_for(model, 16)
    plan = silence_half(model, Pruner(model, [], "l2"))
    recalibrate(model, [images])
    pruner = Pruner(model, [images], "l2", kernels="fp32")
    pruner.refit(cut := pruner.cut(plan), plan, [images])
    save_model(cut, tmp_path)
    smaller, expected = load_model(tmp_path), model.infer(images)
    assert macs(smaller) < 0.75 * macs(model)
    assert relative_error(expected[0], expected[1]) > 0.01
    assert relative_error(smaller.infer(images), expected) < 1e-3
    smaller.train()
    sum(output.sum() for output in smaller.all_outputs(paddle.to_tensor(images[:2]))).backward()

    quantizer = Quantizer(export_model(load_model(tmp_path), tmp_path), [images], tmp_path)
    int8 = quantizer.quantize("minmax")
    on_integers, in_float = quantizer.kernels(int8)
    assert on_integers >= len(macs_by_weight(smaller)) - 1
    assert in_float == 0
    outputs = Runtime(int8.SerializeToString(), 1)(images)
    assert correlation(outputs, expected) > 0.5
    # These measure 0.94 to 1. The other families have only the floor above.
    if name in ("SE_ResNet18_vd", "MobileNetV3_small_x0_35", "ShuffleNetV2_x0_33", "GoogLeNet"):
        # Without each class's mean, so that the head's bias alone cannot pass.
        assert correlation(outputs - outputs.mean(0), expected - expected.mean(0)) > 0.85


def test_a_copy_of_a_channel_goes_first_and_its_twin_takes_over():
    model, key = lively_model("ResNet8"), "blocks.1.conv1.weight"
    weights = model.weights()
    for name in [key, *(k for k in weights if k.startswith("blocks.1.bn1"))]:
        weights[name][5] = weights[name][9]
    model.set_weights(weights)
    images = photos_for(model, 64)

    def error(criterion, reconstruct):
        pruner = Pruner(model, [images], criterion, reconstruct, "fp32")
        groups = pruner.channels.groups
        plan = Plan(tuple(g.width - (g.filters == [(key, 0)]) for g in groups), 32)
        return relative_error(pruner.cut(plan).infer(images), model.infer(images))

    assert 20 * error("reconstruction", True) < min(
        error("reconstruction", False), error("l2", True)
    )


@pytest.mark.parametrize("removed", [(), ("blocks.0",)])
def test_refitting_brings_a_cut_model_closer_on_other_images(removed):
    model = lively_model("ResNet8")
    *batches, others = np.split(photos_for(model, 192), 3)
    pruner = Pruner(model, batches, "reconstruction", kernels="fp32")
    widths = tuple(g.width // (1 if g.locked_by else 2) for g in pruner.channels.groups)
    smaller = pruner.cut(plan := Plan(widths, 32, frozenset(removed)))
    before = relative_error(smaller.infer(others), model.infer(others))
    pruner.refit(smaller, plan, batches)
    assert relative_error(smaller.infer(others), model.infer(others)) < 0.8 * before


@pytest.mark.parametrize(("criterion", "least"), [("fpgm", 2), ("l1", 0), ("l2", 1)])
def test_the_weight_criteria_disagree_where_they_should(criterion, least):
    filters = np.array([[3.5, 0], [2, 2], [4, 3], [6, 5], [5, 9]]).reshape(5, 2, 1, 1)
    assert by_weights(Group(5, [("w", 0)]), {"w": filters}, criterion).argmin() == least


def test_channels_that_reach_an_unknown_operation_are_left_whole_and_reported():
    class Flipping(nn.Layer):
        def __init__(self):
            super().__init__()
            self.a, self.b = (nn.Conv2D(n, 8, 1, bias_attr=False) for n in (3, 8))
            self.fc = nn.Linear(8, 10)

        def forward(self, x):
            return self.fc(self.b(paddle.flip(self.a(x), 1)).mean([2, 3]))

    model = random_model()
    model.network = Flipping()
    causes = {group.name: group.locked_by for group in find_channels(model).groups if group.filters}
    assert causes == {"a": "flip", "b": None, "fc": "the output"}


def test_residual_blocks_and_image_sizes_are_found_by_trial():
    stages = removable_blocks(random_model("ResNet18"))
    assert stages == ["layer1.0", "layer1.1", "layer2.1", "layer3.1", "layer4.1"]
    assert len(removable_blocks(random_model("MobileNetV2_x0_25"))) == 10
    assert random_model("GoogLeNet", size=96).smaller_sizes([0.3, 0.8, 1]) == [80]
