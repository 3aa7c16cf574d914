from typing import Literal, Self

from pydantic import Field, PositiveFloat, ValidationInfo, field_validator

from paddleline.config.section import Section

MAX_SIDE = 4096

Interpolation = Literal["nearest", "bilinear", "bicubic", "lanczos", "area"]


class Preprocessing(Section):
    """How an image becomes a model's input. It travels with the model, into every bundle."""

    size: int = Field(28, ge=8, le=MAX_SIDE)
    resize: int | None = Field(None, le=MAX_SIDE)
    fit: Literal["crop", "stretch"] = "crop"
    backend: Literal["pil", "opencv"] = "pil"
    interpolation: Interpolation = "bilinear"
    mean: tuple[float, float, float] = (0.485, 0.456, 0.406)
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (0.229, 0.224, 0.225)

    @property
    def short_side(self) -> int:
        return self.resize or self.size

    def at_size(self, size: int) -> Self:
        """The same view of an image, in more or fewer pixels."""
        resize = self.resize and round(self.resize * size / self.size)
        return self.model_copy(update={"size": size, "resize": resize})

    @field_validator("resize")
    @classmethod
    def _covers_the_crop(cls, resize: int | None, info: ValidationInfo) -> int | None:
        if resize is not None and resize < info.data.get("size", 0):
            raise ValueError(f"must be at least preprocess.size ({info.data['size']})")
        return resize


class PreprocessParams(Preprocessing):
    jpeg_quality: int | None = Field(95, ge=50, le=100)

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(**self.model_dump(include=set(Preprocessing.model_fields)))
