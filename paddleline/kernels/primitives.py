"""oneDNN's operations, compiled once for each shape, on arrays of any layout."""

from functools import cache

from paddleline.kernels import onednn
from paddleline.kernels.layouts import Array, Layout, aligned_bytes
from paddleline.kernels.onednn import Kernel, PostOp

_POST_OP, _SECOND_OPERAND = 32768, 2
_INPUTS = {"src": 1, "src1": 2, "weights": 33, "scale": 51, "shift": 52, "diff_dst": 145}
_OUTPUTS = {"dst": 17, "diff_src": 129, "diff_weights": 161, "diff_scale": 255, "diff_shift": 256}
_AS_THEY_ARE = {"mean": 49, "variance": 50, "workspace": 64, "saved_dst": 17}
_ARGUMENTS = _INPUTS | _OUTPUTS | _AS_THEY_ARE


class Primitive:
    """Takes arrays of any layout and type. Those that it was not made for go through a copy."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self._detours: dict[tuple[int, Layout], tuple[Kernel, int] | None] = {}

    def __call__(self, *operands: Array | None, **arrays: Array | None) -> None:
        """`operands` go with the post-ops, one each."""
        given = [(_ARGUMENTS[name], name, x) for name, x in arrays.items()]
        given += [(_POST_OP * i | _SECOND_OPERAND, "", x) for i, x in enumerate(operands, 1)]
        bound, copies_back = {}, []
        for argument, name, x in given:
            if x is None:
                continue
            bound[argument] = x
            if name != "workspace" and (detour := self._detour(argument, name, Layout.of(x))):
                reorder, size = detour
                bound[argument] = staged = aligned_bytes(size)
                if name in _OUTPUTS:
                    copies_back.append((reorder, staged, x))
                else:
                    reorder.copy(x, staged)
        self.kernel(bound)
        for reorder, staged, x in copies_back:
            reorder.copy(staged, x)

    def workspace(self) -> Array | None:
        """Room for what the forward pass has to tell the backward pass."""
        size = onednn.size_of(self.kernel.layout(_ARGUMENTS["workspace"]))
        return aligned_bytes(size) if size else None

    def _detour(self, argument: int, name: str, layout: Layout) -> tuple[Kernel, int] | None:
        if (key := (argument, layout)) not in self._detours:
            ours, theirs = onednn.described(layout), self.kernel.layout(argument)
            self._detours[key] = None
            if not onednn.are_alike(ours, theirs):
                ends = (theirs, ours) if name in _OUTPUTS else (ours, theirs)
                self._detours[key] = onednn.reorder(*ends), onednn.size_of(theirs)
        return self._detours[key]


@cache
def primitive(
    operation: str, *settings: object, then: tuple[PostOp, ...] = (), avoid: str | None = None
) -> Primitive:
    """`settings` are those of dnnl_<operation>_primitive_desc_create, between engine and attr."""
    plain = [setting.kernel if isinstance(setting, Primitive) else setting for setting in settings]
    return Primitive(onednn.compiled(operation, plain, then, avoid))


def copy(source: Array, target: Array) -> Array:
    """Between any two layouts and types."""
    _copier(Layout.of(source), Layout.of(target)).copy(source, target)
    return target


def converted(x: Array, layout: Layout) -> Array:
    return x if Layout.of(x) == layout else copy(x, layout.empty())


@cache
def _copier(source: Layout, target: Layout) -> Kernel:
    return onednn.reorder(onednn.described(source), onednn.described(target))
