"""Asks a strong network about each training image once, for all finalists to learn from."""

from pathlib import Path

import numpy as np

from paddleline.config.preprocess import Preprocessing
from paddleline.console import console, warn
from paddleline.data.cache import HINTS_FILE, UNLABELLED, Cache, PackedSplit, labels_file
from paddleline.data.decode import ImageError
from paddleline.data.filenames import may_be_image
from paddleline.data.pack import PackWriter, digest_of
from paddleline.data.packing import cached_form
from paddleline.data.sources import open_source
from paddleline.errors import UserError
from paddleline.search.measurements import TEACHER_FILE
from paddleline.search.scoring import solved_head
from paddleline.stored import write_json
from paddleline.tasks.classification import Classification
from paddleline.tasks.registry import TASKS
from paddleline.tasks.task import NO_LABEL, Floats, Labels
from paddleline.training.head import features_of
from paddleline.training.start import pretrained_model

HEAD_IMAGES = 10_000
JPEG_QUALITY = 95


def write_hints(
    network: str | None, data: Cache, unlabelled: Path | None, held_out: set[bytes], out: Path
) -> None:
    """`held_out` has the digests of val and test, which must not come back in as unlabelled."""
    if not network:
        write_json(out / TEACHER_FILE, {"teacher": None, "images": len(data.train)})
        return
    out.mkdir(parents=True, exist_ok=True)
    rules = data.info.preprocessing
    teacher = pretrained_model(network, data.info, rules.size)
    features = features_of(teacher, data.train, range(len(data.train)), rules)
    rows = np.random.default_rng(0).permutation(len(features))[:HEAD_IMAGES]
    head = solved_head(features[rows], data.train.labels[rows], data.info)
    task = TASKS[data.info.task]
    score = task.measure(head.held_out, data.train.labels[rows])
    console.print(f"The teacher, {network}, reaches {score:.1%} {task.metric} while frozen.")

    if unlabelled:
        _pack_unlabelled(unlabelled, rules, held_out | data.train.digests(), out / UNLABELLED)
        more = PackedSplit(out / UNLABELLED)
        extra = features_of(teacher, more, range(len(more)), rules)
        guesses = _as_labels(extra @ head.weight + head.bias, data.info.task)
        np.save(labels_file(out / UNLABELLED), guesses)
        features = np.concatenate([features, extra])
    # What all images share teaches nothing, and the student learns only the direction.
    features -= features.mean(0)
    features /= np.linalg.norm(features, axis=1, keepdims=True).clip(1e-12)
    np.save(out / HINTS_FILE, features.astype(np.float16))
    account = {"teacher": network, "score": score, "images": len(features)}
    write_json(out / TEACHER_FILE, account)


def _pack_unlabelled(folder: Path, rules: Preprocessing, known: set[bytes], stem: Path) -> None:
    source, records = open_source(folder), {}
    names = [name for name in source.names if may_be_image(name)]
    for name in sorted(names, key=source.position):
        try:
            file = source.read(name)
            if digest_of(file) not in known:
                records[digest_of(file)] = cached_form(rules, JPEG_QUALITY, file)
        except (ImageError, OSError) as error:
            warn(f"search.unlabelled: {name} is left out: {error}")
    if not records:
        raise UserError(f"search.unlabelled: {folder} holds no usable image that has no label.")
    console.print(f"{len(records):,} of the {len(names):,} unlabelled images are new and usable.")
    with PackWriter(stem, len(records)) as pack:
        for row, (digest, record) in enumerate(records.items()):
            pack.put(row, digest, record)
    np.save(labels_file(stem), np.full((len(records), 1), NO_LABEL, np.int32))


def _as_labels(outputs: Floats, task: str) -> Labels:
    if task == Classification.name:
        return outputs.argmax(1, keepdims=True).astype(np.int32)
    applies = outputs > 0.5  # the head was fitted to zeros and ones
    ids = np.argsort(~applies, axis=1, kind="stable")[:, : max(1, applies.sum(1).max())]
    return np.where(np.take_along_axis(applies, ids, axis=1), ids, NO_LABEL).astype(np.int32)
