"""The loader against torchvision

Random resized crops with flips at 224 px on flowers, on the same cores: medians of five epochs, in
turns. Ours reads the packed cache. It yields uint8, as our models normalize their own input, so
ImageFolder is timed both with its usual normalization and without.
"""

import subprocess
from collections.abc import Iterator
from statistics import median
from time import perf_counter

from benchmarks.bench import Row, dataset, peer, workspace
from paddleline.data.cache import Cache, open_cache
from paddleline.data.loader import Loader
from paddleline.data.tensors import sample_count
from paddleline.tasks.classification.model.params import FitParams
from paddleline.threads import available_cpus
from paddleline.vision.images.augment_params import AugmentParams

FORMATS = {"Images/s": "{:,.0f}", "Ours against it": "{:.1f}x"}
SIZE = 224
BATCH = 64
ROUNDS = 5


def our_rate(data: Cache, epoch: int) -> float:
    augment = AugmentParams(crop="random_resized", area=(0.08, 1))
    params = FitParams(batch_size=BATCH, augment=augment)
    loader = Loader(data.train, data.info.preprocessing, params, available_cpus())
    started = perf_counter()
    return sum(sample_count(batch.inputs) for batch in loader.epoch(epoch)) / (
        perf_counter() - started
    )


def their_rates() -> list[float]:
    arguments = dataset("flowers") / "train", SIZE, BATCH, available_cpus()
    printed = subprocess.check_output(peer("torchvision_loader.py", *arguments))
    return [float(word) for word in printed.split()]


def measure() -> Iterator[Row]:
    work = workspace("loader", dataset("flowers"), "default", {"preprocess.size": SIZE})
    work.run("preprocess")
    data = open_cache(work.folder / "results/preprocess/cache")
    rounds = [(our_rate(data, epoch), *their_rates()) for epoch in range(ROUNDS)]
    yield {"Loader": "Paddleline", "Images/s": median(rates[0] for rates in rounds)}
    for column, name in enumerate(("normalized floats", "uint8"), 1):
        yield {
            "Loader": f"ImageFolder, {name}",
            "Images/s": median(rates[column] for rates in rounds),
            "Ours against it": median(rates[0] / rates[column] for rates in rounds),
        }
