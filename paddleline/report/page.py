"""Gathers the evidence into one HTML file, which needs no network and runs no script."""

import shlex
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from paddleline.config.branches import BASE, INT8_SUFFIX, BranchParams
from paddleline.config.report import ReportParams
from paddleline.measure.report import charts, errors
from paddleline.measure.report.galleries import Galleries, augmented_samples
from paddleline.measure.report.plots import write_plots
from paddleline.measure.report.results import Results
from paddleline.measure.summary import FAILED_TRAINING, as_risk
from paddleline.stored import read_json
from paddleline.tasks.task import per_class

_LIBRARIES = ("paddle2onnx", "onnxruntime", "paddlepaddle", "paddlepaddle-gpu", "paddleline")


def write_report(
    results: Results,
    summary: dict[str, Any],
    branches: BranchParams,
    goal: ReportParams,
    page: Path,
    plots: Path,
    search: dict[str, Any] | None = None,
) -> None:
    """Its details are of the recommended variant or, failing that, the nearest."""
    subject = summary["recommended"] or summary["nearest"]
    bundle, in_float = results.bundle(subject), subject.removesuffix(INT8_SUFFIX)
    mapped = in_float if in_float in branches.export else BASE
    galleries = Galleries(results, subject, summary["split"], mapped)
    outcomes, names = galleries.outcomes, bundle.model.classes
    classes = per_class(outcomes.truth, outcomes.answers, names)
    confusions, bins = errors.confusions(outcomes), errors.reliability(*outcomes.claims)
    write_plots(plots, summary, classes, confusions, bins)

    compressed = summary["nearest"] if subject == BASE else subject
    compressed = compressed or next((name for name in branches.export if name != BASE), None)
    score = "cosine to the nearest image" if bundle.model.embedding is not None else "score"
    evidence = {
        "summary": summary,
        "goal": goal,
        "subject": subject,
        "failed_training": FAILED_TRAINING,
        "search": search,
        "search_chart": search and charts.candidates(search),
        "bundle": bundle,
        "bundle_path": shlex.quote(summary["variants"][subject]["bundle"]),
        "images": len(outcomes.rows),
        "trade_offs": _trade_offs(summary),
        "curves": {n: charts.curve(n, *xy) for n, xy in results.training_curves().items()},
        "classes": classes,
        "matrix": errors.matrix(confusions, len(names)),
        "pairs": errors.worst_pairs(confusions),
        "calibration": charts.calibration(bins, score),
        "calibration_error": errors.calibration_error(bins),
        "mistakes": galleries.mistakes(),
        "wrong": int(outcomes.wrong.sum()),
        "doubted": galleries.doubted_labels(),
        "compressed": compressed,
        "changes": compressed and galleries.changes(compressed),
        "pruning": results.accounts(list(branches.prune), "pruning"),
        "int8": results.accounts([n + INT8_SUFFIX for n in branches.quantize], "quantization"),
        "scaling": {name: results.scaling(name) for name in branches.scaling},
        "audit": read_json(results.prepared / "audit.json"),
        "problems": read_json(results.prepared / "pictures.json"),
        "samples": augmented_samples(results),
        "versions": _versions(),
    }
    page.write_text(_render(evidence), encoding="utf-8", errors="backslashreplace")


def _trade_offs(summary: dict[str, Any]) -> dict[str, str]:
    rows = summary["variants"]
    costs = {
        "latency (ms)": {name: row["latency_ms"] for name, row in rows.items()},
        "size (MB)": {name: row["size_bytes"] / 1e6 for name, row in rows.items()},
    }
    return {unit: charts.trade_off(summary, values, unit) for unit, values in costs.items()}


def _versions() -> dict[str, str]:
    return {name: found.version for name in _LIBRARIES for found in distributions(name=name)}


def _render(evidence: dict[str, Any]) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "percent": "{:.1%}".format,
        "points": lambda change: f"{100 * change:+.1f}",
        "whole": "{:,.0f}".format,
        "times": "{:.1f}\N{MULTIPLICATION SIGN}".format,
        "ms": "{:,.2f}".format,
        "mega": _millions,
        "risk": as_risk,
    }
    return templates.get_template("page.html").render(evidence)


def _millions(value: float, digits: int = 2) -> str:
    return f"{value / 1e6:,.{digits}f}"
