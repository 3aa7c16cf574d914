"""The families of detectors. It needs no Paddle."""

from functools import partial

from paddleline.vision.backbones.dense_names import architecture_among

DEFAULT_FAMILY = "light"
FAMILIES = (DEFAULT_FAMILY, "picodet", "retinanet", "yolov3", "ssd", "faster_rcnn", "cascade_rcnn")

architecture = partial(architecture_among, FAMILIES)
