"""Writes an ONNX graph as Python expressions, such as `op.Floor(x / 2 + 0.5)`.

ONNX's own text form has neither nested expressions nor literals, and spox has deprecated its
arithmetic operators.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper, version_converter

from paddleline.models.onnx_graph import drop_unused

OPSET = 18  # the first whose Resize antialiases
_GIVE_BOOLEANS = ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")
_GIVE_INTEGERS = ("ArgMax", "ArgMin", "NonZero", "Shape", "Size")
_TAKE_ONE_TYPE = (*_GIVE_BOOLEANS, *"Add Sub Mul Div Mod Min Max Clip Concat Range".split())
_END = 2**62


def _binary(kind: str, is_reversed: bool = False) -> Any:
    def apply(own: "Value", other: Any) -> "Value":
        return getattr(op, kind)(*((other, own) if is_reversed else (own, other)))

    return apply


class Value:
    """A tensor of a graph. Dividing integers truncates."""

    __array_ufunc__ = None  # so that `array * value` comes here

    def __init__(self, graph: "Graph", name: str, dtype: Any) -> None:
        self.graph = graph
        self.name = name
        self.dtype = np.dtype(dtype)

    __add__ = __radd__ = _binary("Add")
    __mul__ = __rmul__ = _binary("Mul")
    __sub__ = _binary("Sub")
    __rsub__ = _binary("Sub", is_reversed=True)
    __truediv__ = _binary("Div")
    __rtruediv__ = _binary("Div", is_reversed=True)
    __mod__ = _binary("Mod")
    __lt__ = _binary("Less")
    __le__ = _binary("LessOrEqual")
    __gt__ = _binary("Greater")
    __ge__ = _binary("GreaterOrEqual")
    __and__ = _binary("And")
    __or__ = _binary("Or")

    def __getitem__(self, index: Any) -> Any:
        """Along the first axis."""
        if not isinstance(index, slice):
            return op.Gather(self, index)
        ends = index.start or 0, _END if index.stop is None else index.stop
        lists = (op.Reshape(end, [1]) if isinstance(end, Value) else [end] for end in ends)
        return op.Slice(self, *lists, [0])

    def to(self, dtype: Any) -> "Value":
        cast = op.Cast(self, to=_element_type(dtype))
        return Value(self.graph, cast.name, dtype)

    def any(self) -> "Value":
        return op.ReduceMax(self.to(np.int32), keepdims=0).to(bool)


class _Operators:
    """Any of ONNX's, by its name. Its inputs may be numbers, lists and arrays too."""

    def __getattr__(self, kind: str) -> Callable[..., Any]:
        return partial(_node, kind)


op = _Operators()


def _node(kind: str, *inputs: Any, **attributes: Any) -> Any:
    first = next(own for own in inputs if isinstance(own, Value))
    graph = first.graph
    shared = first.dtype if kind in _TAKE_ONE_TYPE else None
    values = [None if own is None else graph.value(own, shared) for own in inputs]
    main = values[1 if kind == "Where" else 0]
    assert main
    dtype = bool if kind in _GIVE_BOOLEANS else np.int64 if kind in _GIVE_INTEGERS else main.dtype
    outputs = graph.node(kind, values, [dtype, np.int64] if kind == "TopK" else [dtype], attributes)
    return outputs if len(outputs) > 1 else outputs[0]


class Graph:
    def __init__(self) -> None:
        self._scope = onnx.GraphProto(name="main")
        self._numbers = count()
        self._opsets = {"": OPSET}
        self.inputs: dict[str, Value] = {}

    def input(self, name: str, dtype: Any, shape: Sequence[int | str] | None) -> Value:
        """Asking for a name again gives the same one."""
        if name not in self.inputs:
            self.inputs[name] = Value(self, name, dtype)
            self._scope.input.append(_described(self.inputs[name], shape))
        return self.inputs[name]

    def value(self, given: Any, dtype: Any = None) -> Value:
        if isinstance(given, Value):
            return given
        array = np.asarray(given, dtype)
        if dtype is None and array.dtype == float:
            array = array.astype(np.float32)
        constant = self._new("constant", array.dtype)
        self._scope.initializer.append(numpy_helper.from_array(array, constant.name))
        return constant

    def node(
        self,
        kind: str,
        inputs: Sequence[Value | None],
        dtypes: Sequence[Any],
        attributes: Mapping[str, Any],
    ) -> list[Value]:
        outputs = [self._new(kind, dtype) for dtype in dtypes]
        taken, given = ([own.name if own else "" for own in side] for side in (inputs, outputs))
        self._scope.node.append(helper.make_node(kind, taken, given, given[0], **attributes))
        return outputs

    def loop(
        self, times: Value, body: Callable[..., Sequence[Value]], *carried: Value
    ) -> list[Value]:
        """`body` gets the turn's number and the `carried` values, and returns their next ones.

        Whatever else it returns is stacked.
        """
        outer, self._scope = self._scope, onnx.GraphProto(name="body")
        turn, goes_on = self._new("turn", np.int64), self._new("goes_on", bool)
        states = [self._new("state", own.dtype) for own in carried]
        results = list(map(op.Identity, [goes_on, *body(turn, *states)]))
        self._scope.input.extend([_described(turn, ()), _described(goes_on, ())])
        self._scope.input.extend(map(_described, states))
        self._scope.output.extend(map(_described, results))
        inner, self._scope = self._scope, outer
        dtypes = [own.dtype for own in results[1:]]
        return self.node("Loop", [times, None, *carried], dtypes, {"body": inner})

    def call(self, model: onnx.ModelProto, inputs: Mapping[str, Value]) -> dict[str, Value]:
        """Make another model's nodes a part of this graph."""
        if next(own.version for own in model.opset_import if not own.domain) < OPSET:
            model = version_converter.convert_version(model, OPSET)
        self._opsets |= {own.domain: own.version for own in model.opset_import}
        prefix = "model."
        inner = compose.add_prefix(model, prefix).graph
        drop_unused(inner)
        for name, given in inputs.items():
            self._scope.node.append(helper.make_node("Identity", [given.name], [prefix + name]))
        self._scope.node.extend(inner.node)
        self._scope.initializer.extend(inner.initializer)
        return {
            own.name.removeprefix(prefix): Value(self, own.name, dtype_of(own))
            for own in inner.output
        }

    def model(
        self, outputs: Mapping[str, Value], shapes: Mapping[str, Sequence[int | str] | None]
    ) -> onnx.ModelProto:
        for name, own in outputs.items():
            self._scope.node.append(helper.make_node("Identity", [own.name], [name]))
            self._scope.output.append(_described(Value(self, name, own.dtype), shapes[name]))
        drop_unused(self._scope)
        opsets = [helper.make_opsetid(*pair) for pair in self._opsets.items()]
        version = helper.find_min_ir_version_for(opsets, ignore_unknown=True)
        return helper.make_model(self._scope, opset_imports=opsets, ir_version=version)

    def _new(self, kind: str, dtype: Any) -> Value:
        return Value(self, f"{kind}.{next(self._numbers)}", dtype)


def arange(length: Value) -> Value:
    return op.Range(0, length, 1)


def column(values: Value) -> Value:
    return op.Unsqueeze(values, [-1])


def interpolated(values: Value, places: Value, axis: int) -> Value:
    """Linearly, along an axis that is counted from the last. The ends go on for ever."""
    last = op.Shape(values)[axis].to(np.float32) - 1
    within = op.Clip(places, 0, last)
    low = op.Floor(within)
    below, above = (
        op.Gather(values, own.to(np.int64), axis=axis) for own in (low, op.Min(low + 1, last))
    )
    shares = op.Unsqueeze(within - low, list(range(1, -axis))) if axis < -1 else within - low
    return below + shares * (above - below)


def dtype_of(tensor: onnx.ValueInfoProto) -> np.dtype:
    return np.dtype(helper.tensor_dtype_to_np_dtype(tensor.type.tensor_type.elem_type))


def _element_type(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def _described(value: Value, shape: Sequence[int | str] | None = None) -> Any:
    """A side of -1 may have any length."""
    sides = None if shape is None else [None if side == -1 else side for side in shape]
    return helper.make_tensor_value_info(value.name, _element_type(value.dtype), sides)
