"""Sets the variants side by side, and recommends one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

from paddleline.config.branches import BASE
from paddleline.deploy.bundle import open_bundle
from paddleline.models.info import ONNX_FILE
from paddleline.tasks.task import within_drop


@dataclass(frozen=True)
class Variant:
    bundle: Path
    evaluation: dict[str, Any]
    benchmark: dict[str, Any]


def summarize(variants: dict[str, Variant], max_drop: float) -> dict[str, Any]:
    """The recommended variant is the fastest that stays within `max_drop` of base on val."""
    base = variants[BASE]
    metric = base.evaluation["metric"]
    split = "test" if "test" in base.evaluation else "val"
    rows = {name: _row(variant, split, metric) for name, variant in variants.items()}
    on_val = {name: variant.evaluation["val"][metric] for name, variant in variants.items()}
    accurate = [name for name in variants if within_drop(on_val[BASE] - on_val[name], max_drop)]
    return {
        "split": split,
        "metric": metric,
        "recommended": max(accurate, key=lambda name: rows[name]["speedup"]),
        "variants": rows,
        "threads": base.benchmark["threads"],
        "hardware": base.benchmark["hardware"],
    }


def _row(variant: Variant, split: str, metric: str) -> dict[str, Any]:
    model = open_bundle(variant.bundle).model
    return {
        **{key: value for key, value in variant.evaluation[split].items() if key != "classes"},
        f"val_{metric}": variant.evaluation["val"][metric],
        "macs": model.macs,
        "params": model.params,
        "size_bytes": (variant.bundle / ONNX_FILE).stat().st_size,
        **{key: variant.benchmark[key] for key in ("latency_ms", "speedup", "runtime")},
        "bundle": variant.bundle.as_posix(),
    }


def as_table(summary: dict[str, Any]) -> Table:
    split, metric, best = summary["split"], summary["metric"], summary["recommended"]
    caption = f"Recommended: {summary['variants'][best]['bundle']}"
    if split == "val":
        caption += "\nThere is no test split. These figures are from val, which guided the choices."
    table = Table("variant", box=box.SIMPLE_HEAD, caption=caption, caption_justify="left")
    for heading in (f"{split} {metric}", "MACs", "size", "latency", "speed-up"):
        table.add_column(heading, justify="right")
    for name, row in summary["variants"].items():
        table.add_row(
            name,
            f"{row[metric]:.1%}",
            f"{row['macs'] / 1e6:,.1f} M",
            f"{row['size_bytes'] / 1e6:,.2f} MB",
            f"{row['latency_ms']:.2f} ms",
            f"{row['speedup']:.1f}x",
            style="bold" if name == best else None,
        )
    return table
