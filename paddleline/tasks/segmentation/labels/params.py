"""The `prepare` section, for masks of classes."""

from typing import Annotated

from pydantic import BeforeValidator

from paddleline.vision.labels.mask_files.params import MaskParams
from paddleline.vision.labels.params import NONE, Name

_Ignored = Annotated[Name, BeforeValidator(lambda own: NONE if own in (None, []) else own)]


class PrepareParams(MaskParams):
    ignore: _Ignored = "auto"
