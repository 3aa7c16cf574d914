"""Losses, optimizers and schedules against PyTorch and the libraries around it."""

import numpy as np
import paddle
import pytest
from networks import fresh_model, photos_for, random_model
from paddle import nn
from samples import relative_error

from paddleline.classifiers.model import losses
from paddleline.errors import UserError
from paddleline.tasks.classification.model.objective import Objective
from paddleline.tasks.classification.model.params import FitParams
from paddleline.training.optimizers import make_optimizer, rate_share, without_decay
from paddleline.training.precision import FIRST_SCALE, STEPS_BEFORE_GROWTH, LossScaler

pytestmark = pytest.mark.xdist_group("reference")  # which is slow to start

RANDOM = np.random.default_rng(0)
LOGITS, TEACHER = 3 * RANDOM.standard_normal((2, 48, 8), np.float32)
SOFT = RANDOM.dirichlet(np.ones(8), 48).astype(np.float32)
CLASSES = np.arange(48) % 6
ONE_HOT = np.eye(6, dtype=np.float32)[CLASSES]
VECTORS = RANDOM.standard_normal((6, 8), np.float32)


def with_margin(logits_of):
    def loss(features, classes, vectors, margin, scale):
        targets = nn.functional.one_hot(classes, len(vectors))
        logits = logits_of(losses.cosines(features, vectors), targets, margin, scale)
        return losses.cross_entropy(logits, targets)

    return loss


MARGINS = {
    "arcface": with_margin(losses.arcface_logits),
    "circle": with_margin(losses.circle_logits),
}


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("cross_entropy", (SOFT, 0.1, None)),
        ("cross_entropy", (SOFT, 0.2, np.linspace(0.5, 3, 8, dtype=np.float32))),
        ("binary_cross_entropy", (SOFT,)),
        ("sigmoid_focal", (SOFT.round(), 0.25, 2)),
        ("sigmoid_focal", (SOFT, 0.6, 0.5)),
        ("jensen_shannon", (SOFT,)),
        ("distillation", (TEACHER, 4, False)),
        ("distillation", (TEACHER, 1, True)),
        ("binary_distillation", (TEACHER, 2, False)),
        ("triplet", (CLASSES, 0.5, True)),
        ("triplet", (CLASSES, 1.0, False)),
        ("center", (VECTORS, ONE_HOT)),
        ("arcface", (CLASSES, VECTORS, 0.5, 30)),
        ("arcface", (CLASSES, VECTORS, 1.2, 8)),
        ("circle", (CLASSES, VECTORS, 0.25, 16)),
    ],
)
def test_a_loss_and_its_gradient_match_the_reference(reference, name, others):
    first = paddle.to_tensor(LOGITS, stop_gradient=False)
    tensors = (paddle.to_tensor(x) if isinstance(x, np.ndarray) else x for x in others)
    ours = (MARGINS.get(name) or getattr(losses, name))(first, *tensors)
    ours.backward()
    value, gradient = reference("loss_and_gradient", name, LOGITS, *others)
    assert float(ours) == pytest.approx(value, rel=1e-4)
    assert relative_error(first.grad.numpy(), gradient) < 1e-4


def test_similarity_distillation_sees_only_which_images_are_alike():
    rotation = np.linalg.qr(RANDOM.standard_normal((20, 8)))[0].T.astype(np.float32)
    ours, turned, other = map(paddle.to_tensor, (LOGITS, 3 * LOGITS @ rotation, TEACHER))
    assert abs(losses.similarity_distillation(ours, turned, 2, False)) < 1e-4
    assert losses.similarity_distillation(ours, other, 2, False) > 1


def objective_value(model, counts=(1,) * 10, teacher=None, **params):
    objective = Objective(model, FitParams(**params), np.array(counts), teacher)
    return float(objective(photos_for(model, 6), paddle.eye(10)[[0, 0, 1, 1, 2, 2]]))


def test_terms_add_up_by_their_weights():
    model, teacher = random_model(), random_model("PPLCNet_x0_25", size=48)
    model.eval()
    base = objective_value(model)
    parts = {"js": {}, "focal": {}, "triplet": {}, "center": {}}
    each = [objective_value(model, losses={"cross_entropy": {}, k: {}}) - base for k in parts]
    weighted = {"cross_entropy": {"weight": 0.5}} | {key: {"weight": 2} for key in parts}
    assert min(each) > 0
    assert objective_value(model, losses=weighted) == pytest.approx(base / 2 + 2 * sum(each), 1e-4)
    taught = objective_value(model, teacher=teacher, losses={"distillation": {}})
    assert objective_value(model, teacher=teacher) == pytest.approx(base + taught)


def test_auxiliary_heads_add_their_share():
    model = fresh_model("GoogLeNet")
    model.train()
    values = []
    for weight in (0, 0.3, 0.6):
        paddle.seed(0)
        values.append(objective_value(model, auxiliary_weight=weight))
    assert values[2] - values[1] == pytest.approx(values[1] - values[0], 1e-4)
    assert values[1] > values[0]


def test_balanced_class_weights_are_the_inverse_frequencies():
    model, counts = random_model(), [5, 20, 20] + [0] * 7
    model.eval()

    def value(weights):
        terms = {"cross_entropy": {"class_weights": weights}}
        return objective_value(model, counts, losses=terms, label_smoothing=0)

    assert value("balanced") == pytest.approx(
        value({"class 0": 3, "class 1": 0.75, "class 2": 0.75})
    )
    with pytest.raises(UserError, match="there is no class cat"):
        value({"cat": 2})


@pytest.mark.parametrize(
    ("task", "terms", "message"),
    [
        ("classification", {"arcface": {}}, "leave the head untrained"),
        ("multi_label", {"triplet": {}}, "does not suit multi_label"),
        ("classification", {"distillation": {}}, "go together"),
    ],
)
def test_losses_that_cannot_work_are_refused(task, terms, message):
    with pytest.raises(UserError, match=message):
        objective_value(fresh_model(task=task), losses=terms)


DECAY, MOMENTUM = {"weight_decay": 0.2}, {"momentum": 0.9}


def descend(optimizer, layer, gradients, rates):
    for step, rate in zip(gradients, rates, strict=True):
        pairs = zip(layer.parameters(), step, strict=True)
        sum((p * paddle.to_tensor(gradient)).sum() for p, gradient in pairs).backward()
        optimizer.set_lr(rate)
        optimizer.step()
        optimizer.clear_grad()


@pytest.mark.parametrize("kernels", ["auto", "stock"])
@pytest.mark.parametrize("shape", [(8, 16, 3), (8, 24, 1)], ids=["wide", "tall"])
def test_muon_matches_pytorchs(reference, shape, kernels):
    layer, rates = nn.Conv2D(*shape, bias_attr=False), [0.1, 0.3, 0.2, 0.05]
    start, random = layer.weight.numpy(), np.random.default_rng(0)
    gradients = random.standard_normal((len(rates), *start.shape), np.float32)
    params = FitParams(optimizer="muon", kernels=kernels, **DECAY, **MOMENTUM)
    optimizer = make_optimizer(dict(layer.named_parameters()), (), (), params)
    descend(optimizer, layer, gradients[:, None], rates)
    expected = reference("muon", start, gradients, rates, DECAY | MOMENTUM)
    # PyTorch's works in bf16.
    assert relative_error(layer.weight.numpy() - start, expected - start) < 0.05


@pytest.mark.parametrize(
    ("ours", "theirs", "options", "extras"),
    [
        ({}, "AdamW", DECAY, ()),
        ({"optimizer": "muon"}, "AdamW", DECAY, ()),  # as this is no convolution
        ({"optimizer": "adam", "betas": (0.8, 0.9)}, "Adam", {**DECAY, "betas": (0.8, 0.9)}, ()),
        ({"optimizer": "momentum"}, "SGD", DECAY | MOMENTUM, ()),
        (
            {"optimizer": "momentum", "nesterov": True},
            "SGD",
            DECAY | MOMENTUM | {"nesterov": True},
            (),
        ),
        ({"optimizer": "momentum", "regularizer": "l1"}, "SGD", MOMENTUM, (0.2,)),
        ({"optimizer": "momentum", "clip": {"norm": 0.5}}, "SGD", DECAY | MOMENTUM, (0, 0.5)),
        ({"lr": 1, "head_lr": 3}, "AdamW", DECAY, (0, None, 3)),
        (
            {"optimizer": "rmsprop", "epsilon": 1e-3},
            "RMSpropTF",
            DECAY | MOMENTUM | {"alpha": 0.95, "eps": 1e-3},
            (),
        ),
    ],
)
def test_an_optimizer_matches_the_reference(reference, ours, theirs, options, extras):
    layer, rates = nn.Linear(4, 3, bias_attr=nn.initializer.Normal()), [0.1, 0.3, 0.2, 0.05]
    start, random = [p.numpy() for p in layer.parameters()], np.random.default_rng(0)
    gradients = [[random.standard_normal(p.shape, np.float32) for p in start] for _ in rates]
    params = FitParams(**DECAY, **ours)
    optimizer = make_optimizer(dict(layer.named_parameters()), ["bias"], ["bias"], params)
    descend(optimizer, layer, gradients, rates)
    expected = reference("optimize", theirs, options, start, gradients, rates, *extras)
    for parameter, values in zip(layer.parameters(), expected, strict=True):
        assert relative_error(parameter.numpy(), values) < 1e-4


@pytest.mark.parametrize(
    ("words", "spared"),
    [
        (["norm"], {"n.weight", "n.bias"}),
        (["bias"], {"fc.bias"}),
        (["fc"], {"fc.weight", "fc.bias"}),
    ],
)
def test_decay_exclusions_go_by_kind_or_by_name(words, spared):
    layers = nn.Sequential(("fc", nn.Linear(2, 2)), ("n", nn.LayerNorm(2)))
    assert without_decay(layers, words) == spared


@pytest.mark.parametrize(
    ("schedule", "name", "options"),
    [
        ({"end": 0.1}, "CosineAnnealingLR", {"T_max": 30, "eta_min": 0.1}),
        ({"kind": "linear", "power": 2}, "PolynomialLR", {"total_iters": 30, "power": 2}),
        ({"kind": "step", "every": 1.4, "gamma": 0.5}, "StepLR", {"step_size": 7, "gamma": 0.5}),
        ({"kind": "piecewise", "milestones": [3, 6]}, "MultiStepLR", {"milestones": [5, 20]}),
        (
            {"kind": "piecewise", "milestones": [3, 6], "factors": [0.5, 0.25]},
            "MultiStepLR",
            {"milestones": [5, 20], "gamma": 0.5},
        ),
        ({"kind": "constant"}, "ConstantLR", {"factor": 1}),
    ],
)
def test_a_schedule_matches_pytorch(reference, schedule, name, options):
    params = FitParams(epochs=8, warmup=0.25, schedule=schedule)
    ours = [rate_share(params, step, 5) for step in range(40)]
    assert ours == pytest.approx(reference("rates", name, options, 40, 10))


def test_the_loss_scale_halves_on_overflow_and_doubles_after_a_calm_spell():
    scaler, layer = LossScaler(), nn.Linear(1, 1, bias_attr=False)

    def step(gradient):
        layer.clear_gradients()
        (layer.weight * gradient * scaler.scale).sum().backward()
        return scaler.unscale(layer.parameters())

    assert not step(1e38)
    assert float(scaler.scale) == FIRST_SCALE / 2
    assert all(step(3.0) for _ in range(STEPS_BEFORE_GROWTH))
    assert (layer.weight.grad.item(), scaler.scale.item()) == (3, FIRST_SCALE)
