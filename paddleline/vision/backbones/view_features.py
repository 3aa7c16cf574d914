"""What a network sees in some views, at every stride.

Its last features are trained to ignore flips, crops and colours. The earlier ones still show them.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.kernels.accelerate import accelerated
from paddleline.kernels.params import Kernels

FRAMES_AT_ONCE = 32
GRID = 3

Run = Callable[[Tensor], object]  # the network, on a batch of views


def view_features(
    network: nn.Layer, run: Run, views: Iterable[np.ndarray], kernels: Kernels
) -> list[np.ndarray]:
    """Blocks of features, each with a row per view. A view is an image, or a clip's frames."""
    remaining = iter(views)
    batch = [next(remaining)]
    frames = len(batch[0]) if batch[0].ndim == 4 else 1
    network.eval()
    with paddle.no_grad():
        with _inputs_of(network.sublayers()) as seen:
            run(paddle.to_tensor(np.stack(batch)))
        layers = _one_for_each_stride(seen)
        batches = []
        with _inputs_of(layers) as seen, accelerated(network, kernels):
            while batch := batch + list(islice(remaining, max(1, FRAMES_AT_ONCE // frames))):
                run(paddle.to_tensor(np.stack(batch)))
                batches.append([part for own in layers for part in _pooled(seen[own], len(batch))])
                batch = []
    return [np.concatenate(block) for block in zip(*batches, strict=True)]


def _one_for_each_stride(inputs: dict[nn.Layer, Tensor]) -> list[nn.Layer]:
    """The last convolution on maps of each size, and the last linear layer."""
    by_size = {}
    for layer, values in inputs.items():
        if isinstance(layer, nn.Conv2D) and values.shape[2] > 1:
            by_size[values.shape[2]] = layer
        elif isinstance(layer, nn.Linear) and values.ndim == 2:
            by_size[0] = layer
    return list(by_size.values())


def _pooled(values: Tensor, views: int) -> Iterator[np.ndarray]:
    """What is there on average, what is there anywhere, and roughly where."""
    parts = [values.astype("float32")]
    if values.ndim == 4:
        maps = parts[0].numpy()
        grid = functional.adaptive_avg_pool2d(parts[0], GRID).numpy()
        parts = [grid.mean((2, 3)), maps.max((2, 3)), grid]
    for part in parts:
        by_frame = np.asarray(part).reshape(views, len(part) // views, -1)
        yield by_frame.mean(1)
        if by_frame.shape[1] > 1:  # and what moves
            yield by_frame.std(1)


@contextmanager
def _inputs_of(layers: Iterable[nn.Layer]) -> Iterator[dict[nn.Layer, Tensor]]:
    """Each one's last input, in the order in which they first ran."""
    seen: dict[nn.Layer, Tensor] = {}

    def note(layer: nn.Layer, inputs: tuple[Tensor, ...]) -> None:
        seen[layer] = inputs[0]

    with ExitStack() as hooks:
        for layer in layers:
            if isinstance(layer, nn.Conv2D | nn.Linear):
                hooks.callback(layer.register_forward_pre_hook(note).remove)
        yield seen
