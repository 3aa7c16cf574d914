"""The losses of a GAN, from the critic's scores."""

from collections.abc import Callable

import paddle
from paddle import Tensor
from paddle.nn import functional

PENALTY = 10  # its weight, as Gulrajani et al. (2017) have it


def critic_loss(kind: str, real: Tensor, made: Tensor) -> Tensor:
    if kind == "hinge":
        return functional.relu(1 - real).mean() + functional.relu(1 + made).mean()
    if kind == "least_squares":
        return ((real - 1).square().mean() + made.square().mean()) / 2
    return made.mean() - real.mean()


def generator_loss(kind: str, made: Tensor) -> Tensor:
    return (made - 1).square().mean() if kind == "least_squares" else -made.mean()


def gradient_penalty(
    realness: Callable[[Tensor], Tensor], real: Tensor, made: Tensor, shares: Tensor
) -> Tensor:
    """It holds the critic's slope at 1, on the way from each real image to a made one."""
    between = paddle.lerp(real, made, shares.reshape([-1, 1, 1, 1])).detach()
    between.stop_gradient = False
    with paddle.enable_grad():  # a rehearsal of the step runs without
        (slopes,) = paddle.grad(realness(between).mean(1).sum(), between, create_graph=True)
    norms = (slopes.square().flatten(1).sum(1) + 1e-12).sqrt()
    return PENALTY * (norms - 1).square().mean()
