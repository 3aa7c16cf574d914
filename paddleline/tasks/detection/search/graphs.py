"""One ONNX file of an anchor-free detector serves for every larger image size."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from paddleline.tasks.detection.model.anchors import cell_centres
from paddleline.tasks.detection.model.families.anchor_free import Light, PicoDet, origins_and_steps
from paddleline.tasks.detection.model.published import PUBLISHED
from paddleline.vision.backbones import any_size
from paddleline.vision.images.params import Shape


def at_shape(file: Path, shape: Shape) -> onnx.ModelProto:
    """No smaller than the file's own, which sets how many cells the decoder takes.

    The cells' places follow from the size too. A mask head then costs what it would at that size,
    but pools from the wrong places.
    """
    model = any_size.pyramid_at_shape(file, shape)
    tensors = any_size.stored_tensors(model.graph)
    family = PicoDet if file.parent.name in PUBLISHED else Light  # the folder is the candidate's
    origins, steps = origins_and_steps(cell_centres(shape, family.strides))
    for tensor in tensors.values():
        if len(tensor.dims) in (2, 3) and tensor.dims[-1] == 4 and tensor.data_type == 1:
            is_steps = numpy_helper.to_array(tensor).min() < 0
            any_size.replace_values(tensor, (steps if is_steps else origins).astype(np.float32))
    any_size.replace_values(tensors["side"], np.array(max(shape), np.float32))
    return model
