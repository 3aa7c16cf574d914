"""A fine-tuned teacher labels the unlabelled samples of boxes, masks, clips and spans."""

import math
import shutil

import clips
import numpy as np
import outlined
import pytest
import scenes
import sentences
from samples import run, write
from workspaces import ran

from paddleline.config.stored import read_json
from paddleline.data.cache import open_cache
from paddleline.data.pack import digest_of
from paddleline.vision.images.boxes import iou

pytestmark = pytest.mark.pipeline

SMALLEST = "mobilenetv3_small_100"
SEEING = {
    "search.networks": [SMALLEST],
    "search.teacher": SMALLEST,
    "preprocess.size": 96,
    "search.sizes": [96],
    "train.epochs": 24,
    "train.head_lr": 1e-2,
    "train.ema": 0,
}


def images(write_labels, made):
    def both(folder):
        write_labels(folder / "data", [own._replace(split="all") for own in made[:96]])
        write_labels(folder / "truth", [own._replace(split="all") for own in made[96:]])
        (folder / "more").mkdir()
        for file in (folder / "truth").rglob("*.jpg"):
            shutil.copy(file, folder / "more")

    return both


def moving(folder):
    clips.directions(folder / "data", 72)
    for file in (folder / "data").glob("*/6?.mp4"):
        write(folder / "truth" / file.parent.name / file.name, file.read_bytes())
        write(folder / "more" / f"{file.parent.name} {file.name}", file.read_bytes())
        file.unlink()


def written(folder):
    tagged = list(dict(sentences.tagged(260)).items())
    for name, part in {"data": tagged[:-30], "truth": tagged[-30:]}.items():
        records = ({"text": text, "label": spans} for text, spans in part)
        write(folder / name / "spans.jsonl", sentences.json_lines(records))
    for number, (text, _) in enumerate(tagged[-30:]):
        write(folder / "more" / f"{number}.txt", text)


def same_boxes(given, row, truth, true_row):
    ours, theirs = given.objects(row), truth.objects(true_row)
    ours = ours.where(ours.is_plain)
    overlaps = iou(theirs.boxes[:, None], ours.boxes) * (theirs.classes[:, None] == ours.classes)
    return len(ours.boxes) == len(theirs.boxes) and (overlaps.max(1, initial=0) > 0.5).all()


def same_outlines(given, row, truth, true_row):
    ours = list(map(given.patch, given.numbers(row)))
    theirs = map(truth.patch, truth.numbers(true_row))
    is_covered = all(any(own.shared(true) > 0.6 * true.area for own in ours) for true in theirs)
    return is_covered and same_boxes(given, row, truth, true_row)


def same_mask(given, row, truth, true_row):
    return (given.mask(row).read() == truth.mask(true_row).read()).mean() > 0.95


def same_class(given, row, truth, true_row):
    return given.labels[row] == truth.labels[true_row]


def same_spans(given, row, truth, true_row):
    return np.array_equal(given.spans[row], truth.spans[true_row])


CASES = {
    "detection": (images(scenes.roboflow_voc, scenes.scenes(120)), SEEING, same_boxes),
    "instances": (
        images(outlined.labelme, outlined.made(120)),
        SEEING | {"train.max_boxes": 8},
        same_outlines,
    ),
    "segmentation": (images(outlined.indices, outlined.made(120)), SEEING, same_mask),
    "video": (
        moving,
        SEEING | {"search.sizes": [4], "preprocess.frames": 4, "train.head_lr": 4e-3},
        same_class,
    ),
    "tagging": (written, {"search.teacher": "minilm-l3", "train.epochs": 12}, same_spans),
}


def cache_after(stage, work, data, *options):
    run("paddleline", "init", work, "--data", data, *options)
    ran(work, "dvc", stage)
    return work / "results/preprocess/cache"


@pytest.mark.slow
@pytest.mark.parametrize("task", CASES)
def test_the_teachers_labels_are_the_true_ones(tmp_path, task):
    write_data, settings, agrees = CASES[task]
    write_data(tmp_path)
    options = [f"--set={key}={value}" for key, value in settings.items()]
    options.append(f"--unlabelled={tmp_path / 'more'}")
    cache = cache_after("teach@base", tmp_path / "work", tmp_path / "data", *options)
    hints = tmp_path / "work/results/search/base/hints"
    labelled, given = open_cache(cache).train, open_cache(cache, hints).train
    splits = "--set=prepare.splits.val_share=0.1", "--set=prepare.splits.test_share=0"
    truth = open_cache(cache_after("preprocess", tmp_path / "judge", tmp_path / "truth", *splits))

    more = {digest_of(file.read_bytes()) for file in (tmp_path / "more").iterdir()}
    assert given.digests() == labelled.digests() | more
    rows = {digest: row for row, digest in enumerate(given._pack.index["digest"].tolist())}
    pairs = enumerate(truth.train._pack.index["digest"].tolist())
    assert np.mean([agrees(given, rows[own], truth.train, row) for row, own in pairs]) > 0.75
    account = read_json(hints / "teacher.json")
    assert account["samples"] == len(given)
    growth = len(given) / len(labelled)
    assert account["epochs"] == math.ceil(settings["train.epochs"] / math.sqrt(growth))
