"""The search against uniform pruning

MobileNetV1, trained for five epochs on cifar10 at 32 px, at half its MACs after one epoch of
recovery. So short a training leaves `base` far from what the network can reach. Top-1 on test.
"""

from collections import defaultdict
from collections.abc import Iterator

from benchmarks.bench import SEED_FORMATS, SEEDS, Row, by_seed, dataset, workspace

FORMATS = SEED_FORMATS
SETTINGS = {
    "preprocess.size": 32,
    "train.model": "MobileNetV1",
    "train.epochs": 5,
    "train.batch_size": 128,
    "prune.images": 1024,
    "prune.trials": 30,
    "prune.epochs": 1,
    "prune.lr": 1e-3,
}


def measure() -> Iterator[Row]:
    work = workspace("cifar", dataset("cifar10"), "default", SETTINGS)
    scores = defaultdict(list)
    for seed in SEEDS:
        scores["base"].append(work.set({"train.seed": seed}).score("base"))
        for search in ("uniform", "anneal"):
            scores[search].append(work.set({"prune.search": search}).score("pruned"))
    for name, values in scores.items():
        yield {"Model": name, **by_seed(values)}
