"""Compare the variants, recommend one, and set out the evidence."""

import shutil
from collections import Counter
from itertools import chain
from pathlib import Path

from paddleline.config.branches import BASE, BranchParams
from paddleline.config.stored import write_json
from paddleline.deploy.part import inference_part
from paddleline.labels.doubts import write_doubts
from paddleline.report.cautions import cautions, disagreement
from paddleline.report.page import write_report
from paddleline.report.part import report_part
from paddleline.report.recommended import write_recommended, write_verdict
from paddleline.report.results import Results
from paddleline.report.summary import dvc_metrics, summarize
from paddleline.search.goal import ReportParams


def run(
    params: ReportParams, branches: BranchParams, searched: list[str], out: Path, out_bundle: Path
) -> None:
    results = Results(out.parent)
    page = out / "index.html"
    search = results.search() if searched else None
    summary = summarize({name: results.variant(name) for name in branches.export}, params, search)
    variant = summary["recommended"] or summary["nearest"]
    summary["cautions"] = list(
        cautions(summary, results.variant(variant).evaluation, results.audit)
    )
    if search and not summary["device"]:
        summary["cautions"] += disagreement(summary["variants"], search)
    summary["augmentation"] = results.augmentation(variant)
    write_json(out / "summary.json", summary)
    write_json(out / "metrics.json", dvc_metrics(summary))

    task = results.bundle(BASE).model.task
    scored = (results.scored(variant, split) for split in results.held_out)
    mistakes = list(chain.from_iterable(map(report_part(task).mistakes, scored)))
    write_doubts(out / "mistakes.csv", mistakes)
    for file in (results.reviewed / "suspects.csv", results.prepared / "audit.json"):
        shutil.copyfile(file, out / file.name)  # so that the folder can be shared by itself
    listed = Counter(own.split for own in mistakes)
    write_report(results, summary, branches, params, page, out / "plots", listed, search)
    write_recommended(summary, out_bundle)
    part = inference_part(task)
    command = f"paddleline {part.command} {out_bundle} {part.example_file}"
    write_verdict(summary, page, command, out / "verdict.txt")
