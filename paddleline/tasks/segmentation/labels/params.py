"""The `prepare` section, for masks of classes."""

from typing import Annotated

from pydantic import BeforeValidator

from paddleline.image_labels.params import MaskParams
from paddleline.labels.reading import NONE, Name

_Ignored = Annotated[Name, BeforeValidator(lambda own: NONE if own in (None, []) else own)]


class PrepareParams(MaskParams):
    ignore: _Ignored = "auto"
    """Values, colours or classes that are no labels, as in `[11, 255]` or `"#e0e0c0"`."""
