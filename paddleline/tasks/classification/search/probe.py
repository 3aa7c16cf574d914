"""How well a pretrained network suits the data: the accuracy of a head on its frozen features.

Each image is scored by a head that was solved without it, so val is left for the verdict.
"""

from pathlib import Path
from typing import Any

import numpy as np

from paddleline.classifiers.data import Labels
from paddleline.classifiers.model.linear_probe import solved_head
from paddleline.compress.quantize.onnx_rewrites import activations
from paddleline.data.cache import Cache
from paddleline.models.cost import macs_by_weight
from paddleline.models.features import head_input
from paddleline.models.metric import metric_of
from paddleline.search.candidates.graphs import graph_file, write_graphs
from paddleline.tasks.classification.model.start import pretrained_model
from paddleline.vision.backbones.any_size import at_shape

BATCH_SIZE = 4  # larger ones fall out of the processor's cache
CALIBRATION_IMAGES = 128  # fewer miss the rare large activations, and overstate the harm
LARGE_MACS = 2e9
IMAGES_IF_LARGE = 32  # for its INT8 form, which would otherwise take minutes to judge

IMAGES_PER_CLASS = 8  # with fewer, a head learns too little to tell two networks apart


def probe_network(
    network: str, data: Cache, sizes: list[int], count: int, out: Path
) -> list[dict[str, Any]]:
    """Write its ONNX files into `out`, and return its scores on `count` images."""
    rows = sample_rows(data.train.labels, count)
    labels = data.train.labels[rows]
    middle = sorted(sizes)[len(sizes) // 2]
    model = pretrained_model(network, data.info, middle)
    rules = model.info.preprocessing
    is_large = sum(macs_by_weight(model).values()) > LARGE_MACS
    calibration = IMAGES_IF_LARGE if is_large else CALIBRATION_IMAGES
    write_graphs(model, data.train.sample_inputs(rules, calibration, BATCH_SIZE), out)
    in_int8 = np.arange(len(rows))[:: max(1, len(rows) // IMAGES_IF_LARGE) if is_large else 1]
    metric = metric_of(data.info.task)

    def features(precision: str, size: int, own_rows: list[int]) -> np.ndarray:
        sized = data.info.preprocessing.at_size(size)
        graph = at_shape(graph_file(out, precision), sized.shape)
        name = head_input(graph.graph)
        batches = data.train.evaluation_inputs(sized, BATCH_SIZE, own_rows)
        return np.concatenate([seen[name] for seen in activations(graph, [name], batches)])

    def figures(logits: np.ndarray) -> np.ndarray:
        records = metric.records({"logits": logits}, {"labels": labels}, model.info)
        return np.array([metric.score(records), metric.soft_scores(records).mean()])

    by_size = {}
    for size in sizes:
        exact = features("fp32", size, rows)
        head = solved_head(exact, labels, len(data.info.classes), model.info.is_multi_label)
        by_size[size] = figures(head.held_out)
        if size == middle:  # INT8 is taken to do the same harm at the other sizes
            rounded = features("int8", size, np.take(rows, in_int8).tolist())
            noise = np.resize((rounded - exact[in_int8]) @ head.weight, head.held_out.shape)
            harm = (by_size[size] - figures(head.held_out + noise)).clip(0)
    scores = []
    for size, in_float in by_size.items():
        for precision, (value, soft) in (("fp32", in_float), ("int8", (in_float - harm).clip(0))):
            candidate = {"size": size, "precision": precision, "samples": len(rows)}
            scores.append(candidate | {"metric": value, "score": soft})
    return scores


def sample_rows(labels: Labels, count: int) -> list[int]:
    """The same on every call. Of very many classes it takes some, so that each has enough."""
    random = np.random.default_rng(0)
    classes = labels[:, 0]
    rows = random.permutation(len(labels))
    present = np.unique(classes)
    if len(rows) > count and len(present) > count // IMAGES_PER_CLASS:
        kept = random.permutation(present)[: max(2, count // IMAGES_PER_CLASS)]
        rows = rows[np.isin(classes[rows], kept)]
    return sorted(rows[:count].tolist())
