"""A script's latency as the budget

Each script's model is timed, and that time is given to the workspace above as
`report.max_latency_ms`. The recommended model is then timed in turns with the script's. Each
is one run, so a difference of a point may be chance.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.against_scripts import (
    SCRIPTS,
    scripted,
    searched,
    shipped,
    timed,
)
from benchmarks.bench import SEEDS, Row
from paddleline.config.stored import read_json
from paddleline.measure.latency import speedup
from paddleline.workspace.budget import budget_settings

FORMATS = {
    "The script": "{:.1%}",
    "Ours": "{:.1%}",
    "Points above it": "{:+.1f}",
    "Share of the budget": "{:.0%}",
}
LOSES = {"Points above it": lambda gain: gain < 1, "Share of the budget": lambda share: share > 1}


def one_seed(data: str, weights: str, seed: int) -> Row:
    script = scripted(data, weights, seed)
    budget = round(float(np.median(timed([script["file"]]))), 2)
    results = searched(data, seed, weights, budget_settings(max_latency_ms=budget))
    summary = read_json(results / "report/summary.json")
    ours = shipped(results, summary["recommended"] or summary["nearest"])
    return {
        "Network": ours["is"],
        "The script": script["top1"],
        "Ours": ours["top1"],
        "Points above it": 100 * (ours["top1"] - script["top1"]),
        "Share of the budget": 1 / speedup(*timed([script["file"], ours["file"]])),
    }


def measure() -> Iterator[Row]:
    for name, weights in SCRIPTS.items():
        yield {"Data": "flowers", "Budget of": name, **one_seed("flowers", weights, SEEDS[0])}
