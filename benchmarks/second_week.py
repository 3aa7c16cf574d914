"""Training again with more labels

The workspace for ten flowers of each class, above, gets two more of each with `paddleline add`, and
runs `paddleline retrain`. The cold run is a new workspace on the same twelve. Minutes are the
processor's, on one core.
"""

from collections.abc import Iterator

from benchmarks.against_scripts import seeds
from benchmarks.bench import SCRATCH, Row, processor_minutes, seconds_of
from benchmarks.draws import Draw, link, over_draws, result
from benchmarks.few_labels import ours, top1, within_budget

FORMATS = {"Draws": "{}", "Top-1": "{:.1%}", "Minutes": "{:.1f}"}
BEFORE, AFTER = 10, 12


def retrained(draw: Draw, name: str = "") -> Row:
    earlier = Draw(draw.data, BEFORE, draw.seed)
    result(within_budget if name else ours, earlier)
    work = SCRATCH / (earlier.name + name)
    more = [file for file in draw.files["train"] if file not in earlier.files["train"]]
    started = processor_minutes()
    seconds_of("paddleline", "add", link(more, draw.folder / "more"), cwd=work)
    seconds_of("paddleline", "retrain", cwd=work)
    minutes = processor_minutes() - started
    return {"Top-1": top1(work / "results/recommended", draw), "Minutes": minutes}


def retrained_within_budget(draw: Draw) -> Row:
    return retrained(draw, "-budget")


RUNS = {"none": (ours, retrained), "the script's time": (within_budget, retrained_within_budget)}


def measure() -> Iterator[Row]:
    draws = [Draw("flowers", AFTER, seed) for seed in seeds()]
    for budget, runners in RUNS.items():
        for run, runner in zip(("cold", "retrain"), runners, strict=True):
            row = over_draws(runner, draws)
            yield {"Budget": budget, "Run": run} | {key: row[key] for key in FORMATS}
