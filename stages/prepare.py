"""Audit the data, settle its classes and splits, and list the usable samples."""

from collections import Counter
from pathlib import Path
from typing import get_args

from paddleline.config.section import given
from paddleline.config.stored import write_json
from paddleline.console import console, headline, warn
from paddleline.errors import UserError
from paddleline.labels.params import BasePrepareParams
from paddleline.labels.part import labels_part
from paddleline.sources.filenames import Split
from paddleline.sources.manifest import write_manifest

MEMO = Path(".paddleline/prepare")


def run(params: BasePrepareParams, out: Path) -> None:
    out_audit = out / "audit.json"
    part = labels_part(params.task)
    if given(params.corrections) and not part.reads_corrections:
        raise UserError(f"prepare.corrections is set, but the task {params.task} reads none.")
    audit = part.audit(params, MEMO)
    account = audit.as_json()
    write_json(out_audit, account)
    console.print("\n".join(audit.summary()))
    if audit.blockers:
        raise UserError(f"{audit.blockers[0]} The whole audit is in {out_audit}.")
    manifest, examples = part.prepared(audit, params)
    write_manifest(out / "manifest.jsonl", **vars(manifest))
    write_json(out / "pictures.json", examples)
    names = {"val": "of them cross-validated"} if manifest.folds else {}
    counts = {names.get(split, split): len(manifest.files(split)) for split in get_args(Split)}
    sizes = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    headline(f"{len(manifest.classes):,} classes; {sizes}" if manifest.classes else sizes)
    kinds = Counter(problem["kind"].replace("_", " ") for problem in account["problems"])
    if kinds:
        problems = ", ".join(f"{kind} {count:,}" for kind, count in kinds.items())
        warn(f"{problems}. See {out_audit}.")
