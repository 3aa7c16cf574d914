"""How well a backbone and a size suit the data, without training.

A linear head on frozen features must tell each class's centres from the places beside them, and
from the rest of the image. Small objects blur into their surroundings at a size that is too small.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import numpy_helper

from paddleline.compress.quantize.onnx_rewrites import activations
from paddleline.data.cache import Cache
from paddleline.models.cost import macs_by_weight
from paddleline.search.candidates.graphs import graph_file, write_graphs
from paddleline.search.candidates.linear_probe import probe_sizes
from paddleline.tasks.detection.data.split import BoxSplit
from paddleline.tasks.detection.model.anchors import cell_centres
from paddleline.tasks.detection.model.detector import Detector
from paddleline.tasks.detection.model.families.anchor_free import Light, PicoDet, origins_and_steps
from paddleline.tasks.detection.model.published import PUBLISHED
from paddleline.vision.backbones import any_size
from paddleline.vision.backbones.any_size import features_at, pyramid_inputs
from paddleline.vision.images.boxes import around, centres, contain, sides
from paddleline.vision.images.params import Shape
from paddleline.vision.images.resize import placement

CALIBRATION_IMAGES = 16
OBJECTS_PER_IMAGE = 12  # at most, the rarest first
BACKGROUND_POINTS = 32


class Points(NamedTuple):
    """Of one image, in pixels of its original."""

    places: np.ndarray
    classes: np.ndarray  # -1 where no object has its centre


def probe_network(
    model: Detector, data: Cache, sizes: list[int], count: int, out: Path
) -> list[dict[str, Any]]:
    """Write its ONNX files into `out`, and return its scores on `count` images."""
    split: BoxSplit = data.train
    random = np.random.default_rng(0)
    rows = sorted(random.permutation(np.flatnonzero(split.counts))[:count].tolist())
    points = [_points(split, row, random) for row in rows]
    write_graphs(model, split.sample_inputs(model.info.preprocessing, CALIBRATION_IMAGES, 2), out)
    layers = list(macs_by_weight(model))

    def features(precision: str, size: int) -> np.ndarray:
        rules = data.info.preprocessing.at_size(size)
        graph = at_shape(graph_file(out, precision), rules.shape)
        images = split.evaluation_inputs(rules, 1, rows)
        by_image = activations(graph, pyramid_inputs(graph, layers), images)
        parts = []
        for maps, row, own in zip(by_image, rows, points, strict=True):
            in_view = placement(tuple(split.shapes[row]), rules).to_view(own.places)
            parts.append(features_at(maps, in_view, rules.shape[0]))
        return np.concatenate(parts)

    return probe_sizes(sizes, features, [own.classes for own in points])


def _points(split: BoxSplit, row: int, random: np.random.Generator) -> Points:
    objects = split.objects(row)
    plain = objects.where(objects.is_plain)
    frequency = np.bincount(split.all_objects.classes)[plain.classes]
    order = np.lexsort((random.random(len(frequency)), frequency))
    boxes, classes, _ = plain.where(order[:OBJECTS_PER_IMAGE])
    angles = random.uniform(0, 2 * np.pi, (2, len(boxes)))
    beside = centres(boxes) + 0.6 * sides(boxes) * np.stack(
        [np.cos(angles), np.sin(angles)], axis=2
    )
    anywhere = random.random((BACKGROUND_POINTS, 2)) * split.shapes[row][::-1]
    others = np.concatenate([*beside, anywhere])
    others = others[
        ~contain(around(centres(objects.boxes), sides(objects.boxes) / 2), others).any(0)
    ]
    return Points(np.concatenate([centres(boxes), others]), np.append(classes, [-1] * len(others)))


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
