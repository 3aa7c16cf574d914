"""A candidate is as good as a linear head on its frames' and differences' frozen features."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from paddleline.compress.quantize.onnx_rewrites import activations
from paddleline.data.cache import Cache
from paddleline.models.features import head_input
from paddleline.search.candidates.graphs import graph_file, write_graphs
from paddleline.search.candidates.linear_probe import FOLDS, probe_sizes
from paddleline.search.candidates.part import SearchPart
from paddleline.tasks.video import TASK
from paddleline.tasks.video.data.params import Preprocessing
from paddleline.tasks.video.data.part import CacheInfo
from paddleline.tasks.video.model.params import TrainParams
from paddleline.tasks.video.model.part import Objective, starting_model
from paddleline.training.speed import samples_per_second

CALIBRATION_CLIPS = 64
RATE_BATCH = 4
ERRORS_AFTER_DOUBLING = 0.85  # the frames; measured from 4 to 8, on footage that training lacked


class VideoSearch(SearchPart):
    figure = "AP of classes"

    def probe(
        self, network: str, data: Cache, sizes: list[int], count: int, out: Path
    ) -> list[dict[str, Any]]:
        # A network for one frame takes any number, so one export serves every size.
        model = starting_model(TrainParams(model=f"tsn-{network}"), data.info.at_size(1))
        write_graphs(
            model, data.train.sample_inputs(model.info.preprocessing, CALIBRATION_CLIPS, 8), out
        )
        rows = sorted(np.random.default_rng(0).permutation(len(data.train))[:count].tolist())

        def features(precision: str, size: int) -> np.ndarray:
            rules = data.info.preprocessing.at_size(size)
            graph = onnx.load_from_string(self.graph(out, precision, rules))
            name = head_input(graph.graph)
            clips = data.train.evaluation_inputs(rules, 1, rows)
            inputs = ({"frames": with_differences(clip["frames"], rules)} for clip in clips)
            return np.stack([seen[name].mean(0) for seen in activations(graph, [name], inputs)])

        classes = data.train.labels[rows, :1]
        probed = probe_sizes(sizes, features, list(classes), _stretches(classes[:, 0]))
        return [row | {"score": _once_tuned(row["metric"], row["size"])} for row in probed]

    def graph(self, network_dir: Path, precision: str, rules: Preprocessing) -> bytes:
        model = onnx.load(graph_file(network_dir, precision))
        model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = rules.frames
        del model.graph.value_info[:]
        return bytes(model.SerializeToString())

    def training_speed(self, network: str, rules: Preprocessing) -> float:
        return _frames_per_second(network, rules.at_size(4)) / rules.frames


def _once_tuned(frozen_score: float, frames: int) -> float:
    """Fine-tuning gains more from further frames than a head on frozen features does."""
    return float(1 - (1 - frozen_score) * ERRORS_AFTER_DOUBLING ** np.log2(frames))


def _stretches(classes: np.ndarray) -> np.ndarray:
    """Folds of neighbouring clips. Often cut from one video, they give each other away."""
    folds = np.empty(len(classes), int)
    for id_ in np.unique(classes):
        count = np.count_nonzero(classes == id_)
        folds[classes == id_] = FOLDS * np.arange(count) // count
    return folds


def with_differences(clips: np.ndarray, rules: Preprocessing) -> np.ndarray:
    """As pixels, which the network for one frame normalizes to what TSM would compute."""
    result = clips.astype(np.float32)
    result[:, 1::2] += 255 * np.array(rules.mean) - result[:, :-1:2]
    return result.round().clip(0, 255).astype(np.uint8)


@cache
def _frames_per_second(network: str, rules: Preprocessing) -> float:
    params = TrainParams(model=network, pretrained=False, batch_size=RATE_BATCH, freeze=("front",))
    model = starting_model(params, CacheInfo(task=TASK, classes=list("ab"), preprocessing=rules))
    targets = {"labels": np.zeros((RATE_BATCH, 1), int)}
    return rules.frames * samples_per_second(model, Objective(model, params, None), targets, params)


PART = VideoSearch()
