"""A generator's training speed against PyTorch

Images per second of full steps, in batches of 8: the residual network on crops of 64 px, and
Pix2Pix with its critic on 128 px. Each is the median step of a few seconds, in three turns. PyTorch
runs the same networks eagerly with fused Adam, as a plain script does, and also at its best of
float32 and bf16, with channels first or last. Neither side augments or averages weights.
"""

from collections.abc import Iterator

import numpy as np
from paddle.nn import LayerList

from benchmarks.bench import Row, json_of, peer
from paddleline.generative.params import CHANCES
from paddleline.kernels.accelerate import accelerated, choose_kernels
from paddleline.tasks.image_to_image import TASK
from paddleline.tasks.image_to_image.data.params import Preprocessing
from paddleline.tasks.image_to_image.data.part import TranslatorInfo
from paddleline.tasks.image_to_image.model import pix2pix, residual
from paddleline.tasks.image_to_image.model.params import FitParams
from paddleline.tasks.image_to_image.model.part import Translator
from paddleline.training.speed import samples_per_second

FORMATS = dict.fromkeys(("Paddleline", "PyTorch", "PyTorch's best"), "{:.0f}")
FORMATS |= dict.fromkeys(("Against it", "Against its best"), "{:.2f}x")
LOSES = {"Against its best": lambda ratio: ratio < 1}
CASES = {"residual": (residual, 64), "pix2pix": (pix2pix, 128)}
PARAMS = FitParams(batch_size=8, critic_augment=())
ROUNDS = 3
SECONDS = 3


def our_rate(name: str) -> float:
    family, side = CASES[name]
    rules = Preprocessing(size=side)
    model = Translator(
        TranslatorInfo(architecture=name, task=TASK, classes=[], preprocessing=rules)
    )
    objective = family.Objective(model, PARAMS)
    targets = rules.example_inputs(PARAMS.batch_size)
    targets["chances"] = np.zeros((PARAMS.batch_size, CHANCES), np.float32)
    with accelerated(LayerList(objective.networks())):
        return samples_per_second(model, objective, targets, PARAMS, SECONDS)


def measure() -> Iterator[Row]:
    precisions = {"fp32", choose_kernels("auto")}
    for name in CASES:
        rounds = []
        for _ in range(ROUNDS):
            theirs = json_of(*peer("torch_gan_speed.py", name, *precisions))
            rounds.append([our_rate(name), theirs["plain"], theirs["best"]])
        ours, plain, best = np.mean(rounds, axis=0).tolist()
        row = {"Model": name, "Paddleline": ours, "PyTorch": plain, "PyTorch's best": best}
        yield row | {"Against it": ours / plain, "Against its best": ours / best}
