"""The candidates are the light detector's backbones and the PP-PicoDets, each at several sizes."""

import math
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.data.cache import Cache
from paddleline.search.candidates.graphs import graph_file
from paddleline.search.candidates.part import SearchPart
from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.data.objects import Objects, padded
from paddleline.tasks.detection.data.params import Preprocessing
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.tasks.detection.model.detector import Detector
from paddleline.tasks.detection.model.objective import Objective
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.tasks.detection.model.part import PART as DETECTORS
from paddleline.tasks.detection.model.part import DetectorPart
from paddleline.tasks.detection.search.probe import at_shape, probe_network
from paddleline.training.speed import samples_per_second
from paddleline.vision.images.boxes import around

CLASSES = 5
OBJECTS = 8  # in each image

RATE_SIZE = 256  # of the images on which training is timed


def training_speed(params: TrainParams, rules: Preprocessing, seconds: float) -> float:
    classes = list(map(str, range(CLASSES)))
    info = DetectorInfo(architecture=params.model, task=TASK, classes=classes, preprocessing=rules)
    model = Detector(info)
    count = params.batch_size
    random = np.random.default_rng(0)
    points = random.uniform(0.2, 0.8, (count, OBJECTS, 2)) * rules.shape[::-1]
    extents = random.uniform(0.05, 0.3, (count, OBJECTS, 2)) * rules.shape[::-1]
    ids = random.integers(CLASSES, size=(count, OBJECTS))
    objects = map(Objects, around(points, extents), ids, np.zeros_like(ids))
    targets = padded(list(objects))
    return samples_per_second(model, Objective(model, params), targets, params, seconds)


class DetectorSearch(SearchPart):
    figure = "AP of centres"

    def __init__(self, models: DetectorPart = DETECTORS) -> None:
        self._models = models

    def probe(
        self, network: str, data: Cache, sizes: list[int], count: int, out: Path
    ) -> list[dict[str, Any]]:
        smallest = replace(data, info=data.info.at_size(min(sizes)))
        model = self._models.untrained(TrainParams(model=network), smallest)
        return probe_network(model, data, sizes, count, out)

    def graph(self, network_dir: Path, precision: str, rules: Preprocessing) -> bytes:
        return bytes(at_shape(graph_file(network_dir, precision), rules.shape).SerializeToString())

    def training_speed(self, network: str, rules: Preprocessing) -> float:
        return _pixels_per_second(network) / math.prod(rules.shape)


@cache
def _pixels_per_second(network: str) -> float:
    params = TrainParams(model=network, batch_size=8, freeze=("front",))
    return RATE_SIZE**2 * training_speed(params, Preprocessing(size=RATE_SIZE), seconds=0)


PART = DetectorSearch()
