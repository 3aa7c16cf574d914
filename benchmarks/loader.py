"""Images per second of our loader and of torchvision's ImageFolder, in turns on the same cores.

    uv run python benchmarks/loader.py FOLDER PYTHON_WITH_TORCHVISION

FOLDER has train/ and val/ class folders. Both give random resized crops with flips at 224 px.
Ours reads the packed cache, whose one-time cost is printed too. It yields uint8, as our models
normalize their own input, so torchvision is timed both with its usual normalization and without.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from paddleline.config.augment import AugmentParams
from paddleline.config.fit import FitParams
from paddleline.config.prepare import PrepareParams
from paddleline.config.preprocess import PreprocessParams
from paddleline.data.cache import Cache, open_cache
from paddleline.data.loader import TrainingLoader
from paddleline.tasks.registry import TASKS
from paddleline.threads import available_cpus
from stages import prepare, preprocess

SIZE, BATCH, ROUNDS = 224, 64, 5


def pack(folder: Path, scratch: Path) -> Cache:
    manifest, cache = scratch / "manifest.jsonl", scratch / "cache"
    prepare.MEMO = preprocess.MEMO = scratch / "memo"
    prepare.run(PrepareParams(source=folder), scratch / "audit.json", manifest)
    preprocess.run(PreprocessParams(size=SIZE), folder, manifest, cache, scratch / "originals")
    return open_cache(cache)


def our_rate(data: Cache, epoch: int) -> float:
    augment = AugmentParams(crop="random_resized", area=(0.08, 1))
    targets = partial(TASKS[data.info.task].targets, classes=len(data.info.classes))
    params = FitParams(batch_size=BATCH, augment=augment)
    loader = TrainingLoader(data.train, data.info.preprocessing, params, targets, available_cpus())
    started = perf_counter()
    return sum(len(batch[0]) for batch in loader.epoch(epoch)) / (perf_counter() - started)


def their_rates(python: str, folder: Path) -> list[float]:
    script = Path(__file__).parent / "peers" / "torchvision_loader.py"
    command = [python, script, folder / "train", SIZE, BATCH, available_cpus()]
    return [float(word) for word in subprocess.check_output(list(map(str, command))).split()]


def main(folder: Path, python: str) -> None:
    with TemporaryDirectory() as scratch:
        started = perf_counter()
        data = pack(folder, Path(scratch))
        print(f"audit and packing, once: {perf_counter() - started:.1f} s")
        rounds = [(our_rate(data, i), *their_rates(python, folder)) for i in range(ROUNDS)]
    print(f"Paddleline: {median(rates[0] for rates in rounds):,.0f} images/s")
    for column, name in enumerate(("normalized floats", "uint8"), 1):
        rate, ratio = median(r[column] for r in rounds), median(r[0] / r[column] for r in rounds)
        print(f"torchvision, {name}: {rate:,.0f} images/s; ours is {ratio:.1f} times that")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
