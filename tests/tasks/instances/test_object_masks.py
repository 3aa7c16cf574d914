"""Objects' masks: as labels, as COCO's runs, through augmentation, and as a score."""

import json
from pathlib import PurePosixPath

import numpy as np
import outlined
import pytest
from coco_reference import coco_figures, rle_of
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from outlined import OUTLINE_WRITERS, png
from pycocotools import mask as coco_masks
from samples import problems, write
from scenes import COLOURS, NAMES, save_images

from paddleline.data.loader import Loader
from paddleline.data.pack import PackWriter
from paddleline.image_labels.objects.outlines import Polygons
from paddleline.labels.part import recognised_task
from paddleline.tasks.detection.data.params import AugmentParams, Preprocessing, SamplingParams
from paddleline.tasks.instances.data.part import PART as DATA
from paddleline.tasks.instances.data.part import InstancesInfo
from paddleline.tasks.instances.data.stencils import TARGET_SIDE
from paddleline.tasks.instances.inference import PART as INFERENCE
from paddleline.tasks.instances.metric import PART as METRIC
from paddleline.vision.images.augment_params import JitterParams
from paddleline.vision.images.patches import Patch, from_rle, to_rle

MADE = outlined.made()


def contents(audit):
    return {
        PurePosixPath(file).name: sorted(
            (box.name, rle["counts"]) for box, rle in zip(boxes, audit.masks[file], strict=True)
        )
        for file, boxes in audit.boxes.items()
    }


def expected(name=None):
    return {
        s.file: sorted((name or x.name, rle_of(x.inside)["counts"]) for x in s.shapes) for s in MADE
    }


@pytest.mark.parametrize("form", OUTLINE_WRITERS)
def test_one_set_in_every_form_gives_the_same_objects(tmp_path, form):
    audit = outlined.audited("instances", OUTLINE_WRITERS[form](tmp_path))
    assert (audit.classes, problems(audit)) == (NAMES, [])
    assert contents(audit) == expected()


@pytest.mark.parametrize("values", [(0, 1, 2), (0, 300, 20000), [(0, 0, 0), (9, 0, 0), (0, 7, 0)]])
def test_masks_that_number_their_objects_give_the_same_objects(tmp_path, values):
    save_images(tmp_path, MADE, "{split}/images/{file}")
    table = np.array(values, np.uint16 if 300 in values else np.uint8)
    for scene in MADE:
        numbers = sum((n * s.inside for n, s in enumerate(scene.shapes, 1)), 0 * scene.ids)
        write(tmp_path / scene.split / f"masks/{scene.stem}.png", png(table[numbers]))
    assert contents(outlined.audited("instances", tmp_path, classes=["chip"])) == expected("chip")


def test_masks_whose_numbers_count_up_are_recognised_as_objects(tmp_path):
    save_images(tmp_path, MADE, "images/{file}")
    for number, scene in enumerate(MADE):
        stripes = (np.indices(scene.ids.shape)[1] // 8 % (2 + number % 5)).astype(np.uint8)
        write(tmp_path / f"masks/{scene.stem}_mask.png", png(stripes))
    assert recognised_task(tmp_path, None) == "instances"
    assert outlined.audited("segmentation", tmp_path).classes == ["background", "foreground"]


def test_faulty_outlines_are_reported(tmp_path):
    file = outlined.coco_polygons(tmp_path) / "train/_annotations.coco.json"
    document = json.loads(file.read_text())
    records = document["annotations"]
    records[0]["segmentation"] = []
    records[2]["segmentation"] = [[5, 5, 9, 5, 30, 5]]
    records[4]["segmentation"] = {"size": [3, 3], "counts": [10**15]}
    records.append(records[6])
    write(file, json.dumps(document))
    audit = outlined.audited("instances", tmp_path)
    assert sorted((kind, file[-5]) for kind, file, _ in problems(audit)) == [
        ("duplicate_box", "3"),
        ("no_area", "1"),
        ("no_outline", "0"),
        ("unreadable_labels", "2"),
    ]
    assert audit.as_json()["ignored_boxes"] == 1


@settings(max_examples=200)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_runs_are_pycocotools_there_and_back(inside):
    patch = Patch.around(inside)
    assert to_rle(patch, inside.shape) == rle_of(inside)
    again = from_rle(rle_of(inside))
    assert np.array_equal(again.inside, patch.inside)
    assert again.box == patch.box or not inside.any()


@pytest.mark.parametrize("seed", range(5))
def test_a_polygon_covers_pycocotools_pixels_its_edge_aside(seed):
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    radii = np.random.default_rng(seed).uniform(40, 130, 9)
    points = 100 + np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    ours = np.zeros((200, 190), np.uint8)
    Polygons([points]).paint(ours, 1, (1, 1))
    theirs = coco_masks.decode(coco_masks.frPyObjects([points.ravel().tolist()], 200, 190))[..., 0]
    assert (ours != theirs).sum() < 0.006 * theirs.sum()


def test_a_regions_stencil_is_what_the_augmented_image_shows_there(tmp_path):
    data = outlined.cached("instances", outlined.labelme(tmp_path / "a"), tmp_path / "b", size=160)
    augment = AugmentParams(vertical_flip=0.5, jitter=JitterParams())
    agreement = []
    for batch in Loader(
        data.train, data.info.preprocessing, SamplingParams(batch_size=8, augment=augment), 1
    ).epoch(1):
        for image, regions, stencils in zip(
            batch.inputs["images"], batch.targets["regions"], batch.targets["stencils"], strict=True
        ):
            is_object = np.abs(image[:, :, None] - np.array([*COLOURS.values()])).max(3).min(2) < 70
            for (x0, y0, x1, y1), stencil in zip(regions, stencils, strict=True):
                if x1 > x0:
                    steps = (np.arange(TARGET_SIDE) + 0.5) / TARGET_SIDE
                    seen = is_object[
                        np.ix_(
                            (y0 + steps * (y1 - y0)).astype(int),
                            (x0 + steps * (x1 - x0)).astype(int),
                        )
                    ]
                    agreement.append((seen == (stencil > 0.5)).mean())
    assert len(agreement) > 50
    assert np.quantile(agreement, 0.1) > 0.88


def test_mask_map_is_pycocotools_with_crowds_and_empty_images(tmp_path):
    random = np.random.default_rng(0)
    made = outlined.made(40, sizes=((320, 256), (256, 320)), sides=(12, 120))
    rules = Preprocessing(size=320)
    info = InstancesInfo(
        architecture="light",
        task="instances",
        classes=NAMES,
        preprocessing=rules,
        thresholds=[0, 0],
    )
    labels = [
        [(s.name, rle_of(s.inside), random.random() < 0.15) for s in scene.shapes] for scene in made
    ]
    targets = []
    outputs = {
        "scores": random.random((40, 8), np.float32),
        "boxes": np.zeros((40, 8, 4), np.float32),
        "classes": random.integers(2, size=(40, 8)),
    }
    outputs["scores"][:, ::-1].sort()
    corner = np.ones((28, 28), np.float32)
    corner[:14, 14:] = 0
    outputs["masks"] = (
        corner * 0.5
        + random.random((40, 8, 28, 28), np.float32) * 0.5
        + 0.05
        - 0.15 * random.random((40, 8, 1, 1), np.float32)
    )
    for row, (scene, own) in enumerate(zip(made, labels, strict=True)):
        boxes = [outlined.box_of(shape) for shape in scene.shapes]
        objects = [
            (NAMES.index(name), box, is_crowd)
            for (name, _, is_crowd), box in zip(own, boxes, strict=True)
        ]
        targets.append(
            {
                "shape": scene.ids.shape,
                "objects": objects,
                "masks": [rle["counts"] for _, rle, _ in own],
            }
        )
        bars = np.tile((320 - np.array(scene.image.size)) // 2, 2)
        outputs["boxes"][row] = (
            np.resize(boxes or [50, 50, 90, 90], (8, 4)) + bars + random.normal(0, 2, (8, 4))
        )
    with PackWriter(tmp_path / "val", 0):
        DATA.write_targets(targets, tmp_path / "val")
    records = METRIC.records(
        outputs, DATA.open_split(tmp_path / "val", NAMES).targets(range(40)), info
    )

    answers = INFERENCE.decode(outputs, [scene.ids.shape for scene in made], info, 5)
    theirs = coco_figures(labels, answers, NAMES, "mask")
    ours = METRIC.figures(records, info)
    assert 0.05 < theirs["mask_map"] < 0.8 and len(theirs) >= 5
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=1e-9)
