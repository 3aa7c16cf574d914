"""The `prepare` section, for images to images."""

from typing import Literal

from paddleline.image_labels.params import ClassParams
from paddleline.labels.reading import Name

PAIRS = "pairs"
SIDE_BY_SIDE = "side_by_side"


class PrepareParams(ClassParams):
    layout: Literal["auto", "pairs", "side_by_side", "folders", "names", "table"] = "auto"  # type: ignore[assignment]
    """Pairs in two folders or in one file; or where the domains or attributes are."""
    input: Name | None = None
    """Of pairs: the folder of the inputs, or their half, `left` or `right`."""
