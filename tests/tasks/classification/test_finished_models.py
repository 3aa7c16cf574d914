"""A finished model is checked against the labels before anything is made of it."""

import pickle

import numpy as np
import onnx
import pytest
from networks import model_for
from onnx import numpy_helper, parser
from samples import COLOURS, cached, colour_dataset, encoded, picture, write

from paddleline.errors import UserError
from paddleline.tasks.classification.model.params import FitParams, TrainParams
from paddleline.training.fit import fit
from paddleline.training.part import model_part
from paddleline.vision.images.params import Preprocessing

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
colours (float[N, 3, 16, 16] image) => (float[N, 3] logits) {
    pooled = GlobalAveragePool(image)
    means = Flatten(pooled)
    logits = Gemm(means, weight, bias)
}
"""
USUAL = Preprocessing()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colours")
    return cached(colour_dataset(folder / "data"), folder / "cache")


def nearest_of(centres, folder):
    """A model that gives the class whose mean colour, after normalization, is nearest."""
    model = parser.parse_model(GRAPH)
    constants = {"weight": centres.T, "bias": -np.square(centres).sum(1) / 2}
    for name, values in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def nearest_colour(folder, order):
    centres = (np.array([COLOURS[name] for name in order]) + 67) / 255
    return nearest_of((centres - USUAL.mean) / USUAL.std, folder)


def imported(file, data):
    return model_part("classification").imported(file, data)


def test_a_model_that_matches_is_imported(data, tmp_path):
    assert imported(nearest_colour(tmp_path, list(COLOURS)), data).info.classes == list(COLOURS)


@pytest.mark.parametrize("order", ["red,blue,green", "blue,red,green"])
def test_another_order_of_outputs_stops_the_run_and_is_named(data, tmp_path, order):
    with pytest.raises(UserError, match=f"another order.*--classes {order}"):
        imported(nearest_colour(tmp_path, order.split(",")), data)


def test_another_normalization_stops_the_run_and_is_named(tmp_path):
    for name, level in (("dark", 0), ("mid", 50), ("pale", 100)):
        for number in range(20):
            write(
                tmp_path / f"data/{name}/{number}.jpg", encoded(picture((name, number), tint=level))
            )
    nearest_of(np.array([[67] * 3, [117] * 3, [167] * 3]), tmp_path)  # of pixels from 0 to 255
    with pytest.raises(UserError, match=r"preprocess.mean to \[0, 0, 0\].*std to \[0.0039"):
        imported(tmp_path / "model.onnx", cached(tmp_path / "data", tmp_path / "cache"))
    raw = cached(tmp_path / "data", tmp_path / "raw", mean=(0, 0, 0), std=(0.00392157,) * 3)
    assert imported(tmp_path / "model.onnx", raw).info.classes == ["dark", "mid", "pale"]


def test_weights_that_come_with_a_head_are_checked_too(data, tmp_path):
    model = model_for(data)
    fit(model, data, FitParams(epochs=6, batch_size=8))
    weights = model.weights()
    head = {key: weights[key][..., ::-1].copy() for key in weights if key.startswith("fc.")}
    file = write(tmp_path / "model.pdparams", pickle.dumps(weights | head))
    with pytest.raises(UserError, match=r"another order.*--classes red,green,blue"):
        model_part("classification").start(TrainParams(weights=file, epochs=0), data)
