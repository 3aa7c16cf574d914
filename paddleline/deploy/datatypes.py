"""The names that Triton and the Open Inference protocol give to NumPy's types."""

import numpy as np


def datatype_of(dtype: np.dtype | str) -> str:
    name = np.dtype(dtype).name
    return "BYTES" if name == "object" else name.replace("float", "fp").upper()
