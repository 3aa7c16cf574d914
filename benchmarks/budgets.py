"""A peer's latency as the budget

Each script's model is timed, and that time is given to the workspace above as
`report.max_latency_ms`. The recommended model is then timed in turns with the script's. The last
row's peer is `base` of the `finetune` recipe, a ResNet18, and the budget is a tenth of its latency.
With one seed, a difference of a point may be chance. This machine's speed drifts by a third, and
some runs left much of their budget unused. The mark for a loss is a gain of under one point,
though a tenth of `finetune` need only equal it.
"""

import shutil
from collections.abc import Iterator

import numpy as np

from benchmarks.against_scripts import DATA, SCRIPTS, averaged, scripted, searched, seeds, shipped
from benchmarks.bench import RUNS, Row, dataset, timed, workspace
from paddleline.config.stored import read_json, write_json
from paddleline.measure.latency import speedup
from paddleline.workspace.recipes import budget_settings

FORMATS = {
    "Seeds": "{}",
    "The peer": "{:.1%}",
    "Ours": "{:.1%}",
    "Points above it": "{:+.1f}",
    "Share of the budget": "{:.0%}",
}
LOSES = {"Points above it": lambda gain: gain < 1, "Share of the budget": lambda share: share > 1}
ONE_RUNTIME: Row = {"benchmark.runtimes": []}  # the others take time, and do not sway the verdict


def finetuned(data: str, seed: int) -> Row:
    record, model = (RUNS / f"{data}-finetune-{seed}.{end}" for end in ("json", "onnx"))
    if not record.exists():
        settings = DATA[data] | {"train.seed": seed}
        work = workspace(f"finetune-{data}", dataset(data), "finetune", settings)
        top1 = work.score("base")
        shutil.copy(work.folder / "results/export/base/model.onnx", model)
        write_json(record, {"top1": top1})
    return read_json(record) | {"file": model}


def within(data: str, seed: int, peer: Row, share: float = 1) -> Row:
    """The budget is this share of the peer's latency."""
    budget = round(share * float(np.median(timed([peer["file"]]))), 2)
    settings = budget_settings(max_latency_ms=budget) | ONE_RUNTIME
    results = searched(data, seed, peer["file"].stem, settings)
    summary = read_json(results / "report/summary.json")
    ours = shipped(results, summary["recommended"] or summary["nearest"])
    return {
        "Network": ours["is"],
        "The peer": peer["top1"],
        "Ours": ours["top1"],
        "Points above it": 100 * (ours["top1"] - peer["top1"]),
        "Share of the budget": 1 / share / speedup(*timed([peer["file"], ours["file"]])),
    }


def measure() -> Iterator[Row]:
    for data in DATA:
        for name, weights in SCRIPTS.items():
            runs = [within(data, seed, scripted(data, weights, seed)) for seed in seeds()]
            yield {"Data": data, "Budget": name, **averaged(runs)}
        runs = [within(data, seed, finetuned(data, seed), 0.1) for seed in seeds()]
        yield {"Data": data, "Budget": "a tenth of `finetune`", **averaged(runs)}
