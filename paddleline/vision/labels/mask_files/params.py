"""The `prepare` section of a task that reads masks or outlines."""

from typing import Literal

from paddleline.labels.params import BasePrepareParams
from paddleline.labels.reading import ClassNames
from paddleline.vision.labels.objects.params import PrepareParams
from paddleline.vision.labels.params import TableParams

MASKS = "masks"  # the layout in which they are image files


class MaskParams(TableParams, BasePrepareParams):
    classes: ClassNames
    """All class names, in the order of the model's ids. Empty takes the data's."""
    layout: Literal[
        "auto", "masks", "coco", "yolo", "label_studio", "cvat", "labelme", "jingling"
    ] = "auto"
    """`masks` for image files, or the format of the outlines."""
    unlisted: Literal["auto", "background", "unlabelled"] = "auto"
    """What an image without a mask is."""

    def for_objects(self) -> PrepareParams:
        """For the readers of labelling tools' files. The classes are settled later."""
        own = {key: getattr(self, key) for key in MaskParams.model_fields}
        return PrepareParams(**own | {"classes": [], "layout": self.layout.replace(MASKS, "auto")})
