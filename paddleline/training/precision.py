"""Mixed precision on an accelerator, and fp16's loss scale."""

from contextlib import AbstractContextManager

import paddle
from paddle import Tensor

from paddleline.training.process_group import ALONE, ProcessGroup

FIRST_SCALE = 2.0**16
STEPS_BEFORE_GROWTH = 1000


def mixed_precision(amp: str) -> AbstractContextManager[None]:
    enable = amp != "none" and paddle.get_device() != "cpu"
    dtype = "bfloat16" if amp == "bf16" else "float16"
    context: AbstractContextManager[None] = paddle.amp.auto_cast(enable, dtype=dtype)
    return context


def half_precisions() -> list[str]:
    """The values of `amp` that the default device has. bf16 is first, as it needs no loss scale."""
    has = {"bf16": paddle.amp.is_bfloat16_supported(), "fp16": paddle.amp.is_float16_supported()}
    return [amp for amp in has if has[amp] and paddle.get_device() != "cpu"]


class LossScaler:
    """Keeps fp16 gradients from vanishing. Paddle's own is off on a CPU, so it cannot be tested."""

    def __init__(self) -> None:
        self.scale = paddle.to_tensor(FIRST_SCALE)
        self.calm_steps = paddle.to_tensor(0, place="cpu")

    def unscale(self, parameters: list[Tensor], stages: ProcessGroup = ALONE) -> bool:
        """Unscale the gradients, and return whether they are finite. If not, halve the scale.

        `stages` are the processes that hold the model's other parameters.
        """
        gradients = [p.grad for p in parameters if p.grad is not None]
        _, found = paddle._C_ops.check_finite_and_unscale_(gradients, self.scale)
        # The step's one wait for the device, which GradScaler has too.
        overflowed = bool(stages.sum(found.astype("int32")))
        calm_steps = int(self.calm_steps) + 1
        if overflowed or calm_steps == STEPS_BEFORE_GROWTH:
            self.scale.scale_(0.5 if overflowed else 2)
            calm_steps = 0
        self.calm_steps.fill_(calm_steps)
        return not overflowed
