from collections.abc import Callable, Sequence

from paddleline.kernels.layouts import Array
from paddleline.kernels.onednn import PostOp

# From the result's gradient, and whether each input wants one, to the inputs' gradients.
Backward = Callable[[Array, Sequence[bool]], Sequence[Array | None]]
Result = tuple[Array, Backward]
Operation = Callable[..., Result]
Epilogue = Sequence[tuple[PostOp, Array | None]]  # post-ops, each with its operand


def unzipped(epilogue: Epilogue) -> tuple[tuple[PostOp, ...], list[Array | None]]:
    return tuple(post_op for post_op, _ in epilogue), [operand for _, operand in epilogue]
