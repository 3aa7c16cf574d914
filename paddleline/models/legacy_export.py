"""`python -m paddleline.models.legacy_export MODEL_DIR STEM` writes the network for Paddle Lite."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle.base.layer_helper import LayerHelper

from paddleline.data.tensors import unstack
from paddleline.models.storage import load_model
from paddleline.models.tracing import traced

_EXPECTED_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "swish": {"beta": 1.0},
    "gelu": {"approximate": False},
}


def _appended(kind: str, inputs: dict[str, Any], **attributes: Any) -> Any:
    helper = LayerHelper(kind)
    out = helper.create_variable_for_type_inference(inputs["X"].dtype)
    helper.append_op(type=kind, inputs=inputs, outputs={"Out": out}, attrs=attributes)
    return out


def _unary(kind: str, x: Any, *_: Any, **__: Any) -> Any:
    return _appended(kind, {"X": x})


def _sum(x: Any, axis: int | list[int], keepdim: bool = False) -> Any:
    axes = [axis] if isinstance(axis, int) else axis
    return _appended("reduce_sum", {"X": x}, dim=axes, keep_dim=keepdim)


def _matmul(x: Any, y: Any, transpose_x: bool = False, transpose_y: bool = False) -> Any:
    return _appended("matmul_v2", {"X": x, "Y": y}, trans_x=transpose_x, trans_y=transpose_y)


def _restore_operations() -> None:
    """Paddle 3.3 has moved these into C++, where they can no longer write the older format."""
    functions = {kind: partial(_unary, kind) for kind in ("exp", "sqrt", "sigmoid", "tanh", "gelu")}
    for name, function in (functions | {"sum": _sum, "matmul": _matmul}).items():
        own = paddle.jit.not_to_static(lambda *args, f=function, **options: f(*args, **options))
        for home in (paddle, paddle.nn.functional, paddle.static.Variable):
            setattr(home, name, own)


def _mend_for_lite(stem: str) -> None:
    """Lite folds each batch norm into its filter in place, so a shared one is copied."""
    paddle.enable_static()
    executor, scope = paddle.static.Executor(paddle.CPUPlace()), paddle.static.global_scope()
    program, feeds, fetches = paddle.static.load_inference_model(stem, executor)
    block = program.global_block()
    seen = set()
    for number, operation in enumerate(block.ops):
        for key, value in _EXPECTED_ATTRIBUTES.get(operation.type, {}).items():
            operation._set_attr(key, value)
        for name in operation.input("Filter") if "Filter" in operation.input_names else ():
            if name in seen:
                values = np.array(scope.find_var(name).get_tensor())
                own = f"{name}.{number}"
                block.create_var(name=own, shape=values.shape, dtype="float32", persistable=True)
                scope.var(own).get_tensor().set(values, paddle.CPUPlace())
                operation._rename_input(name, own)
            seen.add(name)
    inputs = list(map(block.var, feeds))
    paddle.static.save_inference_model(
        stem, inputs, fetches, executor, program=program, clip_extra=False
    )


if __name__ == "__main__":
    model = load_model(Path(sys.argv[1]))
    model.eval()
    rules = model.info.preprocessing
    (sample,) = unstack(rules.example_inputs(1))
    specs = [
        paddle.static.InputSpec([1, *values.shape], values.dtype.name, name)
        for name, values in rules.normalized(sample).items()
    ]
    _restore_operations()
    paddle.jit.save(traced(model.network, specs), sys.argv[2])
    _mend_for_lite(sys.argv[2])
