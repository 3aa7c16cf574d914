"""Which augmentations were found to suit a model's training data."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field

AUGMENTATION_FILE = "augmentation.json"  # in the model's folder


class Augmentation(BaseModel):
    kept: list[str] = Field(default_factory=list)
    dropped: dict[str, list[str]] = Field(default_factory=dict)  # with the classes that it blurs
    augment: dict[str, Any] = Field(default_factory=dict)  # the values that replace train.augment's
    preprocessing: dict[str, Any] = Field(default_factory=dict)  # and preprocess's

    def sentences(self) -> Iterator[str]:
        for name, classes in self.dropped.items():
            other = " and ".join(classes) + (" and its absence" if len(classes) == 1 else "")
            yield f"Augmentation: {name} is off, since with it {other} are hard to tell apart."
        if self.kept:
            yield f"Augmentation: tested on train and kept: {', '.join(self.kept)}."
