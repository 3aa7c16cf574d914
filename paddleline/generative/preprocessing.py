"""What the `preprocess` sections of generators have in common."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import AfterValidator

from paddleline.data.params import BasePreprocessing
from paddleline.data.tensors import Tensors, TensorSpec
from paddleline.vision.images.params import RangeSetting


def _runs_upwards(bounds: Any) -> Any:
    if isinstance(bounds, tuple) and bounds[0] >= bounds[1]:
        raise ValueError("must be auto, or the values for black and white, as in [0, 4095]")
    return bounds


class ImageSettings(BasePreprocessing):
    """A model's `preprocessing` is a subclass, which adds what only the data can say."""

    noun: ClassVar[str] = "image"

    value_range: Annotated[RangeSetting, AfterValidator(_runs_upwards)] = "auto"
    """Black and white in 16-bit or float images, as in `[0, 4095]`."""

    def inputs(self) -> dict[str, TensorSpec]:
        return self.preprocessing.inputs()

    def example_inputs(self, count: int) -> Tensors:
        return self.preprocessing.example_inputs(count)

    def with_found(self, found: Mapping[str, Any]) -> Self:
        facts = found.keys() & type(self).model_fields.keys() - {"value_range"}
        return super().with_found(found).model_copy(update={key: found[key] for key in facts})


def condition_spec(conditions: int) -> dict[str, TensorSpec]:
    return {"conditions": TensorSpec((conditions,), "float32")} if conditions else {}


def example_conditions(conditions: int, count: int) -> Tensors:
    if not conditions:
        return {}
    return {"conditions": np.eye(conditions, dtype=np.float32)[np.arange(count) % conditions]}
