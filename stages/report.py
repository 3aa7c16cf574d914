"""Compare the variants, and recommend one."""

from pathlib import Path

from paddleline.config.report import ReportParams
from paddleline.console import console
from paddleline.measure.summary import Variant, as_table, conclusions, summarize
from paddleline.stored import read_json, write_json


def run(
    params: ReportParams,
    variants: list[str],
    bundles: Path,
    evaluations: Path,
    benchmarks: Path,
    out: Path,
) -> None:
    def read(name: str) -> Variant:
        results = (read_json(folder / f"{name}.json") for folder in (evaluations, benchmarks))
        return Variant(bundles / name, *results)

    summary = summarize({name: read(name) for name in variants}, params)
    write_json(out, summary)
    console.print(as_table(summary), soft_wrap=False)
    console.print("\n".join(conclusions(summary)))
