"""List the labels that are probably wrong, in every split."""

from pathlib import Path

from paddleline.config.stored import write_json
from paddleline.console import headline
from paddleline.data.cache import open_cache, open_originals
from paddleline.labels.doubts import write_doubts
from paddleline.labels.params import BaseReviewParams
from paddleline.labels.review import NamedSplit, review_part
from paddleline.sources.manifest import read_manifest


def run(
    params: BaseReviewParams,
    device: str,
    manifest: Path,
    cache_dir: Path,
    originals: Path,
    out: Path,
) -> None:
    listed = read_manifest(manifest)
    data = open_cache(cache_dir)
    packed = {"train": data.train, **open_originals(originals, listed.task)}
    if listed.folds:  # val is then a part of train
        del packed["val"]
    splits = {name: NamedSplit(split, listed.files(name)) for name, split in packed.items()}
    suspects = review_part(listed.task).suspects(params, splits, data.info, device)
    table = out / "suspects.csv"
    rows = {name: {file: row for row, file in enumerate(listed.files(name))} for name in packed}
    texts = (packed[own.split].quoted(rows[own.split][own.file]) for own in suspects or ())
    write_doubts(table, (own._replace(text=next(texts)) for own in suspects or ()))
    write_json(out / "review.json", {"ran": suspects is not None})
    if suspects is None:
        headline("no review ran, so no label was checked")
    else:
        headline(f"labels to check: {len(suspects):,}, in {table}")
