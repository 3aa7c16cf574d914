"""Audit the data, settle its classes and splits, and list the usable images."""

from pathlib import Path

from paddleline.config.prepare import PrepareParams
from paddleline.config.section import given
from paddleline.console import console
from paddleline.data.audit import audit_dataset
from paddleline.data.locate import open_dataset, require_tracked
from paddleline.data.manifest import write_manifest
from paddleline.data.thumbnails import illustrated
from paddleline.errors import UserError
from paddleline.stored import write_json
from paddleline.tasks.registry import task_for

MEMO = Path(".paddleline/prepare")


def run(params: PrepareParams, out_audit: Path, out_manifest: Path, out_pictures: Path) -> None:
    labels = given(params.labels)
    source, listing = open_dataset(params.source, labels, params.lists, params)
    audit = audit_dataset(source, listing, params.splits, params.max_unusable, MEMO)
    write_json(out_audit, audit.as_json())
    console.print("\n".join(audit.summary()))
    if audit.blockers:
        raise UserError(f"{audit.blockers[0]} The whole audit is in {out_audit}.")
    require_tracked(source, listing, labels)
    task = task_for(audit.multi_label)
    write_manifest(out_manifest, task, audit.classes, audit.samples(), source.name_encoding)
    write_json(out_pictures, illustrated(audit.problems, source))
