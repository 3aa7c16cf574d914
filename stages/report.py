"""Compare the variants, recommend one, and set out the evidence."""

from pathlib import Path

from paddleline.config.branches import BranchParams
from paddleline.config.stored import write_json
from paddleline.console import console
from paddleline.report.page import write_report
from paddleline.report.results import Results
from paddleline.report.summary import as_table, conclusions, summarize
from paddleline.search.goal import ReportParams


def run(
    params: ReportParams,
    branches: BranchParams,
    searched: list[str],
    out_summary: Path,
    out_page: Path,
    out_plots: Path,
    **folders: Path,
) -> None:
    results = Results(**folders)
    summary = summarize({name: results.variant(name) for name in branches.export}, params)
    write_json(out_summary, summary)
    search = results.search() if searched else None
    write_report(results, summary, branches, params, out_page, out_plots, search)
    console.print(as_table(summary), soft_wrap=False)
    console.print(*conclusions(summary), f"The evidence: {out_page}", sep="\n")
