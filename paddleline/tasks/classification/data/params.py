"""How `train` draws and augments its images."""

from typing import Literal, Self

from pydantic import Field, model_validator

from paddleline.data.params import BatchParams
from paddleline.vision.images.augment_params import AugmentParams


class SamplingParams(BatchParams):
    sampler: Literal["shuffle", "balanced", "pk"] = "shuffle"
    """`balanced` draws each class equally often, and `pk` P classes of K images."""
    images_per_class: int = Field(4, ge=1)
    """K, for the sampler pk."""
    augment: AugmentParams = AugmentParams()

    @model_validator(mode="after")
    def _classes_fill_the_batch(self) -> Self:
        if self.sampler == "pk" and self.batch_size % self.images_per_class:
            raise ValueError("has sampler pk, so batch_size must be a multiple of images_per_class")
        return self
