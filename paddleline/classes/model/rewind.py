"""Averages fine-tuned weights with those that they began as (WiSE-FT; Wortsman et al., 2022).

With few samples of each class, fine-tuning forgets some of what pretraining knew. Far from
ImageNet there is little to forget, so val decides how far to go back.
"""

from collections.abc import Sequence

import numpy as np

from paddleline.classes.data.part import LabelledSplit
from paddleline.classes.data.targets import multi_hot
from paddleline.classes.model.ridge import best_scale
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
    """Keep the share of the way back with the best mean soft score: it is steadier than accuracy.

    `caution` is the score that the whole way is worth, where val flatters a memory of train.
    """
    tuned = model.weights()
    way_back = {key: start[key] - own for key, own in tuned.items() if own.dtype.kind == "f"}
    metric = metric_of(model.info.task)

    def go_back(share: float) -> None:
        model.set_weights({key: tuned[key] + share * change for key, change in way_back.items()})

    records = {}
    with accelerated(model, kernels):
        for share in shares:
            go_back(share)
            records[share] = _calibrated_records(model, val)
    chosen = max(shares, key=lambda own: metric.soft_scores(records[own]).mean() + caution * own)
    go_back(chosen)
    if chosen:
        score = metric.score(records[chosen])
        headline(f"rewound {chosen:.0%} of the way to its start, val {metric.name} {score:.1%}")


def _calibrated_records(model: Model, val: LabelledSplit) -> Records:
    """Or the soft scores would favour whichever weights give the largest logits."""
    rules = model.info.preprocessing
    rows = np.random.default_rng(0).permutation(len(val))[:VAL_SAMPLES].tolist()
    batches = val.evaluation_inputs(rules, rules.affordable(BATCH_SIZE), rows)
    logits = np.concatenate([model.infer(batch) for batch in batches])
    _, scale = best_scale(logits, multi_hot(val.labels[rows], logits.shape[1]))
    outputs = {"logits": scale * logits}
    return metric_of(model.info.task).records(outputs, val.targets(rows), model.info)
