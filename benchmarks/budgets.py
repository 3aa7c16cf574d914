"""A peer's latency as the budget

Each script's model is timed, and that time is given to the workspace above as
`report.max_latency_ms`. The recommended model is then timed in turns with the script's. The last
row's peer is `base` of the `finetune` recipe, a ResNet18, and the budget is a tenth of its latency.
Each row is one run of each side, so a difference of a point may be chance.
"""

import shutil
from collections.abc import Iterator

import numpy as np

from benchmarks.against_scripts import DATA, SCRIPTS, scripted, searched, shipped
from benchmarks.bench import RUNS, SEEDS, Row, dataset, timed, workspace
from paddleline.config.stored import read_json, write_json
from paddleline.measure.latency import speedup
from paddleline.workspace.budget import budget_settings

FORMATS = {
    "The peer": "{:.1%}",
    "Ours": "{:.1%}",
    "Points above it": "{:+.1f}",
    "Share of the budget": "{:.0%}",
}
LOSES = {"Points above it": lambda gain: gain < 1, "Share of the budget": lambda share: share > 1}
SEED = SEEDS[0]


def finetuned(data: str) -> Row:
    record, model = (RUNS / f"{data}-finetune.{end}" for end in ("json", "onnx"))
    if not record.exists():
        work = workspace(f"finetune-{data}", dataset(data), "finetune", DATA[data])
        top1 = work.score("base")
        shutil.copy(work.folder / "results/export/base/model.onnx", model)
        write_json(record, {"top1": top1})
    return read_json(record) | {"file": model}


def within(data: str, peer: Row, share: float = 1) -> Row:
    """The budget is this share of the peer's latency."""
    budget = round(share * float(np.median(timed([peer["file"]]))), 2)
    results = searched(data, SEED, peer["file"].stem, budget_settings(max_latency_ms=budget))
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
            yield {"Data": data, "Budget": name, **within(data, scripted(data, weights, SEED))}
        yield {
            "Data": data,
            "Budget": "a tenth of `finetune`",
            **within(data, finetuned(data), 0.1),
        }
