"""Whether a model can take images of a size."""

import numpy as np
import paddle
from paddle import nn

from paddleline.models.model import Model


def takes_size(model: Model, size: int) -> bool:
    """With the weights that it has."""
    other = model.with_weights({}, preprocessing=model.info.preprocessing.at_size(size))
    return other.layout == model.layout and not size_obstacle(other)


def size_obstacle(model: Model) -> str | None:
    def require_room(pool: nn.Layer, inputs: tuple[paddle.Tensor]) -> None:
        # Paddle would pool past the edge without a word, and other runtimes would not.
        room = min(inputs[0].shape[-2:]) + 2 * np.max(pool.padding) + pool.ceil_mode
        if room < np.max(pool.ksize):
            raise ValueError("a pooling window is larger than its input")

    pools = (x for x in model.sublayers() if isinstance(x, nn.MaxPool2D | nn.AvgPool2D))
    numeric = (pool for pool in pools if not isinstance(pool.padding, str))
    hooks = [pool.register_forward_pre_hook(require_room) for pool in numeric]
    try:
        model.probe()
    except (ValueError, RuntimeError, OSError) as error:  # what Paddle's shape checks raise
        return str(error).splitlines()[0]
    finally:
        for hook in hooks:
            hook.remove()
    return None
