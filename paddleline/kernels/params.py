"""The choice of kernels, apart from them so that params are checked without Paddle."""

from typing import Literal

Kernels = Literal["auto", "fp32", "stock"]
