"""Brings an earlier release's params.yaml forward. DVC needs every section that dvc.yaml names."""

from pathlib import Path

from paddleline.config.params import ADDED_SECTIONS, read_document, read_limited
from paddleline.errors import UserError


def missing_sections(params: Path) -> list[str]:
    document = read_document(params)
    return [name for name in ADDED_SECTIONS if isinstance(document, dict) and name not in document]


def require_migrated(params: Path) -> None:
    if missing := missing_sections(params):
        raise UserError(f"{params} lacks the section {missing[0]}. `paddleline sync` adds it.")


def migrate(params: Path, defaults: Path) -> bool:
    """Append the missing sections as `defaults` has them, and leave the user's text as it is."""
    if not (missing := missing_sections(params)):
        return False
    headings = {f"{name}:".encode() for name in missing}
    paragraphs = defaults.read_bytes().split(b"\n\n")
    added = [paragraph for paragraph in paragraphs if headings & set(paragraph.splitlines())]
    text = read_limited(params).rstrip().removesuffix(b"\n...")  # YAML's end marker
    params.write_bytes(b"\n\n".join([text, *added]) + b"\n")
    return True
