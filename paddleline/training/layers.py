"""Changes to how a model's layers behave that last only while it trains."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from fnmatch import fnmatchcase
from functools import partial
from itertools import count

from paddle import Tensor, nn

from paddleline.errors import UserError
from paddleline.models.model import Model, layer_of

BACKBONE = "backbone"  # in train.freeze


@contextmanager
def frozen(model: Model, patterns: Collection[str]) -> Iterator[Callable[[], None]]:
    """Keep the named layers as they are. Yields what puts the others in training mode."""
    parameters = dict(model.network.named_parameters())
    keys: set[str] = set()
    for pattern in patterns:
        found = _matching(model, parameters, pattern)
        if not found:
            parts = ", ".join(dict.fromkeys(key.partition(".")[0] for key in parameters))
            raise UserError(f"train.freeze: no layer is called {pattern}. There are {parts}.")
        keys |= found
    held = [parameters[key] for key in keys if not parameters[key].stop_gradient]
    layers = model.layers()

    def start_training() -> None:
        model.train()
        for key in keys:
            if key.endswith("._mean"):  # or batch norm's statistics would drift
                layers[layer_of(key)].eval()

    for parameter in held:
        parameter.stop_gradient = True
    try:
        yield start_training
    finally:
        for parameter in held:
            parameter.stop_gradient = False


@contextmanager
def statistics_held(layer: nn.Layer) -> Iterator[None]:
    """For a further pass over a batch, which batch norm must not count in its statistics again."""
    momenta = {norm: norm._momentum for norm in layer.sublayers() if hasattr(norm, "_momentum")}
    for norm in momenta:
        norm._momentum = 1.0
    try:
        yield
    finally:
        for norm, momentum in momenta.items():
            norm._momentum = momentum


@contextmanager
def recomputed(model: Model) -> Iterator[None]:
    """Forget each block's inner activations, and compute them again in the backward pass."""
    from paddle.distributed.fleet.utils import recompute  # slow to import

    def run(block: nn.Layer, plain: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        if not block.training or all(x.stop_gradient for x in inputs):
            return plain(*inputs)
        passes = count()

        def forward(*inputs: Tensor) -> Tensor:
            with statistics_held(block) if next(passes) else nullcontext():
                return plain(*inputs)

        return recompute(forward, *inputs)

    earlier = {block: vars(block).get("forward") for block in _blocks(model.network)}
    for block in earlier:
        block.forward = partial(run, block, block.forward)
    try:
        yield
    finally:
        for block, forward in earlier.items():
            del block.forward
            if forward:
                block.forward = forward


def _matching(model: Model, keys: Collection[str], pattern: str) -> set[str]:
    if pattern == BACKBONE:
        return {key for key in keys if layer_of(key) not in model.heads}
    found = {key for key in keys if fnmatchcase(key, pattern) or fnmatchcase(key, f"{pattern}.*")}
    if found:
        return found
    group = model.layer_group(pattern)
    return {key for key in keys if layer_of(key) in group}


def _blocks(layer: nn.Layer) -> Iterator[nn.Layer]:
    """The outermost layers that are made of others, not counting plain lists of such layers."""
    for child in layer.children():
        parts = list(child.children())
        is_list = type(child) in (nn.Sequential, nn.LayerList)
        if is_list and (type(child) is nn.LayerList or any(list(p.children()) for p in parts)):
            yield from _blocks(child)
        elif parts and child.parameters():
            yield child
