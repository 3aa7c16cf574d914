"""Holds a further format of a model to the outputs of its ONNX file."""

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.errors import UserError

MAX_RELATIVE_ERROR = {"fp32": 1e-3, "int8": 0.05}  # integer kernels round in their own ways


def require_agreement(name: str, outputs: Tensors, expected: Tensors, precision: str) -> None:
    for key, values in expected.items():
        error = np.abs(outputs[key].reshape(values.shape) - values).max()
        if not error <= MAX_RELATIVE_ERROR[precision] * np.abs(values).max():
            raise UserError(f"The {name} model's outputs differ from ONNX's by up to {error:.2g}.")
