"""How well a pretrained network suits the data: the accuracy of a head on its frozen features.

Each image is scored by a head that was solved without it, so val is left for the verdict.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx

from paddleline.compress.int8 import Quantizer
from paddleline.compress.onnx_rewrites import activations
from paddleline.data.cache import Cache
from paddleline.errors import UserError
from paddleline.models.export import export_model
from paddleline.search.graphs import at_size, graph_file, head_input
from paddleline.search.scoring import sample_rows, solved_head
from paddleline.tasks.registry import TASKS
from paddleline.training.start import pretrained_model

BATCH_SIZE = 4  # larger ones fall out of the processor's cache
CALIBRATION_IMAGES = 128  # fewer miss the rare large activations, and overstate the harm


def probe_network(
    network: str, data: Cache, sizes: list[int], count: int, out: Path
) -> dict[str, Any]:
    """Write its ONNX files into `out`, and return its scores on `count` images."""
    if len(data.train) < 2:
        raise UserError("The search needs training images. See prepare.splits.")
    task, rows = TASKS[data.info.task], sample_rows(data.train.labels, count)
    labels = data.train.labels[rows]
    middle = sorted(sizes)[len(sizes) // 2]
    model = pretrained_model(network, data.info, middle)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        exported = export_model(model, Path(scratch))
        images = data.train.sample_views(model.info.preprocessing, CALIBRATION_IMAGES, BATCH_SIZE)
        int8 = Quantizer(exported, images, Path(scratch)).quantize("minmax")
        onnx.save(int8, graph_file(out, "int8"))
        onnx.save(onnx.load(exported), graph_file(out, "fp32"))

    def features(precision: str, size: int) -> np.ndarray:
        graph = at_size(graph_file(out, precision), size)
        name, rules = head_input(graph), data.info.preprocessing.at_size(size)
        batches = data.train.evaluation_batches(rules, BATCH_SIZE, rows)
        return np.concatenate([seen[name] for seen in activations(graph, [name], batches)])

    def figures(logits: np.ndarray) -> np.ndarray:
        soft_scores = task.soft_scores(logits, labels, model.info)
        return np.array([task.measure(logits, labels), soft_scores.mean()])

    by_size = {}
    for size in sizes:
        exact = features("fp32", size)
        head = solved_head(exact, labels, data.info)
        by_size[size] = figures(head.held_out)
        if size == middle:  # INT8 is taken to do the same harm at the other sizes
            noise = (features("int8", size) - exact) @ head.weight
            harm = (by_size[size] - figures(head.held_out + noise)).clip(0)
    scores = [
        {"size": size, "precision": precision, "metric": metric, "score": score}
        for size, in_float in by_size.items()
        for precision, (metric, score) in (("fp32", in_float), ("int8", (in_float - harm).clip(0)))
    ]
    return {"metric": task.metric, "images": len(rows), "scores": scores}
