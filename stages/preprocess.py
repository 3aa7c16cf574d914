"""Decode each sample once, into a few memory-mapped files."""

from pathlib import Path

from paddleline.config.section import given
from paddleline.data.params import BasePreprocessing
from paddleline.sources.manifest import read_manifest
from paddleline.sources.packing import pack_cache, pack_originals, source_of

MEMO = Path(".paddleline/preprocess")


def run(params: BasePreprocessing, source: Path, added: Path, manifest: Path, out: Path) -> None:
    listed = read_manifest(manifest)
    files = source_of(listed, source, given(added))
    pack_cache(listed, files, params, out / "cache", MEMO)
    pack_originals(listed, files, out / "originals")
