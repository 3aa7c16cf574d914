"""Boxes, masks and clips within a budget

One run each of `init --max-latency-ms` and `snakemake --cores 8`, held to one core by `taskset`
while the other was busy. The looser budget is near the time that the task's model on
MobileNetV3-large takes in ONNX Runtime, and the tighter one about two fifths of that. The
recommended bundle is timed again an hour or more later by `paddleline benchmark`, from val's files
to the answer. Scores are on the test split, and from one seed.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import RUNS, Row, dataset, json_of, workspace
from paddleline.config.stored import read_json
from paddleline.data.cache import timed_files
from paddleline.deploy.bundle import open_bundle
from paddleline.workspace.recipes import budget_settings

FORMATS = {"Score": "{:.1%}", "Budget, ms": "{:g}", "ms": "{:.1f}", "Share of the budget": "{:.0%}"}
LOSES = {"Share of the budget": lambda share: share > 1}
BUDGETS_MS = {
    "bccd": (7.2, 2.9),
    "camvid": (25, 9.3),
    "pennfudan": (12, 5.2),
    "hockey": (18.5, 11.2),
}
_SUFFIXES = {"hockey": "mp4", "banking77": "txt", "wnut17": "txt"}
_SPARED: Row = {"benchmark.runtimes": [], "review.network": None}  # they do not sway the verdict


def shipped_by(name: str, data: str | Path, settings: Row, recipe: str = "auto") -> Path:
    """A kept folder with a run's `summary.json`, its `bundle`, and some of val's `samples`."""
    kept = RUNS / name
    if not kept.exists():
        settings = {"report.latency_of": "file", "export.runtime": "auto"} | _SPARED | settings
        work = workspace(name, dataset(data) if isinstance(data, str) else data, recipe, settings)
        work.run(engine="snakemake")
        results, summary = work.folder / "results", work.read("report/summary.json")
        variant = summary["recommended"] or summary["nearest"]
        shutil.copytree(results / "export" / variant, kept / "bundle")
        shutil.copy(results / "report/summary.json", kept)
        (kept / "samples").mkdir()
        task = open_bundle(kept / "bundle").model.task
        for number, file in enumerate(timed_files(results / "preprocess/originals", task)):
            (kept / f"samples/{number}.{_SUFFIXES.get(str(data), 'jpg')}").write_bytes(file)
    return kept


def within_budget(data: str, ms: float | None = None) -> Path:
    """By default, the looser one."""
    ms = ms or BUDGETS_MS[data][0]
    return shipped_by(f"budget-{data}-{ms}", data, budget_settings(max_latency_ms=ms))


def described(kept: Path) -> Row:
    summary = read_json(kept / "summary.json")
    bundle = open_bundle(kept / "bundle")
    model = bundle.model
    size = model.preprocessing.size_in_words()
    row = summary["variants"][summary["recommended"] or summary["nearest"]]
    return {
        "Network": f"{model.architecture}, {size}, {model.precision}, in {bundle.runtime}",
        "Metric": summary["metric"],
        "Score": row[summary["metric"]],
    }


def measure() -> Iterator[Row]:
    for data, budget in ((data, ms) for data, own in BUDGETS_MS.items() for ms in own):
        kept = within_budget(data, budget)
        options = "--samples", kept / "samples", "--runtime=onnxruntime", "--json"
        (timed,) = json_of("paddleline", "benchmark", kept / "bundle", *options)["bundles"]
        ms = timed["latency_ms"]
        costs = {"Budget, ms": budget, "ms": ms, "Share of the budget": ms / budget}
        yield {"Data": data, **described(kept), **costs}
