"""Fills in an HTML page, which needs no network and runs no script."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from paddleline.report import words
from paddleline.report.summary import as_risk


def write_page(
    template: str, values: dict[str, Any], task_templates: Path | None, out: Path
) -> None:
    folders = [task_templates, Path(__file__).with_name("templates")]
    templates = Environment(
        loader=FileSystemLoader(list(filter(None, folders))),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "percent": "{:.1%}".format,
        "points": words.points,
        "whole": "{:,.0f}".format,
        "speed": words.speed,
        "shrinkage": words.shrinkage,
        "ms": _milliseconds,
        "mega": _millions,
        "risk": as_risk,
    }
    text = templates.get_template(template).render(values)
    out.write_text(text, encoding="utf-8", errors="backslashreplace")


def _milliseconds(value: float) -> str:
    return f"{value:,.2f}" if value >= 1 else f"{value:#.3g}"


def _millions(value: float, digits: int = 2) -> str:
    return f"{value / 1e6:,.{digits}f}"
