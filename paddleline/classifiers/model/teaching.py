"""A teacher with frozen features labels the samples that have no label."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.classifiers.data import NO_LABEL, ClassInfo, Labels, labels_file, padded_labels
from paddleline.classifiers.model.linear_probe import linear_head, solved_head
from paddleline.console import headline
from paddleline.data.cache import Cache, data_part
from paddleline.data.pack import Record
from paddleline.data.tensors import Floats
from paddleline.models.metric import metric_of

HEAD_SAMPLES = 10_000  # on which the teacher's linear probe is fitted


def with_unlabelled(data: Cache, unlabelled: Mapping[bytes, Record], out: Path) -> Any:
    """Write and open a split of train's samples and these, which `write_labels` completes."""
    stem = out / "train"
    data.train.extended(unlabelled, stem)
    np.save(labels_file(stem), padded_labels([*data.train.labels, *[()] * len(unlabelled)]))
    return data_part(data.info.task).open_cached(stem, data.info)


def write_labels(data: Cache, features: Floats, info: ClassInfo, out: Path) -> None:
    """`features` are of that split. No fold's labels may reach the samples that it trains on."""
    labelled = np.random.default_rng(0).permutation(len(data.train))[:HEAD_SAMPLES]
    rows_by_fold: dict[int | None, np.ndarray] = {None: labelled}
    if data.folds is not None:
        folds = data.folds[labelled]
        rows_by_fold |= {fold: labelled[folds != fold] for fold in range(folds.max() + 1)}
    for fold, rows in rows_by_fold.items():
        head = linear_head(features[rows], data.train.labels[rows], info)
        given = _as_labels(head(features[len(data.train) :]), info.is_multi_label)
        np.save(labels_file(out / "train", fold), padded_labels([*data.train.labels, *given]))


def frozen_score(data: Cache, features: Floats, info: ClassInfo) -> float:
    """Measured as the candidates' scores are, to tell whether the teacher is the better."""
    rows = np.random.default_rng(0).permutation(len(data.train))[:HEAD_SAMPLES]
    labels = data.train.labels[rows]
    head = solved_head(features[rows], labels, len(info.classes), info.is_multi_label)
    metric = metric_of(info.task)
    score = metric.score(metric.records({"logits": head.held_out}, {"labels": labels}, info))
    headline(f"{info.architecture} reaches {score:.1%} {metric.name} while frozen")
    return score


def _as_labels(logits: Floats, is_multi_label: bool) -> Labels:
    if not is_multi_label:
        return logits.argmax(1, keepdims=True).astype(np.int32)
    applies = logits > 0
    ids = np.argsort(~applies, axis=1, kind="stable")[:, : max(1, applies.sum(1).max())]
    return np.where(np.take_along_axis(applies, ids, axis=1), ids, NO_LABEL).astype(np.int32)
