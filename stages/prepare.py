"""Audit the data, settle its classes and splits, and list the usable samples."""

from pathlib import Path

from paddleline.config.stored import write_json
from paddleline.console import console
from paddleline.errors import UserError
from paddleline.labels.params import BasePrepareParams
from paddleline.labels.part import labels_part
from paddleline.sources.manifest import write_manifest

MEMO = Path(".paddleline/prepare")


def run(params: BasePrepareParams, out_audit: Path, out_manifest: Path, out_pictures: Path) -> None:
    part = labels_part(params.task)
    audit = part.audit(params, MEMO)
    write_json(out_audit, audit.as_json())
    console.print("\n".join(audit.summary()))
    if audit.blockers:
        raise UserError(f"{audit.blockers[0]} The whole audit is in {out_audit}.")
    manifest, examples = part.prepared(audit, params)
    write_manifest(out_manifest, **vars(manifest))
    write_json(out_pictures, examples)
