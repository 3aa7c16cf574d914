"""The `preprocess` section, for generation."""

from pydantic import Field

from paddleline.data.tensors import Tensors, TensorSpec, stack
from paddleline.generative.preprocessing import ImageSettings, condition_spec
from paddleline.tasks.generation.data.seeds import NOISE, Seeded, inputs_for


class PreprocessParams(ImageSettings):
    size: int = Field(64, ge=8, le=512, multiple_of=4)
    """The side of the images that are made. The data's are cropped to squares of this."""

    @property
    def preprocessing(self) -> "Preprocessing":
        return Preprocessing(**dict(self))

    def size_in_words(self) -> str:
        return f"{self.size} px"


class Preprocessing(PreprocessParams):
    output_channels: int = 3
    conditions: int = 0  # the number of classes that can be asked for

    def inputs(self) -> dict[str, TensorSpec]:
        return {"noise": TensorSpec((NOISE,), "float32")} | condition_spec(self.conditions)

    def example_inputs(self, count: int) -> Tensors:
        return stack([inputs_for(Seeded(seed), self.conditions) for seed in range(count)])
