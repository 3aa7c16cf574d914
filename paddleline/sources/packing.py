"""Reads each sample once, into the packs that training and evaluation open."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np

from paddleline.console import progress
from paddleline.data.cache import INFO_FILE, data_part, targets_of
from paddleline.data.pack import PackWriter, Record, digest_of
from paddleline.data.params import BasePreprocessing
from paddleline.data.samplers import FOLDS_FILE
from paddleline.errors import UserError
from paddleline.sources.batches import Joined, batches_in
from paddleline.sources.gathered import gathered
from paddleline.sources.manifest import Manifest, Sample
from paddleline.sources.memo import Memo
from paddleline.sources.parallel import map_files
from paddleline.sources.source import Source, open_source

_Rows = list[tuple[int, Sample]]


class _Contents(Source):
    """The samples that a manifest holds itself."""

    def __init__(self, manifest: Manifest, path: Path) -> None:
        super().__init__(path)
        self._texts = {own.file: manifest.contents[own.digest] for own in manifest.samples}

    @property
    def names(self) -> list[str]:
        return sorted(self._texts)

    def has(self, name: str) -> bool:
        return name in self._texts

    def size(self, name: str) -> int:
        return len(self._texts[name].encode())

    def open(self, name: str) -> BytesIO:
        return BytesIO(self._texts[name].encode())


def source_of(manifest: Manifest, path: Path, added: Path | None = None) -> Source:
    """Where the manifest's samples are read from."""
    if manifest.contents:
        return _Contents(manifest, path)
    files = data_part(manifest.task).files
    main = gathered(open_source(path, manifest.name_encoding, files))
    if not added:
        return main
    batches = batches_in(added)
    return Joined(
        main, {own.prefix: gathered(open_source(own.source, None, files)) for own in batches}
    )


def pack_cache(
    manifest: Manifest, source: Source, params: BasePreprocessing, out: Path, memo_dir: Path
) -> None:
    part = data_part(manifest.task)
    params = params.with_found(manifest.found)
    for split in ("train", "val"):
        memo = Memo(memo_dir / split, part.pack_settings(params, split))
        packs = _start_split(manifest, out / split, source)
        for stem, rows in packs.items():
            _pack(rows, source, partial(part.pack, params, split), memo, stem)
        memo.replace_with(packs)
    part.write_shared(source.read, out)
    if manifest.folds:
        np.save(out / FOLDS_FILE, np.array(manifest.folds))
    about = {"task": manifest.task, "classes": manifest.classes}
    rules = params.preprocessing.with_found(manifest.found)
    info = part.cache_info.model_validate(about | {"preprocessing": rules})
    (out / INFO_FILE).write_text(info.model_dump_json(indent=2), encoding="utf-8")


def pack_originals(manifest: Manifest, source: Source, out: Path) -> None:
    """Gather the held-out files unchanged, so that evaluation need not walk the source again."""
    for split in filter(manifest.of_split, ("val", "test")):
        for stem, rows in _start_split(manifest, out / split, source).items():
            with PackWriter(stem, len(rows)) as pack:
                for row, sample in rows:
                    pack.put(row, sample.digest, Record(_read(sample, source)))


def _start_split(manifest: Manifest, stem: Path, source: Source) -> dict[Path, _Rows]:
    """Write a split's targets. Return each of its packs, with its files in the order to read."""
    samples, part = manifest.of_split(stem.name), data_part(manifest.task)
    stem.parent.mkdir(parents=True, exist_ok=True)
    part.write_targets([sample.labels for sample in samples], stem)
    packs = {stem: samples}
    for sample in samples:
        target = part.target_file(sample.labels)
        if target:
            packs.setdefault(targets_of(stem), []).append(Sample(*target, sample.split, None))
    return {
        own: sorted(enumerate(files), key=lambda item: source.position(item[1].file))
        for own, files in packs.items()
    }


def _pack(
    rows: _Rows, source: Source, stored_form: Callable[[bytes], Record], memo: Memo, stem: Path
) -> None:
    new = (_read(sample, source) for _, sample in rows if sample.digest not in memo)
    fresh = map_files(stored_form, new)
    with (
        PackWriter(stem, len(rows)) as pack,
        progress(f"packing {stem.name}", len(rows)) as advance,
    ):
        for row, sample in rows:
            record = memo[sample.digest] if sample.digest in memo else next(fresh)
            pack.put(row, sample.digest, record)
            advance()
    _finish(fresh)


def _read(sample: Sample, source: Source) -> bytes:
    if source.has(sample.file):
        data = source.read(sample.file)
        if digest_of(data) == sample.digest:
            return data
    raise UserError(
        f"{sample.file} has changed since prepare ran. Run `dvc repro --force prepare`."
    )


def _finish(results: Iterator[Record]) -> None:
    """Let the workers' generator end by itself: closing it early looks like a cancellation."""
    assert next(results, None) is None
