"""A detector's answer, with each object's `mask` in COCO's RLE."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.deploy.part import Answer
from paddleline.tasks.detection.data.objects import detections
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.tasks.detection.inference.part import BoxInference
from paddleline.tasks.detection.inference.saving import Writer
from paddleline.tasks.instances.data.stencils import patches
from paddleline.vision.drawing import with_patches
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.params import Shape
from paddleline.vision.images.patches import Patch, from_rle, to_rle


def outline_of(patch: Patch) -> np.ndarray:
    """Along its pixels' edges. Further pieces and holes are joined on by a line of no width."""
    # OpenCV runs through the outermost pixels' centres. Those of half pixels round to the edges.
    doubled = patch.inside.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = [_without_repeats((contour[:, 0] + 1) // 2) for contour in contours]
    outline, *others = sorted(rings, key=len, reverse=True)
    for ring in others:
        here = np.abs(outline - ring.mean(0)).sum(1).argmin()
        there = np.abs(ring - outline[here]).sum(1).argmin()
        detour = [ring[there:], ring[: there + 1]]
        outline = np.concatenate([outline[: here + 1], *detour, outline[here:]])
    return np.add(outline, (patch.left, patch.top))


def _without_repeats(ring: np.ndarray) -> np.ndarray:
    kept: np.ndarray = ring[(ring != np.roll(ring, 1, axis=0)).any(1)]
    return kept


class MaskWriter(Writer):
    def yolo_points(self, found: Answer) -> np.ndarray:
        patch = from_rle(found["mask"])
        return outline_of(patch) if patch.area else super().yolo_points(found)

    def coco_shape(self, found: Answer) -> dict[str, Any]:
        rle = found["mask"]
        return super().coco_shape(found) | {"area": from_rle(rle).area, "segmentation": rle}


class InstanceInference(BoxInference):
    writer_class = MaskWriter
    refused_formats = ("with_resize", "ncnn", "paddle_lite")  # its network ranks the boxes to mask
    studio_control = "PolygonLabels"

    def drawn(self, pixels: Pixels, answer: Answer, info: DetectorInfo) -> Pixels:
        tinted = with_patches(pixels, [from_rle(own["mask"]) for own in answer["boxes"]])
        return super().drawn(tinted, answer, info)

    def studio_shape(self, found: Answer, sides: np.ndarray) -> dict[str, Any]:
        patch = from_rle(found["mask"])
        x0, y0, x1, y1 = found["box"]
        outline = outline_of(patch) if patch.area else [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
        return {"points": (100 * np.divide(outline, sides)).tolist()}

    def target_of(self, objects: list[Any], found: list[Answer], shape: Shape) -> dict[str, Any]:
        """A stored mask is placed by its box, so that is the mask's own."""
        kept, masks = [], []
        for (id_, _, kind), own in zip(objects, found, strict=True):
            patch = from_rle(own["mask"])
            if patch.area:
                kept.append((id_, patch.box, kind))
                masks.append(own["mask"]["counts"])
        return {"shape": shape, "objects": kept, "masks": masks}

    def objects(
        self,
        outputs: Tensors,
        shape: Shape,
        corner: Sequence[int],
        whole: Shape,
        info: DetectorInfo,
    ) -> list[Answer]:
        found = detections(outputs, shape, info.preprocessing, info.min_scores())
        masks = [
            to_rle(Patch(top + corner[1], left + corner[0], inside), whole)
            for top, left, inside in patches(outputs, found, shape, info.preprocessing)
        ]
        boxes = super().objects(outputs, shape, corner, whole, info)
        return [own | {"mask": mask} for own, mask in zip(boxes, masks, strict=True)]


PART = InstanceInference()
