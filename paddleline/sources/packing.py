"""Decodes and shrinks each image once, into the packs that training reads."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from paddleline.config.preprocess import Preprocessing
from paddleline.console import progress
from paddleline.data.cache import INFO_FILE, CacheInfo, labels_file
from paddleline.data.decode import decode
from paddleline.data.manifest import Manifest, Sample
from paddleline.data.memo import Memo
from paddleline.data.pack import PackWriter, Record, digest_of
from paddleline.data.parallel import map_files
from paddleline.data.resize import shrink
from paddleline.data.sources import Source
from paddleline.errors import UserError
from paddleline.tasks.task import NO_LABEL

RAW_PIXELS = 64 * 64  # JPEG saves little on smaller images, and harms them most


def build_cache(
    manifest: Manifest,
    source: Source,
    rules: Preprocessing,
    jpeg_quality: int | None,
    out: Path,
    memo_dir: Path,
) -> None:
    # val is never recompressed, so that training scores it on the pixels that `predict` sees.
    for split, quality in (("train", jpeg_quality), ("val", None)):
        memo = Memo(memo_dir / split, f"{rules!r} {quality}")
        rows = _start_split(manifest, split, source, out)
        new = (_read(sample, source) for _, sample in rows if sample.digest not in memo)
        fresh = map_files(partial(cached_form, rules, quality), new)
        with (
            PackWriter(out / split, len(rows)) as pack,
            progress(f"packing {split}", len(rows)) as advance,
        ):
            for row, (_, digest, _, _) in rows:
                pack.put(row, digest, memo[digest] if digest in memo else next(fresh))
                advance()
        _finish(fresh)
        memo.replace_with([out / split])
    info = CacheInfo(task=manifest.task, classes=manifest.classes, preprocessing=rules)
    (out / INFO_FILE).write_text(info.model_dump_json(indent=2), encoding="utf-8")


def pack_originals(manifest: Manifest, source: Source, out: Path) -> None:
    """Gather the held-out files unchanged, so that evaluation need not walk the source again."""
    for split in sorted({sample.split for sample in manifest.samples} - {"train"}):
        rows = _start_split(manifest, split, source, out)
        with PackWriter(out / split, len(rows)) as pack:
            for row, sample in rows:
                pack.put(row, sample.digest, Record(_read(sample, source)))


def _start_split(
    manifest: Manifest, split: str, source: Source, out: Path
) -> list[tuple[int, Sample]]:
    """Write a split's labels, and return its numbered samples in the order to read them."""
    samples = [sample for sample in manifest.samples if sample.split == split]
    most = max((len(sample.labels) for sample in samples), default=0)
    labels = np.full((len(samples), max(1, most)), NO_LABEL, np.int32)
    for row, sample in enumerate(samples):
        labels[row, : len(sample.labels)] = sample.labels
    out.mkdir(parents=True, exist_ok=True)
    np.save(labels_file(out / split), labels)
    return sorted(enumerate(samples), key=lambda item: source.position(item[1].file))


def _read(sample: Sample, source: Source) -> bytes:
    if source.has(sample.file) and digest_of(data := source.read(sample.file)) == sample.digest:
        return data
    raise UserError(
        f"{sample.file} has changed since prepare ran. Run `dvc repro --force prepare`."
    )


def _finish(results: Iterator[Record]) -> None:
    """Let the workers' generator end by itself: closing it early looks like a cancellation."""
    assert next(results, None) is None


def cached_form(rules: Preprocessing, jpeg_quality: int | None, data: bytes) -> Record:
    image = shrink(decode(data), rules)
    height, width = image.shape[:2]
    if jpeg_quality is None or height * width <= RAW_PIXELS:
        return Record(image.tobytes(), (height, width))
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality]
    return Record(
        cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1].tobytes()
    )
