"""Mixed precision on a GPU. On a CPU, `kernels` chooses the precision."""

from contextlib import AbstractContextManager

import paddle
from paddle import Tensor

FIRST_SCALE = 2.0**16
STEPS_BEFORE_GROWTH = 1000


def mixed_precision(amp: str) -> AbstractContextManager[None]:
    enable = amp != "none" and paddle.get_device() != "cpu"
    dtype = "bfloat16" if amp == "bf16" else "float16"
    context: AbstractContextManager[None] = paddle.amp.auto_cast(enable, dtype=dtype)
    return context


class LossScaler:
    """Keeps fp16 gradients from vanishing. Paddle's own is off on a CPU, so it cannot be tested."""

    def __init__(self) -> None:
        self.scale = paddle.to_tensor(FIRST_SCALE)
        self.calm_steps = paddle.to_tensor(0, place="cpu")

    def unscale(self, parameters: list[Tensor]) -> bool:
        """Unscale the gradients, and return whether they are finite. If not, halve the scale."""
        gradients = [p.grad for p in parameters if p.grad is not None]
        _, found = paddle._C_ops.check_finite_and_unscale_(gradients, self.scale)
        overflowed = bool(found)  # the step's one wait for the device, which GradScaler has too
        self.calm_steps += 1
        if overflowed or self.calm_steps == STEPS_BEFORE_GROWTH:
            self.scale.scale_(0.5 if overflowed else 2)
            self.calm_steps.zero_()
        return not overflowed
