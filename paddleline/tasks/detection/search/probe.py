"""How well a backbone and a size suit the data, without training.

A linear head on frozen features must tell each class's centres from the places beside them, and
from the rest of the image. Small objects blur into their surroundings at a size that is too small.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates

from paddleline.compress.quantize.onnx_rewrites import activations
from paddleline.data.cache import Cache
from paddleline.models.cost import macs_by_weight
from paddleline.search.candidates.graphs import graph_file, write_graphs
from paddleline.tasks.detection.data.params import Preprocessing
from paddleline.tasks.detection.data.split import BoxSplit
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.tasks.detection.model.start import starting_model
from paddleline.tasks.detection.search.graphs import at_shape, backbone_maps
from paddleline.vision.images.boxes import around, centres, contain, sides
from paddleline.vision.images.resize import placement

CALIBRATION_IMAGES = 16
OBJECTS_PER_IMAGE = 12  # at most, the rarest first
BACKGROUND_POINTS = 32
FOLDS = 4
RIDGE = 0.1  # of the number of points, for features of variance 1


class Points(NamedTuple):
    """Of one image, in pixels of its original."""

    places: np.ndarray
    classes: np.ndarray  # -1 where no object has its centre


def probe_network(
    network: str, data: Cache, sizes: list[int], count: int, out: Path
) -> list[dict[str, Any]]:
    """Write its ONNX files into `out`, and return its scores on `count` images."""
    split: BoxSplit = data.train
    random = np.random.default_rng(0)
    rows = sorted(random.permutation(np.flatnonzero(split.counts))[:count].tolist())
    points = [_points(split, row, random) for row in rows]
    classes = np.concatenate([own.classes for own in points])
    folds = np.arange(len(rows)).repeat([len(own.classes) for own in points]) % FOLDS
    middle = sorted(sizes)[len(sizes) // 2]
    model = starting_model(TrainParams(model=network), data.info.at_size(middle))
    write_graphs(model, split.sample_inputs(model.info.preprocessing, CALIBRATION_IMAGES, 2), out)
    layers = list(macs_by_weight(model))

    def features(precision: str, size: int) -> np.ndarray:
        rules = data.info.preprocessing.at_size(size)
        graph = at_shape(graph_file(out, precision), rules.shape)
        images = split.evaluation_inputs(rules, 1, rows)
        seen = zip(
            activations(graph, backbone_maps(graph, layers), images), rows, points, strict=True
        )
        return np.concatenate([_sampled(maps, own, split, row, rules) for maps, row, own in seen])

    by_size = {}
    for size in sizes:
        exact = features("fp32", size)
        tried = [exact, features("int8", size)] if size == middle else [exact]
        scores = [_mean_precision(own, classes) for own in _held_out(tried, classes, folds)]
        by_size[size] = scores[0]
        if size == middle:  # INT8 is taken to do the same harm at the other sizes
            harm = max(scores[0] - scores[1], 0)
    return [
        {"size": size, "precision": precision, "samples": len(rows), "metric": own, "score": own}
        for size, score in by_size.items()
        for precision, own in (("fp32", score), ("int8", max(score - harm, 0)))
    ]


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


def _sampled(
    maps: dict[str, np.ndarray], points: Points, split: BoxSplit, row: int, rules: Preprocessing
) -> np.ndarray:
    in_view = placement(tuple(split.shapes[row]), rules).to_view(points.places)
    parts = []
    for (own,) in maps.values():
        x, y = (in_view * own.shape[1] / rules.shape[0] - 0.5).T
        places = np.broadcast_arrays(np.arange(len(own)), y[:, None], x[:, None])
        parts.append(map_coordinates(own, places, order=1, mode="nearest"))
    return np.concatenate(parts, axis=1)


def _held_out(tried: list[np.ndarray], classes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Solve on the first features. Each point is then scored by the head that lacked its image."""
    mean, spread = tried[0].mean(0), tried[0].std(0) + 1e-3 * tried[0].std()
    scaled = [(own - mean) / spread for own in tried]
    targets = (classes[:, None] == np.unique(classes[classes >= 0])).astype(np.float32)
    x, y = scaled[0], targets - targets.mean(0)
    moment = x.T @ x + RIDGE * len(x) * np.eye(x.shape[1], dtype=np.float32)
    cross_moment = x.T @ y
    scores = np.zeros((len(tried), *y.shape))
    for fold in range(FOLDS):
        own = folds == fold
        weight = np.linalg.solve(moment - x[own].T @ x[own], cross_moment - x[own].T @ y[own])
        scores[:, own] = [features[own] @ weight for features in scaled]
    return scores


def _mean_precision(scores: np.ndarray, classes: np.ndarray) -> float:
    precisions = []
    for id_, own in zip(np.unique(classes[classes >= 0]), scores.T, strict=True):
        ranks = np.flatnonzero(classes[np.argsort(-own)] == id_) + 1
        precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    return float(np.mean(precisions))
