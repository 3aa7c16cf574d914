"""The end of a run: the recommended bundle at its fixed path, and the verdict as text."""

import shutil
from pathlib import Path
from typing import Any

from paddleline.console import plain_console
from paddleline.deploy.bundle import NO_BUNDLE_FILE
from paddleline.report.summary import as_table, conclusions

WIDTH = 100


def write_recommended(summary: dict[str, Any], out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    if summary["recommended"]:
        bundle = summary["variants"][summary["recommended"]]["bundle"]
        shutil.copytree(bundle, out, copy_function=shutil.copyfile)
    else:
        out.mkdir(parents=True)
        cause = "no variant met the goal. The report says which came nearest."
        (out / NO_BUNDLE_FILE).write_text(f"{cause}\n")


def write_verdict(summary: dict[str, Any], page: Path, command: str, out: Path) -> None:
    with out.open("w", encoding="utf-8", errors="backslashreplace") as file:
        text = plain_console(file=file, width=WIDTH, force_terminal=False, color_system=None)
        text.print(as_table(summary), soft_wrap=False)
        text.print(*conclusions(summary), f"The evidence: {page}", sep="\n")
        if summary["recommended"]:
            text.print(f"Use it: {command}")
