"""Layers that classifiers lack, and that detection and segmentation have."""

import numpy as np
import paddle
import pytest
from networks import fresh_model, photos_for
from paddle import nn
from paddle.nn import functional
from samples import relative_error

from paddleline.compress.quantize import pact
from paddleline.compress.quantize.int8 import Quantizer
from paddleline.models.cost import macs_by_weight
from paddleline.models.export import export_model
from paddleline.models.runtime import Runtime


class Upsampling(nn.Layer):
    def __init__(self, classes):
        super().__init__()
        self.down = nn.Conv2D(3, 8, 3, 4, 1)
        self.up = nn.Conv2DTranspose(8, 6, 2, 2)
        self.head = nn.Conv2D(6, classes, 1)

    def forward(self, x):
        x = functional.interpolate(functional.relu(self.down(x)), [8, 8])
        x = functional.interpolate(self.up(x), [32, 32], mode="bilinear")
        return self.head(x)


@pytest.fixture
def model():
    return fresh_model(f"{__name__}:Upsampling", classes=4, size=16)


def test_a_transposed_convolution_costs_a_filter_for_each_input_value(model):
    # Filled with ones, every multiply-accumulate adds 1 to the sum of the outputs.
    ones = functional.conv2d_transpose(
        paddle.ones([1, 8, 8, 8]), paddle.ones([8, 6, 2, 2]), stride=2
    )
    assert macs_by_weight(model)["up.weight"] == int(ones.sum())


def test_int8_and_its_training_follow_a_graph_that_upsamples(model, tmp_path):
    photos = photos_for(model, 8)
    expected = model.infer(photos)
    quantizer = Quantizer(export_model(model, tmp_path), [photos], tmp_path)
    int8 = quantizer.quantize("minmax")
    assert relative_error(Runtime(int8.SerializeToString(), 1)(photos), expected) < 0.05
    unrounded = pact.as_trainable(
        model, quantizer, {}, [n.name for n in quantizer.model.graph.node], tmp_path / "graph.onnx"
    )
    assert np.ptp(expected) > 0.1
    assert relative_error(unrounded.infer(photos), expected) < 1e-4
