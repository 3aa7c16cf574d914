"""Averages fine-tuned weights with those that they began as (WiSE-FT; Wortsman et al., 2022).

With few images of each class, fine-tuning forgets some of what pretraining knew. Far from
ImageNet there is little to forget, so val decides how far to go back.
"""

import numpy as np

from paddleline.classes.data.targets import multi_hot
from paddleline.classes.model.ridge import best_scale
from paddleline.console import headline
from paddleline.kernels.accelerate import accelerated
from paddleline.kernels.params import Kernels
from paddleline.models.metric import Records, metric_of
from paddleline.models.model import Weights
from paddleline.tasks.classification.data.split import PackedSplit
from paddleline.tasks.classification.model.classifier import Classifier

SHARES = (0, 0.2, 0.4, 0.6)  # of the way back
VAL_IMAGES = 2000
BATCH_SIZE = 32


def rewind(model: Classifier, start: Weights, val: PackedSplit, kernels: Kernels) -> None:
    """Keep the share with the best mean soft score, which is steadier than accuracy."""
    tuned = model.weights()
    way_back = {key: start[key] - own for key, own in tuned.items() if own.dtype.kind == "f"}
    metric = metric_of(model.info.task)

    def go_back(share: float) -> None:
        model.set_weights({key: tuned[key] + share * change for key, change in way_back.items()})

    records = {}
    with accelerated(model, kernels):
        for share in SHARES:
            go_back(share)
            records[share] = _calibrated_records(model, val)
    best = max(SHARES, key=lambda share: metric.soft_scores(records[share]).mean())
    go_back(best)
    if best:
        score = metric.score(records[best])
        headline(f"rewound {best:.0%} of the way to its start, val {metric.name} {score:.1%}")


def _calibrated_records(model: Classifier, val: PackedSplit) -> Records:
    """Or the soft scores would favour whichever weights give the largest logits."""
    rows = np.random.default_rng(0).permutation(len(val))[:VAL_IMAGES].tolist()
    batches = val.evaluation_batches(model.info.preprocessing, BATCH_SIZE, rows)
    logits = np.concatenate([model.infer(batch) for batch in batches])
    _, scale = best_scale(logits, multi_hot(val.labels[rows], len(model.info.classes)))
    outputs = {"logits": scale * logits}
    return metric_of(model.info.task).records(outputs, val.targets(rows), model.info)
