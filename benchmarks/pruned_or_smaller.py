"""Pruning against a smaller network

The search does not prune. This is a run on flowers as in "From a photo to the answer", with one
more variant: base, pruned to half its MACs with the settings of the recipe `finetune`. The others
are the finalists that the search chose. Scores are on the test split, and from one seed. The
networks are timed in turns, in ONNX Runtime on one thread. Pruning may also shrink the image. Here
that saved most of the MACs, so the table does not show what removing channels gains.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.answers import ours
from benchmarks.bench import SCRATCH, Row, Workspace, timed
from paddleline.deploy.bundle import open_bundle
from paddleline.measure.latency import speedup
from paddleline.tasks.classification.recipes import RECIPES

FORMATS = {"Top-1": "{:.1%}", "MACs, M": "{:.0f}", "ms": "{:.2f}"}
VARIANTS = ["base", "rival", "rival-int8", "fast", "fast-int8", "pruned", "pruned-int8"]


def measure() -> Iterator[Row]:
    pruning = {key: own for key, own in RECIPES["finetune"].items() if key.startswith("prune.")}
    branches = {
        "branches.prune": {"pruned": "prune"},
        "branches.quantize": ["rival", "fast", "pruned"],
        "branches.export": VARIANTS,
    }
    work = Workspace(SCRATCH / ours("flowers").name).set({"train.seed": 0} | pruning | branches)
    scores = list(map(work.score, VARIANTS))
    bundles = [work.folder / "results/export" / variant for variant in VARIANTS]
    times = timed([bundle / "model.onnx" for bundle in bundles])
    for variant, score, bundle, own in zip(VARIANTS, scores, bundles, times, strict=True):
        model = open_bundle(bundle).model
        yield {
            "Variant": variant,
            "Network": f"{model.architecture}, {model.preprocessing.size_in_words()}",
            "Top-1": score,
            "MACs, M": model.macs / 1e6,
            "ms": float(np.median(times[0])) / speedup(times[0], own),
        }
