import numpy as np
import onnx
import paddle
import pytest
from networks import model_for, random_images, random_model
from paddle import nn
from samples import cached, colour_dataset, relative_error, write

from paddleline.compress import quantization
from paddleline.compress.channels import ChannelGroup, find_channel_groups
from paddleline.compress.pruning import fpgm, prune_to_budget
from paddleline.config.fit import FitParams
from paddleline.config.quantize import QuantizeParams
from paddleline.deploy.runtime import Runtime
from paddleline.errors import UserError
from paddleline.models.cost import macs_by_weight
from paddleline.models.export import export_model
from paddleline.models.storage import load_model, save_model
from paddleline.training.loop import fit


def macs(model):
    return sum(macs_by_weight(model).values())


@pytest.mark.parametrize("budget", [0.75, 0.5, 0.25])
def test_a_pruned_model_meets_its_budget_at_widths_that_run_fast(budget):
    model = random_model("ResNet18")
    smaller = prune_to_budget(model, budget, 16)
    assert budget - 0.05 < macs(smaller) / macs(model) <= budget
    assert {w.shape[0] % 16 for w in smaller.weights().values() if w.ndim == 4} == {0}


def test_a_budget_below_the_narrowest_multiple_is_still_met():
    model = random_model()
    assert macs(prune_to_budget(model, 0.03, 16)) <= 0.03 * macs(model)
    with pytest.raises(UserError, match="cannot go below"):
        prune_to_budget(model, 1e-6, 16)


@pytest.mark.parametrize("name", ["ResNet8", "ResNet18", "ResNet50"])
def test_removing_dead_channels_leaves_the_outputs_unchanged(name, tmp_path):
    model, random = random_model(name), np.random.default_rng(0)
    weights = model.weights()
    for group in find_channel_groups(model):
        dead = random.permutation(group.width)[: group.width // 2]
        for key, axis in group.slices:
            if axis == 0 and not key.startswith("fc") and not key.endswith("_variance"):
                weights[key][dead] = 0
    model.set_weights(weights)
    save_model(prune_to_budget(model, 0.6, 16), tmp_path)
    smaller = load_model(tmp_path)
    assert macs(smaller) <= 0.6 * macs(model)
    assert relative_error(smaller.infer(random_images()), model.infer(random_images())) < 1e-4


def test_fpgm_drops_the_filter_nearest_the_median_not_the_smallest():
    filters = np.array([0.0, 4, 5, 6, 20]).reshape(5, 1, 1, 1)
    assert fpgm({"w": filters}, ChannelGroup(5, ["w"])).argmin() == 2


def test_channels_that_reach_an_unknown_operation_are_left_whole():
    class Flipping(nn.Layer):
        def __init__(self):
            super().__init__()
            self.a, self.b = (nn.Conv2D(n, 8, 1, bias_attr=False) for n in (3, 8))
            self.fc = nn.Linear(8, 10)

        def forward(self, x):
            x = self.b(paddle.flip(self.a(x), 1))
            return self.fc(nn.functional.adaptive_avg_pool2d(x, 1).flatten(1))

    model = random_model()
    model.network = Flipping()
    assert [group.filters for group in find_channel_groups(model)] == [["b.weight"]]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    data = cached(colour_dataset(folder / "data"), folder / "cache")
    model = model_for(data)
    fit(model, data, FitParams(epochs=4, batch_size=8))
    return export_model(model, folder), data


def test_int8_stays_close_to_float_and_runs_on_integer_kernels(trained, tmp_path):
    float_model, data = trained
    result = quantization.quantize_within_drop(float_model, data, QuantizeParams())
    runtime = Runtime(write(tmp_path / "int8.onnx", result.onnx), 1, tmp_path / "run.onnx")
    images = next(data.val.evaluation_batches(data.info.preprocessing, 100))
    assert 0 < relative_error(runtime(images), Runtime(float_model, 1)(images)) < 0.05
    kinds = [node.op_type for node in onnx.load(tmp_path / "run.onnx").graph.node]
    assert [kinds.count(k) for k in ("QLinearConv", "QLinearAdd", "QuantizeLinear")] == [9, 3, 1]
    assert len(result.onnx) < float_model.stat().st_size / 3


def test_a_graph_that_would_run_in_float_is_refused(trained, monkeypatch):
    monkeypatch.setattr(quantization, "_QUANTIZED_OPS", ["Add"])
    with pytest.raises(UserError, match="in float"):
        quantization.quantize_within_drop(*trained, QuantizeParams())


@pytest.mark.parametrize(
    ("on_val", "chosen", "warned"),
    [
        ([0.89, 0.88], "minmax", False),
        ([0.9, 0.8, 0.895], "percentile 99.999", False),
        ([0.9, 0.5, 0.8, 0.7], "percentile 99.999", True),
    ],
)
def test_the_guard_tries_other_calibrations(trained, monkeypatch, capsys, on_val, chosen, warned):
    scores = iter(on_val)  # of the float model, then of each attempt
    monkeypatch.setattr(quantization, "_measure", lambda *_: next(scores))
    assert quantization.quantize_within_drop(*trained, QuantizeParams()).calibration == chosen
    assert ("more than quantize.max_drop" in capsys.readouterr().err) == warned
