"""The search among pretrained image networks."""

import math
from functools import cache
from pathlib import Path
from typing import Any

from paddleline.data.cache import Cache
from paddleline.search.candidates.graphs import graph_file
from paddleline.search.candidates.part import SearchPart
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.tasks.classification.model.training_speed import training_speed
from paddleline.tasks.classification.search.probe import probe_network
from paddleline.tasks.classification.search.teacher import write_hints
from paddleline.vision.backbones.any_size import at_shape
from paddleline.vision.backbones.catalog import CATALOG
from paddleline.vision.images.params import Preprocessing

RATE_SIZE = 96  # of the images on which training is timed


class BackboneSearch(SearchPart):
    def takes_any_size(self, network: str) -> bool:
        return CATALOG[network].family != "vit"

    def probe(
        self, network: str, data: Cache, sizes: list[int], count: int, out: Path
    ) -> list[dict[str, Any]]:
        return probe_network(network, data, sizes, count, out)

    def graph(self, network_dir: Path, precision: str, rules: Preprocessing) -> bytes:
        return bytes(at_shape(graph_file(network_dir, precision), rules.shape).SerializeToString())

    def training_speed(self, network: str, rules: Preprocessing) -> float:
        return _pixels_per_second(network) / math.prod(rules.shape)

    def teach(
        self, teacher: str, data: Cache, unlabelled: Path | None, held_out: set[bytes], out: Path
    ) -> dict[str, Any]:
        return write_hints(teacher, data, unlabelled, held_out, out)


@cache
def _pixels_per_second(network: str) -> float:
    params = TrainParams(model=network, batch_size=32)
    return RATE_SIZE**2 * training_speed(params, Preprocessing(size=RATE_SIZE), seconds=0)


PART = BackboneSearch()
