import sys

import numpy as np
import paddle
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from networks import random_images, random_model
from paddle import nn
from samples import relative_error, run

from paddleline.kernels import accelerate, onednn
from paddleline.kernels.accelerate import accelerated, choose_kernels

needs_onednn = pytest.mark.skipif(onednn.library() is None, reason="this wheel has no oneDNN")


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@st.composite
def convolutions(draw):
    groups = draw(st.sampled_from([1, 1, 2, 3, 8]))
    inputs, outputs = (groups * draw(st.sampled_from([1, 2, 3, 16, 19])) for _ in range(2))
    kernel, dilation, size = draw(pairs(1, 5)), draw(pairs(1, 2)), draw(pairs(1, 14))
    padding = draw(st.lists(st.integers(0, 3), min_size=4, max_size=4) | pairs(0, 3))
    sides = padding if len(padding) == 4 else np.repeat(padding, 2)
    for axis in (0, 1):
        reach = dilation[axis] * (kernel[axis] - 1) + 1
        assume(size[axis] + sides[2 * axis] + sides[2 * axis + 1] >= reach)
    paddle.seed(0)
    bias = draw(st.booleans()) and nn.initializer.Normal()
    layer = nn.Conv2D(
        inputs, outputs, kernel, draw(pairs(1, 3)), list(padding), dilation, groups, bias_attr=bias
    )
    return layer, (draw(st.integers(1, 3)), inputs, *size), draw(st.booleans())


def output_and_gradients(layer, shape, strided):
    random = np.random.default_rng(0)
    leaf = paddle.to_tensor(random.standard_normal(shape, np.float32), stop_gradient=False)
    # The same values, laid out in memory the other way round.
    x = leaf.transpose([3, 2, 1, 0]).contiguous().transpose([3, 2, 1, 0]) if strided else leaf
    y = layer(x)
    turned = y.transpose([0, 1, 3, 2]) if strided else y
    loss = (turned * paddle.to_tensor(random.standard_normal(turned.shape, np.float32))).sum()
    return [t.numpy() for t in (y, *paddle.grad(loss, [leaf, *layer.parameters()]))]


@st.composite
def linear_layers(draw):
    paddle.seed(0)
    inputs, outputs = draw(pairs(256, 300))
    layer = nn.Linear(inputs, outputs, bias_attr=draw(st.booleans()) and nn.initializer.Normal())
    return layer, (*draw(pairs(1, 3)), draw(st.integers(1, 9)), inputs), draw(st.booleans())


@needs_onednn
@pytest.mark.parametrize(("kernels", "tolerance"), [("fp32", 1e-4), ("auto", 3e-2)])
@settings(max_examples=160)
@given(convolutions() | convolutions() | linear_layers())
def test_outputs_and_gradients_match_stock_paddle(kernels, tolerance, case):
    if kernels == "auto" and not onednn.has_bf16():
        pytest.skip("this processor has no bf16")
    expected = output_and_gradients(*case)
    with accelerated(case[0], kernels):
        actual = output_and_gradients(*case)
    for ours, stock in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, stock, atol=tolerance * max(np.abs(stock).max(), 1))


@needs_onednn
def test_a_whole_network_really_runs_on_onednn_and_is_plain_afterwards(monkeypatch):
    model, images, calls = random_model(), random_images(), []
    expected, conv2d = model.infer(images), accelerate.conv2d
    monkeypatch.setattr(accelerate, "conv2d", lambda *args: calls.append(1) or conv2d(*args))
    with accelerated(model, "fp32"):
        assert relative_error(model.infer(images), expected) < 1e-5
    model.infer(images)
    assert len(calls) == 9


@needs_onednn
def test_frozen_weights_get_no_gradient():
    layer, x = nn.Conv2D(3, 4, 3), paddle.randn([2, 3, 5, 5])
    layer.weight.stop_gradient = True
    with accelerated(layer, "fp32"):
        layer(x).sum().backward()
    assert layer.weight.grad is None
    np.testing.assert_allclose(layer.bias.grad.numpy(), 18)


def test_without_the_library_stock_kernels_run_and_one_line_says_so(monkeypatch, capsys):
    monkeypatch.setattr(onednn, "library", lambda: None)
    monkeypatch.setattr(accelerate, "choose_kernels", choose_kernels.__wrapped__)
    model, images = random_model(), random_images()
    with accelerated(model):
        logits = model.infer(images)
    np.testing.assert_array_equal(logits, model.infer(images))
    (line,) = capsys.readouterr().err.splitlines()
    assert "stock kernels" in line


@needs_onednn
@pytest.mark.slow
def test_the_kernels_are_right_on_an_avx2_processor():
    command = sys.executable, "-m", "pytest", "-n0", __file__, "-k", "match_stock"
    assert "1 passed, 1 skipped" in run(*command, ONEDNN_MAX_CPU_ISA="AVX2").stdout
