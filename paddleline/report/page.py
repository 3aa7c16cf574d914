"""Gathers a run's evidence into one HTML file."""

import shlex
from collections import Counter
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from paddleline.config.branches import BASE, INT8_SUFFIX, BranchParams
from paddleline.config.stored import read_json
from paddleline.deploy.part import inference_part
from paddleline.models.metric import metric_of
from paddleline.report import charts
from paddleline.report.part import Subject, report_part
from paddleline.report.reasons import introduction, seeming_better
from paddleline.report.rendering import write_page
from paddleline.report.results import Results
from paddleline.report.summary import (
    FAILED_TRAINING,
    fast_in_words,
    latency_in_words,
    source_of_figures,
    unit_of,
    what_is_timed,
)
from paddleline.search.goal import ReportParams
from paddleline.spreadsheet import write_csv

_LIBRARIES = ("paddle2onnx", "onnxruntime", "paddlepaddle", "paddlepaddle-gpu", "paddleline")

_COSTS = ("latency_ms", "size_bytes", "macs")


def write_report(
    results: Results,
    summary: dict[str, Any],
    branches: BranchParams,
    goal: ReportParams,
    page: Path,
    plots: Path,
    listed_mistakes: Counter[str],
    search: dict[str, Any] | None = None,
) -> None:
    """`listed_mistakes` counts the rows of mistakes.csv by split."""
    subject = _subject(summary, branches)
    bundle = results.bundle(subject.variant)
    task = bundle.model.task
    part = report_part(task)
    write_variants(plots, summary)
    rules = {name: results.bundle(name).model.preprocessing for name in branches.export}
    quantized = [name + INT8_SUFFIX for name in branches.quantize]
    needed = filter(branches.needs, branches.prune)
    pruned = [name for name in needed if (results.models / name / "pruning.json").exists()]
    students = [name for name in branches.prune if name not in pruned]
    trained = subject.variant.removesuffix(INT8_SUFFIX)
    evidence = {
        "summary": summary,
        "goal": goal,
        "subject": subject.variant,
        "split": subject.split,
        "compressed": subject.compressed,
        "metric": metric_of(task).title,
        "unit": metric_of(task).unit,
        "noun": summary["noun"],
        "sizes": {name: own.size_in_words() for name, own in rules.items()},
        "samples": results.variant(subject.variant).evaluation[subject.split]["samples"],
        "command": inference_part(task).command,
        "example_file": inference_part(task).example_file,
        "task_sections": part.sections,
        "failed_training": FAILED_TRAINING.format(noun=summary["noun"]),
        "timed": what_is_timed(summary),
        "latency_in_words": latency_in_words(summary["variants"][subject.variant], summary),
        "fast_in_words": fast_in_words(summary),
        "source_of_figures": source_of_figures(summary),
        "search": search,
        "search_chart": search and charts.candidates(search),
        "bundle": bundle,
        "bundle_path": shlex.quote(summary["variants"][subject.variant]["bundle"]),
        "suspects": results.suspects(),
        "trade_offs": _trade_offs(summary),
        "trained": trained,
        "curves": {
            title: charts.curve(title, unit_of(summary), by_epoch)
            for title, by_epoch in results.curves(trained, summary["metric"]).items()
        },
        "introductions": {n: introduction(n, pruned, students) for n in summary["variants"]},
        "seeming_better": seeming_better(summary, unit_of(summary)),
        "listed_mistakes": listed_mistakes,
        "pruning": results.accounts(pruned, "pruning"),
        "int8": results.accounts(list(filter(branches.needs, quantized)), "quantization"),
        "scaling": {name: results.scaling(name) for name in branches.scaling},
        "audit": results.audit,
        "problems": read_json(results.prepared / "pictures.json"),
        "versions": _versions(),
    }
    scored = results.scored(subject.variant, subject.split)
    evidence |= part.findings(scored, results.bundles / subject.in_float, plots)
    write_page("page.html", evidence | part.evidence(results, subject), part.templates, page)


def _subject(summary: dict[str, Any], branches: BranchParams) -> Subject:
    variant = summary["recommended"] or summary["nearest"]
    in_float = variant.removesuffix(INT8_SUFFIX)
    compressed = summary["nearest"] if variant == BASE else variant
    compressed = compressed or next((name for name in branches.export if name != BASE), None)
    exported = in_float if in_float in branches.export else BASE
    return Subject(variant, exported, compressed, summary["split"])


def _trade_offs(summary: dict[str, Any]) -> dict[str, str]:
    rows = summary["variants"]
    costs = {
        "latency (ms)": {name: row["latency_ms"] for name, row in rows.items()},
        "size (MB)": {name: row["size_bytes"] / 1e6 for name, row in rows.items()},
    }
    return {
        title: charts.trade_off(summary, values, title, unit_of(summary))
        for title, values in costs.items()
    }


def _versions() -> dict[str, str]:
    return {name: found.version for name in _LIBRARIES for found in distributions(name=name)}


def write_variants(folder: Path, summary: dict[str, Any]) -> None:
    rows = (
        (name, row[summary["metric"]], *(row[cost] for cost in _COSTS))
        for name, row in summary["variants"].items()
    )
    write_csv(folder / "variants.csv", ("variant", "accuracy", *_COSTS), rows)
