"""oneDNN's operations, compiled once for each shape, on arrays of any layout."""

from functools import cache
from typing import NamedTuple

from paddleline.kernels import onednn
from paddleline.kernels.layouts import Array, Layout, aligned_bytes, are_same
from paddleline.kernels.onednn import Kernel, PostOp

# oneDNN's numbers for the arguments of a primitive.
_POST_OP = 32768
_SECOND_OPERAND = 2
_INPUTS = {
    "src": 1,
    "src1": 2,
    "weights": 33,
    "bias": 41,
    "scale": 51,
    "shift": 52,
    "diff_dst": 145,
}
_OUTPUTS = {"dst": 17, "diff_src": 129, "diff_weights": 161, "diff_scale": 255, "diff_shift": 256}
_SAVED_FOR_BACKWARD = {"mean": 49, "variance": 50, "workspace": 64, "saved_dst": 17}
_ARGUMENTS = _INPUTS | _OUTPUTS | _SAVED_FOR_BACKWARD


class _Staging(NamedTuple):
    """A copy between the caller's array and a buffer in the layout that the kernel needs."""

    reorder: Kernel
    size: int  # of the buffer, in bytes


class Primitive:
    """Takes arrays of any layout and type, and reorders those that the kernel was not made for."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self._workspace_bytes = onednn.size_of(kernel.layout(_ARGUMENTS["workspace"]))
        self._stagings: dict[object, _Staging | None] = {}

    def __call__(self, *operands: Array | None, **arrays: Array | None) -> None:
        """`operands` has one entry for each post-op: its second operand, or None."""
        given = [(_ARGUMENTS[name], name, x) for name, x in arrays.items()]
        for position, operand in enumerate(operands, 1):
            given.append((_POST_OP * position | _SECOND_OPERAND, "operand", operand))
        bound = {}
        copies_back = []
        for argument, name, x in given:
            if x is None:
                continue
            key = argument, x.shape, x.strides, x.dtype
            try:
                staging = self._stagings[key]
            except KeyError:
                staging = self._staging(argument, name, x)
                self._stagings[key] = staging
            if staging is None:
                bound[argument] = x
                continue
            staged = aligned_bytes(staging.size)
            bound[argument] = staged
            if name in _OUTPUTS:
                copies_back.append((staging.reorder, staged, x))
            else:
                staging.reorder.copy(x, staged)
        self.kernel(bound)
        for reorder, staged, x in copies_back:
            reorder.copy(staged, x)

    def workspace(self) -> Array | None:
        """Allocate the buffer in which the forward pass saves state for the backward pass."""
        return aligned_bytes(self._workspace_bytes) if self._workspace_bytes else None

    def _staging(self, argument: int, name: str, x: Array) -> _Staging | None:
        if name == "workspace":
            return None
        given, needed = onednn.described(Layout.of(x)), self.kernel.layout(argument)
        if onednn.are_alike(given, needed):
            return None
        source, target = (needed, given) if name in _OUTPUTS else (given, needed)
        return _Staging(onednn.reorder(source, target), onednn.size_of(needed))


@cache
def primitive(
    operation: str, *settings: object, then: tuple[PostOp, ...] = (), avoid: str | None = None
) -> Primitive:
    """`settings` are those of dnnl_<operation>_primitive_desc_create, between engine and attr."""
    plain = [setting.kernel if isinstance(setting, Primitive) else setting for setting in settings]
    return Primitive(onednn.compiled(operation, plain, then, avoid))


def copy(source: Array, target: Array) -> Array:
    """Copy between any two layouts and types, and return `target`."""
    _copier(Layout.of(source), Layout.of(target)).copy(source, target)
    return target


def converted(x: Array, layout: Layout) -> Array:
    return x if are_same(Layout.of(x), layout) else copy(x, layout.empty())


@cache
def _copier(source: Layout, target: Layout) -> Kernel:
    return onednn.reorder(onednn.described(source), onednn.described(target))
