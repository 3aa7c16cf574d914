from copy import deepcopy

import numpy as np
import onnx
import paddle
import pytest
from networks import every_family, lively_model, model_for, photos_for
from samples import colour_dataset, relative_error, write

from paddleline.compress.quantize import guard as quantization
from paddleline.compress.quantize import int8, pact
from paddleline.compress.quantize.calibration import calibration_inputs
from paddleline.compress.quantize.int8 import Quantizer, grids_of
from paddleline.compress.quantize.onnx_rewrites import (
    activations,
    attributes,
    constants,
    set_constants,
)
from paddleline.compress.quantize.params import QuantizeParams
from paddleline.errors import UserError
from paddleline.models.export import export_model
from paddleline.models.runtime import Runtime
from paddleline.tasks.classification.model.params import FitParams
from paddleline.training.fit import fit

RECIPE = FitParams(epochs=5, batch_size=8)


@pytest.fixture(scope="module")
def trained(colours):
    model = model_for(colours)
    fit(model, colours, RECIPE)
    return model


def quantized(model, data, **params):
    images = calibration_inputs(data.train, None, data.info, 32)
    own = QuantizeParams(**params)
    (int8,), account = quantization.quantize_within_drop(model, data, images, own, RECIPE)
    return int8, account


def error_on_val(file, model, data):
    images = next(data.val.evaluation_batches(data.info.preprocessing, 100))
    return relative_error(Runtime(file, 1)(images), model.infer(images))


@pytest.mark.parametrize("method", ["auto", "percentile", "entropy", "qat"])
def test_int8_stays_close_to_float_and_runs_on_integer_kernels(colours, trained, method):
    file, account = quantized(trained, colours, method=method)
    assert 0 < error_on_val(file, trained, colours) < 0.1
    assert (account["integer_kernels"], account["float_convolutions"]) == (9, 0)
    assert [attempt["method"] for attempt in account["attempts"]] == [
        method.replace("auto", "minmax")
    ]
    assert len(file) < sum(values.nbytes for values in trained.weights().values()) / 3


@pytest.mark.parametrize("method", ["minmax", "qat"])
def test_int8_for_a_gpu_keeps_tensorrts_rules(colours, trained, method):
    file, _ = quantized(trained, colours, method=method, target="gpu")
    assert 0 < error_on_val(file, trained, colours) < 0.1
    graph = onnx.load_from_string(file).graph
    values = constants(graph)
    zeros = [values[node.input[2]] for node in graph.node if node.op_type == "DequantizeLinear"]
    assert len(zeros) > 9  # the weights of nine convolutions, and their inputs
    assert all(zero.dtype == np.int8 and not zero.any() for zero in zeros)  # so no INT32 bias


@pytest.mark.parametrize(("bits", "saturates"), [(7, False), (8, True)])
def test_seven_bit_weights_cannot_saturate_a_pair_of_products(colours, trained, bits, saturates):
    graph = onnx.load_from_string(quantized(trained, colours, weight_bits=bits)[0]).graph
    weights = [w for w in map(onnx.numpy_helper.to_array, graph.initializer) if w.dtype == np.int8]
    largest = max(np.abs(w.astype(int)).max() for w in weights)
    # Without VNNI, x86 adds two products of a uint8 and a weight in an int16.
    assert (2 * 255 * largest > np.iinfo(np.int16).max) == saturates
    assert largest >= 2 ** (bits - 1) - 1  # no range is wasted


@pytest.mark.parametrize(("name", "left"), [("ResNet8", 0.6), ("MobileNetV2_x0_25", 0.9)])
def test_rounding_errors_of_weights_cancel_on_other_images(name, left, tmp_path, monkeypatch):
    model = lively_model(name)
    *batches, others = np.split(photos_for(model, 192), 3)
    quantizer = Quantizer(export_model(model, tmp_path), batches, tmp_path)

    def error():
        """With the rounded weights in the float graph, so that activations add none."""
        rounded = constants(quantizer.quantize("minmax").graph)
        copy = deepcopy(quantizer.model)
        for key in (key for key in constants(copy.graph) if f"{key}_quantized" in rounded):
            if (whole := rounded[f"{key}_quantized"]).ndim == 4:
                set_constants(copy.graph, {key: (whole.T * rounded[f"{key}_scale"]).T})
        return np.linalg.norm(Runtime(copy.SerializeToString(), 1)(others) - model.infer(others))

    with_feedback = error()
    monkeypatch.setattr(int8, "round_again", lambda *_: None)
    assert 0 < with_feedback < left * error()


def test_a_graph_that_would_run_in_float_is_refused(colours, trained, monkeypatch):
    monkeypatch.setattr(int8, "WEIGHTED_OPS", ())
    monkeypatch.setattr(int8, "_OTHER_OPS", ["Add"])
    with pytest.raises(UserError, match="in float"):
        quantized(trained, colours)


def test_the_guard_recovers_from_outliers_and_names_their_layers(colours, trained, capsys):
    weights = trained.weights()
    loudest = weights["bn1.bias"].argmax()
    weights["bn1.bias"][loudest] += 5000  # one huge channel, which no layer reads
    for key in ("blocks.0.conv1.weight", "blocks.1.conv1.weight", "blocks.1.downsample.0.weight"):
        weights[key][:, loudest] = 0
    planted = trained.with_weights(weights)
    file, account = quantized(planted, colours, epochs=0)
    assert [attempt["val_drop"] > 0.3 for attempt in account["attempts"][:3]] == [True] * 3
    assert account["val_drop"] <= 0.01
    assert error_on_val(file, planted, colours) < 0.2
    assert {"conv1", "blocks.1.conv1"} <= set(account["float_layers"])
    assert account["integer_kernels"] >= 3
    assert "conv1, blocks.0.conv1" in capsys.readouterr().err


def test_when_nothing_is_enough_the_guard_ends_in_qat_and_keeps_the_best(
    colours, trained, monkeypatch, capsys
):
    scores = iter([0.9, 0.5, 0.8, 0.7])  # of the float model, then of each attempt
    monkeypatch.setattr(quantization._Guard, "_measure", lambda *_: next(scores, 0.6))
    account = quantized(trained, colours, epochs=1)[1]
    assert (account["method"], account["float_layers"]) == ("percentile", [])
    assert account["attempts"][-1]["method"] == "qat"
    assert "of quantize.max_drop" in capsys.readouterr().err


@every_family
def test_the_graph_that_qat_trains_is_the_graph_that_is_deployed(name, tmp_path):
    model = lively_model(name)
    images = photos_for(model, 8)
    quantizer = Quantizer(export_model(model, tmp_path), [images], tmp_path)
    expected = model.infer(images)
    rewritten = Runtime(quantizer.model.SerializeToString(), 1)(images)
    assert relative_error(rewritten, expected) < 1e-3
    assert not pact.unsupported_ops(quantizer.model)
    everything = [node.name for node in quantizer.model.graph.node]
    unrounded = pact.as_trainable(model, quantizer, {}, everything, tmp_path / "graph.onnx")
    assert relative_error(unrounded.infer(images), expected) < 1e-3


def test_a_hard_swish_costs_two_integer_operations_and_no_steps_below_its_zero(tmp_path):
    model = lively_model("lcnet_050")
    images = photos_for(model, 8)
    quantizer = Quantizer(export_model(model, tmp_path), [images], tmp_path)
    nodes = quantizer.model.graph.node
    whole = quantizer.quantize("minmax")
    second = [node for node in nodes if node.op_type == "Conv"][1]
    swished = second.input[:1]
    exact, rounded = (next(activations(m, swished, [images])) for m in (quantizer.model, whole))
    assert 0 < relative_error(*rounded.values(), *exact.values()) < 0.03
    swishes = sum(isinstance(layer, paddle.nn.Hardswish) for layer in model.sublayers())
    assert sum(node.op_type == "Mul" for node in whole.graph.node) == swishes + 2  # and two gates
    clipped = [node.output[0] for node in nodes if node.name.endswith(".clip")]
    grids = [grids_of(whole)[name] for name in clipped]
    assert len(grids) == swishes
    assert all(grid.scale * (grid.zero_point - 0.51) <= 3 for grid in grids)


def test_learned_clips_become_the_deployed_scales(trained, tmp_path):
    images = photos_for(trained, 32)
    quantizer = Quantizer(export_model(trained, tmp_path), [images], tmp_path)
    before = grids_of(quantizer.quantize("minmax"))
    student = pact.as_trainable(trained, quantizer, before, [], tmp_path / "graph.onnx")
    clips = student.network.clips
    student(paddle.to_tensor(images)).square().sum().backward()
    assert clips.grad.numpy().all()
    clips.set_value(np.full(clips.shape, np.log(0.5) / pact.CLIP_PACE, np.float32))
    deployed = pact.deploy(student, quantizer, [])
    after = grids_of(deployed)
    assert [g.scale for g in after.values()] == pytest.approx(
        [g.scale / 2 for g in before.values()]
    )
    outputs = Runtime(deployed.SerializeToString(), 1)(images)
    assert 5 * relative_error(outputs, student.infer(images)) < relative_error(
        outputs, trained.infer(images)
    )


def test_equalization_saves_a_depthwise_network_with_uneven_channels(tmp_path, monkeypatch):
    model = lively_model("MobileNetV1_x0_25")
    weights, images = model.weights(), photos_for(model, 16)
    for key in ("conv1.1.weight", "conv1.1.bias"):
        weights[key][0] *= 300
    weights["conv2_1._depthwise_conv.0.weight"][0] /= 300
    model.set_weights(weights)
    file = export_model(model, tmp_path)

    def error():
        quantizer = Quantizer(file, [images], tmp_path)
        later = [node.name for node in quantizer.model.graph.node][8:]
        outputs = Runtime(quantizer.quantize("minmax", later).SerializeToString(), 1)(images)
        return relative_error(outputs, model.infer(images))

    equalized = error()
    monkeypatch.setattr(int8, "equalize", lambda *_: None)
    assert equalized < error() / 2


def test_equalization_saves_a_residual_stream_with_a_loud_channel(tmp_path, monkeypatch):
    model = lively_model("mobilenetv2_050")
    weights, images = model.weights(), photos_for(model, 16)
    for block, reader in (("1.0", "1.1"), ("1.1", "2.0")):
        weights[f"blocks.{block}.bn3.weight"][0] *= 100
        weights[f"blocks.{block}.bn3.bias"][0] *= 100
        weights[f"blocks.{reader}.conv_pw.weight"][:, 0] /= 100
    model.set_weights(weights)
    file = export_model(model, tmp_path)

    def error():
        quantizer = Quantizer(file, [images], tmp_path)
        after = [node for node in quantizer.model.graph.node if node.op_type == "Conv"][10].input[
            :1
        ]
        forms = quantizer.quantize("minmax"), quantizer.model
        rounded, exact = (next(activations(form, after, [images]))[after[0]] for form in forms)
        return np.linalg.norm(rounded - exact)

    equalized = error()
    monkeypatch.setattr(int8, "equalize", lambda *_: None)
    assert equalized < error() / 2


def test_calibration_images_can_come_from_an_unlabelled_folder(colours, tmp_path, capsys):
    write(colour_dataset(tmp_path, 4) / "broken.jpg", b"not a picture")
    batches = calibration_inputs(colours.train, tmp_path, colours.info, 99)
    assert [len(batch["images"]) for batch in batches] == [8, 4]
    assert "broken.jpg is left out" in capsys.readouterr().err


def test_int8_for_a_gpu_leaves_depthwise_convolutions_in_float(tmp_path):
    model = lively_model("mobilenetv3_small_100")
    batches = [photos_for(model)]
    quantizer = Quantizer(export_model(model, tmp_path), batches, tmp_path, for_gpu=True)
    graph = quantizer.quantize("minmax").graph
    in_float = constants(graph).keys()
    convolutions = [node for node in graph.node if node.op_type == "Conv"]
    kinds = {(attributes(n)["group"] > 1, n.input[1] in in_float) for n in convolutions}
    assert kinds == {(True, True), (False, False)}
