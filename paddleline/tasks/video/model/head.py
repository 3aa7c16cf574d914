"""A start for a new head, in closed form, that holds in other light and at another zoom."""

from random import Random

import numpy as np
import paddle

from paddleline.classifiers.model.linear_probe import solved_head
from paddleline.console import progress
from paddleline.kernels.accelerate import accelerated
from paddleline.models.model import Model
from paddleline.tasks.video.data.part import ClipSplit
from paddleline.tasks.video.model.params import TrainParams
from paddleline.training.devices import upload

# It is not chosen by leaving rows out: a clip's other view, and its neighbours in the same video,
# would give it away, and the weakest ridge would win.
RIDGE = 2


def solve_head(model: Model, clips: ClipSplit, params: TrainParams) -> None:
    """Each clip is seen twice: as prediction would see it, and augmented."""
    info, rules, random = model.info, model.info.preprocessing, Random(params.seed)
    rows = random.sample(range(len(clips)), min(params.solve_head, len(clips)))
    features = []
    model.eval()
    with (
        accelerated(model, params.kernels),
        paddle.no_grad(),
        progress("reading features", len(rows)) as advance,
    ):
        for row in rows:
            augmented = clips.training_example(row, rules, params, random).inputs
            views = np.stack([clips.example(row, rules)["frames"], augmented["frames"]])
            features.append(model.network.features(*model.normalized(upload(views))).numpy())
            advance()
    labels = clips.labels[rows].repeat(2, axis=0)
    head = solved_head(
        np.concatenate(features), labels, len(info.classes), info.is_multi_label, np.array([RIDGE])
    )
    model.set_weights(head.weights_of("logits"))
