"""Averages fine-tuned weights with those that they began as (WiSE-FT; Wortsman et al., 2022).

With few samples of each class, fine-tuning forgets some of what pretraining knew. Far from
ImageNet there is little to forget, so val decides how far to go back.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from paddleline.classifiers.data import ClassInfo, LabelledSplit, Labels, multi_hot
from paddleline.classifiers.model.linear_probe import best_scale
from paddleline.console import headline
from paddleline.kernels.accelerate import accelerated
from paddleline.kernels.params import Kernels
from paddleline.models.metric import Records, metric_of
from paddleline.models.model import Model, Weights

VAL_SAMPLES = 2000
BATCH_SIZE = 32


def rewind(
    model: Model,
    start: Weights,
    val: LabelledSplit,
    kernels: Kernels,
    shares: Sequence[float],
    caution: float = 0,
) -> None:
    """Go back by whichever of the `shares` of the way does best on val."""
    tuned = model.weights()
    rules = model.info.preprocessing
    rows = np.random.default_rng(0).permutation(len(val))[:VAL_SAMPLES].tolist()
    logits = {}
    with accelerated(model, kernels):
        for share in shares:
            model.set_weights(between(tuned, start, share))
            batches = val.evaluation_inputs(rules, rules.affordable(BATCH_SIZE), rows)
            logits[share] = np.concatenate([model.infer(batch) for batch in batches])
    chosen = best_share(logits, val.labels[rows], model.info, caution)
    model.set_weights(between(tuned, start, chosen))


def between(tuned: Weights, start: Weights, share: float) -> Weights:
    floats = (key for key, own in tuned.items() if own.dtype.kind == "f")
    return {key: tuned[key] + share * (start[key] - tuned[key]) for key in floats}


def best_share(
    logits: Mapping[float, np.ndarray], labels: Labels, info: ClassInfo, caution: float = 0
) -> float:
    """The one with the best mean soft score, which is steadier than accuracy.

    `caution` is the score that the whole way is worth, where val flatters a memory of train.
    """
    metric = metric_of(info.task)
    records = {share: _calibrated_records(own, labels, info) for share, own in logits.items()}
    chosen = max(records, key=lambda own: metric.soft_scores(records[own]).mean() + caution * own)
    if chosen and len(records) > 1:
        score = metric.score(metric.settled(records[chosen], detailed=False))
        headline(f"rewound {chosen:.0%} of the way to its start, val {metric.name} {score:.1%}")
    return chosen


def _calibrated_records(logits: np.ndarray, labels: Labels, info: ClassInfo) -> Records:
    """Or the soft scores would favour whichever weights give the largest logits."""
    scale = 1 if info.is_multi_label else best_scale(logits, multi_hot(labels, logits.shape[1]))[1]
    return metric_of(info.task).records({"logits": scale * logits}, {"labels": labels}, info)
