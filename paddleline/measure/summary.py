"""Sets the variants side by side."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

from paddleline.config.branches import BASE
from paddleline.config.report import ReportParams
from paddleline.deploy.bundle import open_bundle
from paddleline.measure.verdict import CONFIDENCE, Standing, paired_interval, verdict
from paddleline.models.info import ONNX_FILE


@dataclass(frozen=True)
class Variant:
    bundle: Path
    evaluation: dict[str, Any]
    benchmark: dict[str, Any]


def summarize(variants: dict[str, Variant], goal: ReportParams) -> dict[str, Any]:
    base = variants[BASE]
    metric = base.evaluation["metric"]
    split = "test" if "test" in base.evaluation else "val"
    rows = {name: _row(variant, base, split, metric) for name, variant in variants.items()}
    standings = {
        name: Standing(row[f"val_{metric}"], row["speedup"], row["size_bytes"] / 1e6)
        for name, row in rows.items()
    }
    return {
        "split": split,
        "metric": metric,
        **verdict(standings, rows[BASE]["latency_ms"], goal),
        "variants": rows,
        "threads": base.benchmark["threads"],
        "hardware": base.benchmark["hardware"],
    }


def _row(variant: Variant, base: Variant, split: str, metric: str) -> dict[str, Any]:
    model = open_bundle(variant.bundle).model
    scores, base_scores = variant.evaluation[split], base.evaluation[split]
    low, high = paired_interval(scores["images"], base_scores["images"])
    change = {
        "change": scores[metric] - base_scores[metric],
        "change_low": low,
        "change_high": high,
    }
    return {
        **{key: value for key, value in scores.items() if isinstance(value, float)},
        **({} if variant is base else change),
        f"val_{metric}": variant.evaluation["val"][metric],
        "macs": model.macs,
        "params": model.params,
        "image_size": model.preprocessing.size,
        "size_bytes": (variant.bundle / ONNX_FILE).stat().st_size,
        **{key: variant.benchmark[key] for key in ("latency_ms", "speedup", "runtime", "runtimes")},
        "bundle": variant.bundle.as_posix(),
    }


def as_table(summary: dict[str, Any]) -> Table:
    split, metric = summary["split"], summary["metric"]
    table = Table("variant", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in (f"{split} {metric}", "MACs", "size", "latency", "speed-up"):
        table.add_column(heading, justify="right")
    for name, row in summary["variants"].items():
        table.add_row(
            name + " *" * (name in summary["pareto"]),
            f"{row[metric]:.1%}",
            f"{row['macs'] / 1e6:,.1f} M",
            f"{row['size_bytes'] / 1e6:,.2f} MB",
            f"{row['latency_ms']:.2f} ms",
            f"{row['speedup']:.1f}x",
            style="bold" if name == summary["recommended"] else None,
        )
    return table


def conclusions(summary: dict[str, Any]) -> list[str]:
    lines = ["* On the Pareto front of val accuracy, speed and size."]
    if best := summary["recommended"]:
        row = summary["variants"][best]
        lines.append(f"Recommended: {row['bundle']}")
        if "change" in row:
            change, low, high = (100 * row[f"change{end}"] for end in ("", "_low", "_high"))
            lines.append(
                f"Its {summary['metric']} differs from base's by {change:+.1f} points "
                f"({CONFIDENCE:.0%} interval: {low:+.1f} to {high:+.1f})."
            )
    if nearest := summary["nearest"]:
        lacking = "No compressed variant" if best else "No variant"
        cause = summary["ruled_out"][nearest]
        lines.append(f"{lacking} does better within the goal. Nearest is {nearest}, which {cause}.")
    if summary["split"] == "val":
        lines.append(
            "There is no test split. These figures are from val, which guided the choices."
        )
    return lines
