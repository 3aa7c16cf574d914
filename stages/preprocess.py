"""Decode each image once, into a few memory-mapped files."""

from pathlib import Path

from paddleline.config.preprocess import PreprocessParams
from paddleline.data.manifest import read_manifest
from paddleline.data.packing import build_cache, pack_originals
from paddleline.data.sources import open_source

MEMO = Path(".paddleline/preprocess")


def run(
    params: PreprocessParams, source: Path, manifest: Path, out_cache: Path, out_originals: Path
) -> None:
    listed = read_manifest(manifest)
    images = open_source(source, listed.name_encoding)
    build_cache(listed, images, params.preprocessing, params.jpeg_quality, out_cache, MEMO)
    pack_originals(listed, images, out_originals)
