"""An encoder is as good as a linear head on its frozen features tells the classes apart."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx

from paddleline.classifiers.model.teaching import with_unlabelled, write_labels
from paddleline.compress.quantize.onnx_rewrites import activations
from paddleline.data.cache import Cache
from paddleline.data.pack import Record
from paddleline.data.tensors import Tensors
from paddleline.models.features import head_input
from paddleline.search.candidates.graphs import graph_file, write_graphs
from paddleline.search.candidates.linear_probe import probe_sizes
from paddleline.search.candidates.part import SearchPart
from paddleline.sources.unlabelled import new_samples
from paddleline.tasks.text import TASK
from paddleline.tasks.text.data.params import Preprocessing
from paddleline.tasks.text.data.part import TEXT_FILES, TextClassifierInfo
from paddleline.tasks.text.data.tokenizer import checked_text
from paddleline.tasks.text.model.checkpoints import (
    pretrained_checkpoint,
)
from paddleline.tasks.text.model.encoder_model import EncoderModel
from paddleline.tasks.text.model.params import FitParams, TrainParams
from paddleline.tasks.text.model.part import PART as MODELS
from paddleline.tasks.text.model.part import Objective, TextClassifier
from paddleline.tasks.text.model.start import started
from paddleline.training.speed import samples_per_second

CALIBRATION_TEXTS = 64
BATCH_SIZE = 32
# An epoch of the plan is also one of recovery after pruning, and long texts cost more than typical.
EPOCH_COST = 2.5


class TextSearch(SearchPart):
    figure = "AP of classes"
    model_class: type[EncoderModel] = TextClassifier

    def probe(
        self, network: str, data: Cache, sizes: list[int], count: int, out: Path
    ) -> list[dict[str, Any]]:
        model = started(self.model_class, TrainParams(model=network), data)
        rules = model.info.preprocessing
        write_graphs(model, data.train.sample_inputs(rules, CALIBRATION_TEXTS, 8), out)
        rows = np.random.default_rng(0).permutation(len(data.train))[:count].tolist()
        shortest = rules.at_size(min(sizes))
        points = [self.points(data.train, row, shortest) for row in rows]

        def features(precision: str, size: int) -> np.ndarray:
            graph = onnx.load(graph_file(out, precision))
            name = head_input(graph.graph)
            texts = data.train.evaluation_inputs(rules.at_size(size), 1, rows)
            by_text = zip(activations(graph, [name], texts), points, strict=True)
            return np.concatenate([np.atleast_2d(seen[name][0])[at] for seen, (at, _) in by_text])

        return probe_sizes(sizes, features, [classes for _, classes in points])

    def points(self, split: Any, row: int, rules: Preprocessing) -> tuple[np.ndarray, np.ndarray]:
        """Which rows of a text's features are judged, and their classes."""
        return np.zeros(1, int), split.labels[row, :1]

    def graph(self, network_dir: Path, precision: str, rules: Preprocessing) -> bytes:
        return graph_file(network_dir, precision).read_bytes()

    def training_speed(self, network: str, rules: Preprocessing) -> float:
        params = FitParams(batch_size=BATCH_SIZE, freeze=("encoder.words",))
        return step_rate(network, rules, params, seconds=0) / EPOCH_COST

    def teach(
        self, teacher: str, data: Cache, unlabelled: Path | None, held_out: set[bytes], out: Path
    ) -> dict[str, Any]:
        if not unlabelled:
            return {"samples": len(data.train)}
        params = TrainParams(model=teacher)
        model = started(TextClassifier, params, data)
        known = held_out | data.train.digests()
        records = new_samples(unlabelled, "search.unlabelled", TEXT_FILES, known, _record)
        texts = with_unlabelled(data, records, out)
        features = MODELS.features(model, texts, range(len(texts)), params)
        write_labels(data, features, model.info, out)
        return {"samples": len(texts)}


def _record(text: bytes) -> Record:
    return Record(checked_text(text).encode())


def step_rate(network: str, rules: Preprocessing, params: FitParams, seconds: float) -> float:
    """Texts of the typical length per second, in full training steps."""
    checkpoint = pretrained_checkpoint(network)
    about = {"task": TASK, "classes": list("ab"), "preprocessing": rules}
    model = TextClassifier(
        TextClassifierInfo(architecture=network, options=checkpoint.shape, **about)
    )
    model.set_weights({f"encoder.{key}": own for key, own in checkpoint.weights.items()})
    targets: Tensors = {"labels": np.arange(params.batch_size)[:, None] % 2}
    return samples_per_second(model, Objective(model, params, None), targets, params, seconds)


PART = TextSearch()
