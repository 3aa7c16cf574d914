"""The `preprocess` section, for text."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from paddleline.data.params import BasePreprocessing
from paddleline.data.tensors import Tensors, TensorSpec, stack

IDS = "input_ids"
MASK = "attention_mask"
SEGMENTS = "token_type_ids"

Length = Annotated[int, Field(ge=8, le=512)]


class PreprocessParams(BasePreprocessing):
    noun: ClassVar[str] = "text"

    size: Length = 128
    """The most tokens of one input. Text is cut off there, and tagging takes windows."""
    typical: PositiveInt = 32
    """A usual text's tokens, at which MACs are counted and candidates are timed."""

    def inputs(self) -> dict[str, TensorSpec]:
        return dict.fromkeys((IDS, MASK, SEGMENTS), TensorSpec((self.size,), "int64", True))

    def example_inputs(self, count: int) -> Tensors:
        rows = np.random.default_rng(0).integers(5, 100, (count, min(self.typical, self.size)))
        return stack([as_inputs(ids) for ids in rows])

    def affordable(self, batch_size: int) -> int:
        return min(batch_size, 16)  # a batch is padded to its longest text

    def size_in_words(self) -> str:
        return f"{self.size} tokens"

    @property
    def preprocessing(self) -> "Preprocessing":
        return Preprocessing(**dict(self))


class Preprocessing(PreprocessParams):
    """How a text becomes a model's inputs. The encoder adds its tokenizer."""

    pairs: bool = False
    columns: tuple[str, ...] = ()  # the headings that its training texts stood under
    prefixes: str = ""  # in tagging, the signs that are part of the word after them
    tokenizer: str = Field("", repr=False)  # see `tokenizer.packed`

    def keys_unused_in_training(self) -> set[str]:
        return {"columns"}


def as_inputs(ids: np.ndarray | list[int], segments: list[int] | None = None) -> Tensors:
    tokens = np.array(ids, np.int64)
    own = np.array(segments, np.int64) if segments else np.zeros_like(tokens)
    return {IDS: tokens, MASK: np.ones_like(tokens), SEGMENTS: own}
