import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import paddle
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from networks import every_family, lively_model, photos_for, random_images, random_model
from paddle import nn
from samples import relative_error, run

from paddleline.generative.layers import to_image
from paddleline.kernels import accelerate, onednn
from paddleline.kernels.accelerate import accelerated, choose_kernels
from paddleline.kernels.layouts import F32, address, aligned_bytes, channels_last
from paddleline.kernels.operations import patches
from paddleline.kernels.operations.convolution import Convolution
from paddleline.kernels.operations.elementwise import Dropout
from paddleline.kernels.program import Program
from paddleline.tasks.classification.model.classifier import head_inputs
from paddleline.tasks.classification.model.params import FitParams
from paddleline.training.optimizers import make_optimizer
from paddleline.vision.backbones.families.blocks import Skip, conv_bn

needs_onednn = pytest.mark.skipif(onednn.library() is None, reason="this wheel has no oneDNN")


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@st.composite
def convolutions(draw):
    groups = draw(st.sampled_from([1, 1, 2, 3, 8]))
    inputs, outputs = (groups * draw(st.sampled_from([1, 2, 3, 16, 19])) for _ in range(2))
    kernel = draw(pairs(1, 5))
    dilation = draw(pairs(1, 2))
    size = draw(pairs(1, 14))
    stride = draw(st.integers(1, 3))
    is_symmetric = draw(st.booleans())
    padding = []
    for taps, step, side in zip(kernel, dilation, size, strict=True):
        reach = step * (taps - 1) + 1
        before, after = draw(pairs(0, min(3, reach - 1)))
        padding += [before] if is_symmetric else [before, after]
        assume(side + (before + padding[-1]) * (step == 1) >= reach)
    paddle.seed(0)
    bias = draw(st.booleans()) and nn.initializer.Normal()
    layer = nn.Conv2D(inputs, outputs, kernel, stride, padding, dilation, groups, bias_attr=bias)
    height, width = layer(paddle.ones([1, inputs, *size])).shape[2:]
    assume(not (stride > 1 and height > width == 1))
    return layer, (draw(st.integers(1, 3)), inputs, *size), draw(st.booleans())


def output_and_gradients(layer, shape, strided):
    random = np.random.default_rng(0)
    leaf = paddle.to_tensor(random.standard_normal(shape, np.float32), stop_gradient=False)
    # The same values, laid out in memory the other way round.
    x = leaf.transpose([3, 2, 1, 0]).contiguous().transpose([3, 2, 1, 0]) if strided else leaf
    y = layer(x)
    turned = y.transpose([0, 1, 3, 2]) if strided else y
    loss = (turned * paddle.to_tensor(random.standard_normal(turned.shape, np.float32))).sum()
    learned = [p for p in layer.parameters() if not p.stop_gradient]
    return [t.numpy() for t in (y, *paddle.grad(loss, [leaf, *learned]))]


@st.composite
def linear_layers(draw):
    paddle.seed(0)
    inputs, outputs = draw(pairs(1, 70))
    layer = nn.Linear(inputs, outputs, bias_attr=draw(st.booleans()) and nn.initializer.Normal())
    return layer, (*draw(pairs(1, 3)), draw(st.integers(1, 9)), inputs), draw(st.booleans())


@st.composite
def mobile_blocks(draw):
    """At the odd widths that pruning leaves. Smooth, so that bf16 cannot flip a gradient."""
    paddle.seed(0)
    width = draw(st.sampled_from([4, 16, 19, 24, 48]))
    kernel = draw(st.sampled_from([3, 5, 7]))
    pools = [
        nn.Identity(),
        nn.AvgPool2D(2, 2, ceil_mode=True),
        nn.AvgPool2D(3, 1, 1, exclusive=False),
    ]
    layer = nn.Sequential(
        conv_bn(width, width, kernel, draw(st.integers(1, 2)), width, nn.Swish),
        Skip(conv_bn(width, width, 1, act=nn.Sigmoid)),
        draw(st.sampled_from(pools)),
        nn.Conv2D(width, 5, 1),
    )
    if draw(st.booleans()):
        layer.eval()
    return layer, (3, width, *draw(pairs(5, 12))), draw(st.booleans())


@st.composite
def generator_blocks(draw):
    paddle.seed(0)
    inputs, width = draw(st.sampled_from([1, 3, 16, 19])), draw(st.sampled_from([4, 16, 19]))
    kernel, stride, padding = draw(st.sampled_from([(4, 2, 1), (2, 2, 0), (3, 1, 1), (4, 1, 0)]))
    factor = draw(st.integers(2, 3))
    affine = {"weight_attr": nn.initializer.Normal(1, 0.2), "bias_attr": nn.initializer.Normal()}
    has_norm = draw(st.booleans())  # which would leave a bias no gradient but rounding errors
    layer = nn.Sequential(
        nn.LeakyReLU(0.2),
        nn.Conv2DTranspose(inputs, width, kernel, stride, padding, bias_attr=not has_norm),
        nn.InstanceNorm2D(width, **affine) if has_norm else nn.Identity(),
        to_image(width, 2, factor),
        nn.Tanh(),
    )
    return layer, (draw(st.integers(1, 3)), inputs, *draw(pairs(3, 9))), draw(st.booleans())


@contextmanager
def counting_programs():
    with patch.object(Program, "forward", autospec=True, side_effect=Program.forward) as forward:
        yield forward


@needs_onednn
@pytest.mark.parametrize(("kernels", "tolerance"), [("fp32", 1e-4), ("auto", 4e-2)])
@settings(max_examples=200)
@given(convolutions() | mobile_blocks() | linear_layers() | generator_blocks())
@example(case=(nn.Conv2D(3, 1, (1, 3), 2, [0, 2]), (1, 3, 2, 1), False))  # a tap on padding alone
@example(case=(nn.Conv2D(1, 4, 1, 2), (8, 1, 24, 48), False))  # a shortcut that pruning has thinned
def test_outputs_and_gradients_match_stock_paddle(kernels, tolerance, case):
    if kernels == "auto" and not onednn.has_bf16():
        pytest.skip("this processor has no bf16")
    expected = output_and_gradients(*case)
    with accelerated(case[0], kernels), counting_programs() as programs:
        actual = output_and_gradients(*case)
    assert programs.call_count == 1
    for ours, stock in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, stock, atol=tolerance * max(np.abs(stock).max(), 1))


@needs_onednn
@pytest.mark.parametrize("kernels", ["fp32", "auto"])
@pytest.mark.parametrize(
    ("channels", "size", "kernel", "stride", "padding", "dilation"),
    [
        (16, (6, 6), 3, 1, 1, 1),
        (19, (7, 5), 3, 2, 1, 1),  # the stride does not divide the map
        (16, (6, 8), (2, 3), 2, [0, 1, 2, 0], (1, 2)),
        (16, (1, 2), 5, 1, 2, 1),  # some taps meet only padding
        (512, (4, 4), 1, 1, 0, 1),  # rows that would share cache sets
        (512, (4, 4), 1, 2, 0, 1),
    ],
)
def test_a_weight_gradient_summed_over_chunks_of_patches_is_paddles(
    monkeypatch, kernels, channels, size, kernel, stride, padding, dilation
):
    monkeypatch.setattr(patches, "is_faster", lambda *_: True)
    monkeypatch.setattr(patches, "vector_length", lambda: 8)
    monkeypatch.setattr(patches, "_PATCH_VALUES", 0)
    monkeypatch.setattr(patches, "_LEAST_ROWS", 30)
    layer = nn.Conv2D(channels, 5, kernel, stride, padding, dilation, bias_attr=False)
    case = layer, (5, channels, *size), False
    expected = output_and_gradients(*case)[-1]
    with accelerated(layer, kernels), counting_programs() as programs:
        actual = output_and_gradients(*case)[-1]
    assert programs.called
    assert relative_error(actual, expected) < (1e-5 if kernels == "fp32" else 1e-2)


@needs_onednn
@pytest.mark.parametrize("kernels", ["fp32", "auto"])
@pytest.mark.parametrize("channels", [1, 3, 8, 12, 20])
def test_a_thin_strided_shortcut_stays_within_its_scratch_memory(monkeypatch, kernels, channels):
    guards = []

    def guarded(size):
        memory = aligned_bytes(size + 2**20)
        guards.append(memory[size:])
        guards[-1].fill(0xA5)
        return memory

    monkeypatch.setattr(onednn, "aligned_bytes", guarded)
    layer = nn.Conv2D(channels, 16, 1, 2, bias_attr=False)
    with accelerated(layer, kernels), counting_programs() as programs:
        output_and_gradients(layer, (8, channels, 48, 96), False)
    assert programs.called
    assert all((guard == 0xA5).all() for guard in guards)


@needs_onednn
def test_a_crash_in_native_code_ends_the_process_and_names_the_line():
    crash = f"import os, {accelerate.__name__} as own; own.choose_kernels('auto'); os.abort()"
    ended = subprocess.run([sys.executable, "-c", crash], capture_output=True, text=True)
    assert ended.returncode == -signal.SIGABRT
    assert 'File "<string>", line 1' in ended.stderr
    assert "C++ Traceback" not in ended.stderr  # Paddle's handler, which can hang


@needs_onednn
@pytest.mark.parametrize(
    ("stride", "padding", "dilation"),
    [(2, [0, 3], 2), (2, [0, 1], 2), ((2, 1), [0, 1], 1), (3, [0, 1], 1)],
)
def test_shapes_that_onednn_gets_wrong_are_left_to_stock_paddle(stride, padding, dilation):
    case = nn.Conv2D(8, 24, 2, stride, padding, dilation, groups=8), (2, 8, 10, 1), False
    expected = output_and_gradients(*case)
    with accelerated(case[0]), counting_programs() as programs:
        np.testing.assert_equal(output_and_gradients(*case), expected)
    assert not programs.called


class Unbinding(nn.Linear):
    traceable = True

    def forward(self, x):
        first, second = super().forward(x).unbind(1)
        return first - second


@needs_onednn
def test_a_layer_with_an_operation_that_gives_a_list_still_runs():
    layer, x = Unbinding(3, 2), paddle.randn([4, 3])
    expected = layer(x).numpy()
    with accelerated(layer, "fp32"):
        assert relative_error(layer(x).numpy(), expected) < 1e-5


def inference_and_training(model, weights, images):
    model.set_weights(weights)
    inferred = model.infer(images)
    model.train()
    paddle.seed(1)
    logits = model(paddle.to_tensor(images))
    (logits * paddle.linspace(-1, 2, logits.size).sin().reshape(logits.shape)).sum().backward()
    gradients = [p.grad.numpy().ravel() for p in model.parameters() if p.grad is not None]
    model.clear_gradients(set_to_zero=False)
    changes = [(new - weights[key]).ravel() for key, new in model.weights().items()]
    return inferred, logits.numpy(), np.concatenate(gradients), np.concatenate([[1], *changes])


@needs_onednn
@every_family
def test_a_family_infers_learns_and_keeps_statistics_as_on_stock_paddle(name):
    model = lively_model(name)
    case = model, model.weights(), photos_for(model, 6)
    expected = inference_and_training(*case)
    with accelerated(model, "fp32"):
        actual = inference_and_training(*case)
    # One ReLU whose input rounds to the other side of zero moves a whole gradient: on stock
    # Paddle alone, weights changed by a millionth move InceptionV3's gradients by 5%, and
    # InceptionV4's statistics by 1.6e-4.
    gradients = 1e-1 if name == "InceptionV3" else 5e-2
    tolerances = 1e-4, 1e-3, gradients, 2e-4 if name == "InceptionV4" else 1e-4
    for ours, stock, tolerance in zip(actual, expected, tolerances, strict=True):
        assert np.linalg.norm(ours - stock) < tolerance * np.linalg.norm(stock)


@needs_onednn
def test_a_network_runs_as_one_program_and_is_plain_afterwards():
    model, images = random_model(), random_images()
    expected = model.infer(images)
    with counting_programs() as programs:
        with accelerated(model):
            assert relative_error(model.infer(images), expected) < 2e-2
        np.testing.assert_array_equal(model.infer(images), expected)
    assert programs.call_count == 1


@needs_onednn
def test_a_hook_on_the_head_leaves_all_before_it_in_one_program():
    model, images = random_model(), random_images()
    expected = model.infer(images)
    with accelerated(model, "fp32"), head_inputs(model) as seen, counting_programs() as programs:
        assert relative_error(model.infer(images), expected) < 1e-4
    assert (programs.call_count, len(seen)) == (2, 1)


@needs_onednn
def test_hooks_and_a_users_own_decisions_still_run_at_every_call():
    class EveryOtherTime(nn.Layer):
        calls = 0

        def forward(self, x):
            self.calls += 1
            return x * (self.calls % 2)

    seen = []
    x = paddle.randn([2, 3, 6, 6])
    hooked = conv_bn(3, 4, 3)
    own = nn.Sequential(conv_bn(3, 4, 3), EveryOtherTime())
    hooked[1].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].numpy()))
    results = []
    with accelerated(nn.LayerList([hooked, own])):
        for _ in range(2):
            hooked(x)
            results.append(own(x).any().item())
    assert results == [True, False]
    assert len(seen) == 2


@needs_onednn
@pytest.mark.parametrize("name", ["adam", "adamw"])
def test_the_fused_optimizer_takes_paddles_steps(name):
    def weight_after_steps(kernels):
        paddle.seed(0)
        layer, x = nn.Linear(200, 100), paddle.randn([5, 8, 200])
        params = FitParams(optimizer=name, kernels=kernels, weight_decay=0.3, head_lr=2e-2)
        optimizer = make_optimizer(dict(layer.named_parameters()), {"weight"}, (), params)
        for step, batch in enumerate(x):
            layer(batch).sin().sum().backward()
            optimizer.set_lr(params.lr / (1 + step))
            optimizer.step()
            optimizer.clear_grad()
        return layer.weight.numpy()

    np.testing.assert_allclose(weight_after_steps("fp32"), weight_after_steps("stock"), atol=2e-5)


@needs_onednn
def test_frozen_weights_get_no_gradient():
    layer, x = nn.Conv2D(3, 4, 3), paddle.randn([2, 3, 5, 5])
    layer.weight.stop_gradient = True
    with accelerated(layer, "fp32"):
        layer(x).sum().backward()
    assert layer.weight.grad is None
    np.testing.assert_allclose(layer.bias.grad.numpy(), 18)


def test_the_address_of_an_array_or_a_view_is_the_one_that_numpy_reports():
    x = np.zeros((4, 6), F32)
    for view in (x, x.T, x[1:, 2::2], x[::-1]):
        assert address(view) == view.ctypes.data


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
    chosen = "stock_paddle or fused or patches"
    command = sys.executable, "-m", "pytest", "-n0", __file__, "-k", chosen
    said = run(*command, ONEDNN_MAX_CPU_ISA="AVX2").stdout
    assert "23 passed, 1 skipped" in said  # the one that needs bf16


@needs_onednn
def test_kernels_compiled_in_one_thread_serve_several_others_at_once():
    # Such a filter's gradient falls to oneDNN's GEMM kernel, which needs scratch memory.
    output = channels_last((4, 6, 28, 28), F32)
    convolve = Convolution(output, (1, 1), (1, 1), (0, 0), (0, 0), groups=2)

    def gradients(seed):
        random = np.random.default_rng(seed)
        x, weight = (random.random(shape, F32) for shape in ((4, 6, 32, 32), (6, 3, 3, 3)))
        y, backward = convolve(x, weight)
        return backward(y, [True, True])

    expected = [gradients(seed) for seed in range(100)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(gradients, range(100))), expected)


@needs_onednn
@pytest.mark.parametrize(("mode", "gain"), [("upscale_in_train", 1.25), ("downscale_in_infer", 1)])
def test_a_large_dropout_keeps_its_share_and_follows_the_seed(mode, gain):
    x = np.random.default_rng(0).uniform(1, 2, (8, 32, 384)).astype(F32)

    def dropped(seed):
        paddle.seed(seed)
        y, backward = Dropout(0.2, True, mode)(x)
        assert np.array_equal(backward(x, [True])[0], y)
        return y

    y = dropped(1)
    assert np.mean(y == 0) == pytest.approx(0.2, abs=0.005)
    assert y[y > 0] == pytest.approx(gain * x[y > 0])
    assert np.array_equal(y, dropped(1)) and not np.array_equal(y, dropped(2))
