"""A candidate is as good as a linear head on its frozen features tells the pixels' classes."""

import math
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from paddleline.compress.quantize.onnx_rewrites import activations
from paddleline.data.cache import Cache
from paddleline.models.cost import macs_by_weight
from paddleline.search.candidates.graphs import graph_file, write_graphs
from paddleline.search.candidates.linear_probe import middle_of, probe_sizes
from paddleline.search.candidates.part import SearchPart
from paddleline.tasks.segmentation import TASK
from paddleline.tasks.segmentation.data.augment import judged_points
from paddleline.tasks.segmentation.data.params import AugmentParams, Preprocessing
from paddleline.tasks.segmentation.data.part import CacheInfo
from paddleline.tasks.segmentation.data.split import MaskSplit
from paddleline.tasks.segmentation.model.objective import Objective
from paddleline.tasks.segmentation.model.params import TrainParams
from paddleline.tasks.segmentation.model.segmenter import starting_model
from paddleline.training.speed import samples_per_second
from paddleline.vision.backbones.any_size import features_at, pyramid_at_shape, pyramid_inputs

CALIBRATION_IMAGES = 16
RATE_SIZE = 256  # of the crops on which training is timed
RATE_BATCH = 8


class SegmenterSearch(SearchPart):
    figure = "AP of pixels"

    def probe(
        self, network: str, data: Cache, sizes: list[int], count: int, out: Path
    ) -> list[dict[str, Any]]:
        split: MaskSplit = data.train
        labelled = np.unique(split.regions["row"])
        rows = sorted(np.random.default_rng(0).permutation(labelled)[:count].tolist())
        all_rules = {size: data.info.preprocessing.at_size(size) for size in sizes}
        spots = [_spots(split, row, list(all_rules.values())) for row in rows]
        model = starting_model(TrainParams(model=network), data.info.at_size(middle_of(sizes)))
        calibration = split.sample_inputs(model.info.preprocessing, CALIBRATION_IMAGES, 2)
        write_graphs(model, calibration, out)
        layers = list(macs_by_weight(model))

        def features(precision: str, size: int) -> np.ndarray:
            rules = all_rules[size]
            graph = pyramid_at_shape(graph_file(out, precision), rules.shape)
            images = split.evaluation_inputs(rules, 1, rows)
            by_image = activations(graph, pyramid_inputs(graph, layers), images)
            parts = []
            for maps, row, (places, _) in zip(by_image, rows, spots, strict=True):
                in_tile = _in_tile(places, split, row, rules)
                parts.append(features_at(maps, in_tile[:, ::-1], rules.shape[0]))
            return np.concatenate(parts)

        return probe_sizes(sizes, features, [classes for _, classes in spots])

    def graph(self, network_dir: Path, precision: str, rules: Preprocessing) -> bytes:
        model = pyramid_at_shape(graph_file(network_dir, precision), rules.shape)
        return bytes(model.SerializeToString())

    def training_speed(self, network: str, rules: Preprocessing) -> float:
        pixels = math.prod(rules.shape) * AugmentParams().crop ** 2
        return _pixels_per_second(network, rules.cell) / pixels


def _spots(
    split: MaskSplit, row: int, all_rules: list[Preprocessing]
) -> tuple[np.ndarray, np.ndarray]:
    """As many of each class, and their classes. The image's tile has them at every size."""
    regions = split.regions[split.regions["row"] == row]
    places = regions["spots"].reshape(-1, 2)
    is_seen = np.ones(len(places), bool)
    for rules in all_rules:
        in_tile = _in_tile(places, split, row, rules)
        is_seen &= ((in_tile >= 0) & (in_tile <= rules.shape)).all(1)
    return places[is_seen], regions["class"].repeat(regions["spots"].shape[1])[is_seen]


def _in_tile(places: np.ndarray, split: MaskSplit, row: int, rules: Preprocessing) -> np.ndarray:
    shape = split.mask(row).shape
    corner = [own.start for own in split.tile(row, rules).seen]
    return np.subtract((places + 0.5) * rules.scaled(shape) / shape, corner)


@cache
def _pixels_per_second(network: str, cell: Literal[2, 4, 8]) -> float:
    params = TrainParams(model=network, pretrained=False, batch_size=RATE_BATCH, freeze=("front",))
    rules = Preprocessing(size=RATE_SIZE, cell=cell)
    model = starting_model(params, CacheInfo(task=TASK, classes=list("abcd"), preprocessing=rules))
    mask = rules.example_inputs(RATE_BATCH)["images"][..., 0] % 4
    targets = judged_points(mask, np.random.default_rng(0))
    objective = Objective(model, params, np.ones(4))
    return RATE_SIZE**2 * samples_per_second(model, objective, targets, params)


PART = SegmenterSearch()
