"""Runs from `init` to the report. Each takes many minutes, so it is kept."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bench import RUNS, Row, dataset, processor_minutes, timed, workspace
from paddleline.config.stored import read_json, write_json
from paddleline.deploy.bundle import open_bundle
from paddleline.measure.latency import speedup

COSTS = {"ms": "{:.1f}", "MB": "{:.1f}", "Processor minutes": "{:.0f}", "Speed": "{:.1f}x"}
RECIPES = {"sst2": "finetune", "wnut17": "finetune"}  # which are compared for accuracy alone


def whole_run(data: str) -> Path:
    """A folder with its manifest, bundles and report, and its time."""
    return _kept_run(data, dataset(data), RECIPES.get(data, "auto"), {})


def default_run(name: str, data: Path, settings: Row | None = None) -> Path:
    """As `whole_run`, but timed from a file and in the fastest runtime, as a user's is."""
    usual = {"report.latency_of": "file", "export.runtime": "auto"}
    return _kept_run(name, data, "auto", usual | (settings or {}))


def recommended(run: Path) -> Path:
    """Base stands in where the report recommends nothing."""
    return run / "export" / str(read_json(run / "report/summary.json")["recommended"] or "base")


def _kept_run(name: str, data: Path, recipe: str, settings: Row) -> Path:
    kept = RUNS / f"whole-{name}"
    if not kept.exists():
        started = processor_minutes()
        work = workspace(f"whole-{name}", data, recipe, settings)
        work.run(engine="snakemake")
        for stage in ("prepare", "export", "evaluate", "report"):
            shutil.copytree(work.folder / "results" / stage, kept / stage)
        write_json(kept / "time.json", {"Processor minutes": processor_minutes() - started})
    return kept


def variants(data: str, figures: dict[str, str]) -> Iterator[Row]:
    """`figures` are keys of the summary, by heading. Each row has its ONNX `file` too."""
    results = whole_run(data)
    summary = read_json(results / "report/summary.json")
    for name, row in summary["variants"].items():
        is_recommended = name == summary["recommended"]
        size = open_bundle(results / "export" / name).model.preprocessing.size_in_words()
        yield {
            "Data": data,
            "Model": f"ours, {name}{' (recommended)' * is_recommended}",
            "Network": f"{row['network']}, {size}",
            **{heading: row[key] for heading, key in figures.items() if key in row},
            **(read_json(results / "time.json") if is_recommended else {}),
            "file": results / "export" / name / "model.onnx",
        }


def against_last(rows: list[Row], tokens: int = 0) -> Iterator[Row]:
    """Each row's `file` gives way to its size, its latency and its speed against the last."""
    files = [row.pop("file") for row in rows]
    times = timed(files, tokens)
    for row, file, own in zip(rows, files, times, strict=True):
        gain = speedup(times[-1], own)
        size = file.stat().st_size / 1e6
        yield row | {"ms": np.median(times[-1]) / gain, "MB": size, "Speed": gain}
