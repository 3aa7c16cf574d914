"""Small sets of boxes, written as each labelling tool would."""

import csv
import io
import json
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from PIL import Image, ImageDraw
from samples import encoded, picture, write

from paddleline.data.cache import open_cache
from paddleline.image_labels.params import BoxParams
from paddleline.sources.packing import pack_cache
from paddleline.sources.source import source_and_labels
from paddleline.tasks.detection.data.params import PreprocessParams
from paddleline.tasks.detection.labels.part import PART as LABELS

COLOURS = {"blue chip": (30, 60, 255), "red": (255, 30, 30)}
NAMES = list(COLOURS)
WRITERS = {}


class Scene(NamedTuple):
    stem: str
    split: str
    image: Image.Image
    objects: list  # of a name and a box

    @property
    def file(self):
        return f"{self.stem}.jpg"


def scenes(count=24, sizes=((96, 64), (72, 96)), sides=(16, 30)):
    """Each image has two rectangles, but every eighth has none."""
    random = np.random.default_rng(0)
    made = []
    for number in range(count):
        width, height = size = sizes[number % len(sizes)]
        image = picture(number, size, (40, 60, 40))
        objects = []
        for half in range(0 if number % 8 == 7 else 2):
            across, down = random.integers(*sides, size=2).tolist()
            x = half * width // 2 + int(random.integers(width // 2 - across))
            y = int(random.integers(height - down))
            name = NAMES[random.integers(2)]
            ImageDraw.Draw(image).rectangle((x, y, x + across - 1, y + down - 1), COLOURS[name])
            objects.append((name, (x, y, x + across, y + down)))
        split = ("train", "train", "train", "train", "val", "test")[number // 2 % 6]
        made.append(Scene(f"photo {number}", split, image, objects))
    return made


def audited(path, root=None, **settings):
    source, labels = source_and_labels(path, root)
    paths = {"source": source} | ({"labels": labels} if labels else {})
    return LABELS.audit(BoxParams(**paths, **settings))


def cached_boxes(source, out, size=(64, 96)):
    audit = audited(source)
    pack_cache(audit.manifest(), audit.source, PreprocessParams(size=size), out, out / "memo")
    return open_cache(out)


def writer(function):
    def write_all(folder, made=None):
        function(folder, made or scenes())
        return folder

    WRITERS[function.__name__] = write_all
    return write_all


def save_images(folder, made, pattern="{split}/{file}"):
    for scene in made:
        name = pattern.format(split=scene.split, file=scene.file)
        write(folder / name, encoded(scene.image, quality=95))


def by_split(made):
    return {s: [own for own in made if own.split == s] for s in ("train", "val", "test")}


def xywh(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


def coco_document(made, ids=(3, 17), more=()):
    images = [
        {"id": 7 * n, "file_name": own.file, "width": own.image.width, "height": own.image.height}
        for n, own in enumerate(made)
    ]
    boxes = [
        {"image_id": 7 * n, "category_id": ids[NAMES.index(name)], "bbox": xywh(box), "iscrowd": 0}
        for n, own in enumerate(made)
        for name, box in own.objects
    ]
    boxes = [
        own | {"id": n, "area": own["bbox"][2] * own["bbox"][3]} for n, own in enumerate(boxes, 1)
    ]
    categories = [
        {"id": i, "name": n, "supercategory": "things"} for i, n in zip(ids, NAMES, strict=True)
    ]
    return {"info": {}, "images": images, "annotations": boxes, "categories": [*more, *categories]}


def voc_text(scene, size=None, extra=""):
    width, height = size or scene.image.size
    objects = "".join(
        f"<object><name>{escape(name)}</name>{extra}<bndbox><xmin>{x0}</xmin><ymin>{y0}</ymin>"
        f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>\n"
        for name, (x0, y0, x1, y1) in scene.objects
    )
    about = "<filename>old name.jpg</filename>"
    about += f"<size><width>{width}</width><height>{height}</height></size>"
    return f"<annotation>{about}\n{objects}</annotation>"


def shares(scene, box):
    x, y, across, down = np.divide(xywh(box), scene.image.size * 2)
    return x + across / 2, y + down / 2, across, down


def yolo_text(scene):
    rows = ((NAMES.index(name), *shares(scene, box)) for name, box in scene.objects)
    return "".join("{} {:.6f} {:.6f} {:.6f} {:.6f}\n".format(*row) for row in rows)


def table_text(heading, rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([heading.split()] * bool(heading) + list(rows))
    return file.getvalue()


def each_box(made):
    return [(scene, name, box) for scene in made for name, box in scene.objects]


@writer
def coco(folder, made):
    save_images(folder, made, "{split}2017/{file}")
    for split, own in by_split(made).items():
        write(folder / f"annotations/instances_{split}2017.json", json.dumps(coco_document(own)))
        captions = coco_document(own) | {"annotations": [{"image_id": 0, "caption": "A chip"}]}
        write(folder / f"annotations/captions_{split}2017.json", json.dumps(captions))


@writer
def roboflow_coco(folder, made):
    save_images(folder, made)
    parent = {"id": 0, "name": "things", "supercategory": "none"}
    for split, own in by_split(made).items():
        write(
            folder / split / "_annotations.coco.json",
            json.dumps(coco_document(own, (1, 2), [parent])),
        )
    write(folder / "README.roboflow.txt", "This dataset was exported via roboflow.com\n")


@writer
def voc(folder, made):
    save_images(folder, made, "JPEGImages/{file}")
    for scene in made:
        write(folder / f"Annotations/{scene.stem}.xml", voc_text(scene))
    splits = by_split(made)
    for split, own in (splits | {"trainval": splits["train"] + splits["val"]}).items():
        write(folder / f"ImageSets/Main/{split}.txt", "".join(f"{scene.stem}\n" for scene in own))


@writer
def roboflow_voc(folder, made):
    save_images(folder, made)
    for scene in made:
        write(folder / scene.split / f"{scene.stem}.xml", voc_text(scene))


@writer
def yolo(folder, made):
    save_images(folder, made, "images/{split}/{file}")
    for scene in filter(lambda scene: scene.objects, made):
        write(folder / f"labels/{scene.split}/{scene.stem}.txt", yolo_text(scene))
    places = "".join(f"{split}: images/{split}\n" for split in by_split(made))
    write(folder / "data.yaml", f"path: /elsewhere\n{places}names:\n  0: blue chip\n  1: red\n")


@writer
def roboflow_yolo(folder, made):
    save_images(folder, made, "{split}/images/{file}")
    for scene in made:
        write(folder / f"{scene.split}/labels/{scene.stem}.txt", yolo_text(scene).rstrip())
    write(
        folder / "data.yaml", f"train: ../train/images\nval: ../val/images\nnc: 2\nnames: {NAMES}"
    )


@writer
def darknet(folder, made):
    save_images(folder, made, "obj/{file}")
    for scene in made:
        write(folder / f"obj/{scene.stem}.txt", yolo_text(scene).replace("\n", "\r\n"))
    for split, own in by_split(made).items():
        write(folder / f"{split}.txt", "".join(f"data/obj/{scene.file}\n" for scene in own))
    write(folder / "obj.names", "\n".join(NAMES))


@writer
def yolo_outlines(folder, made):
    roboflow_yolo(folder, made)
    for scene in made:
        lines = []
        for name, (x0, y0, x1, y1) in scene.objects:
            points = np.divide([(x0, y0), (x1, y0 + 1), (x0 + 2, y1)], scene.image.size)
            lines.append(" ".join(map(str, [NAMES.index(name), *points.ravel()])))
        write(folder / f"{scene.split}/labels/{scene.stem}.txt", "\n".join(lines))


@writer
def roboflow_keras(folder, made):
    save_images(folder, made)
    for split, own in by_split(made).items():
        lines = [
            " ".join([s.file, *(",".join(map(str, [*b, NAMES.index(n)])) for n, b in s.objects)])
            for s in own
        ]
        write(folder / split / "_annotations.txt", "\n".join(lines))
        write(folder / split / "_classes.txt", "\n".join(NAMES))


@writer
def roboflow_csv(folder, made):
    save_images(folder, made)
    for split, own in by_split(made).items():
        rows = ([scene.file, *scene.image.size, name, *box] for scene, name, box in each_box(own))
        heading = "filename width height class xmin ymin xmax ymax"
        write(folder / split / "_annotations.csv", table_text(heading, rows))


@writer
def retinanet_csv(folder, made):
    save_images(folder, made, "images/{file}")
    for split, own in by_split(made).items():
        rows = [[f"images/{scene.file}", *box, name] for scene, name, box in each_box(own)]
        rows += [[f"images/{scene.file}", *[""] * 5] for scene in own if not scene.objects]
        write(folder / f"{split}.csv", table_text("", rows))


@writer
def spreadsheet(folder, made):
    """With a title, semicolons, decimal commas, capitals and an empty row."""
    save_images(folder, made, "{file}")
    rows = [
        [scene.file.upper(), name, *(f"{x},0" for x in xywh(box)), scene.split.title()]
        for scene, name, box in each_box(made)
    ]
    rows += [[scene.file, *[""] * 5, scene.split] for scene in made if not scene.objects]
    text = table_text(
        "Image Label X Y Width Height Split", [*rows[:3], [""] * 7, *rows[3:]], delimiter=";"
    )
    write(folder / "Boxes.CSV", f"Boxes, second round;;\r\n\r\n{text}".encode("utf-16"))


@writer
def table_that_ends_in_the_file(folder, made):
    """Cut at its spaces, each line ends in a different name with an image's suffix."""
    save_images(folder, made)
    rows = [[*box, name, scene.file] for scene in made for name, box in scene.objects]
    write(folder / "boxes.csv", table_text("xmin ymin xmax ymax class file", rows))


@writer
def table_of_shares(folder, made):
    save_images(folder, made)
    rows = ([scene.stem, name, *shares(scene, box)] for scene, name, box in each_box(made))
    write(folder / "labels.csv", table_text("image_id category x_center y_center w h", rows))


@writer
def table_of_lists(folder, made):
    save_images(folder, made)
    rows = ([scene.file, str(xywh(box)), name] for scene, name, box in each_box(made))
    write(folder / "labels.csv", table_text("image bbox label", rows))


def studio_regions(scene):
    for name, box in scene.objects:
        percent = (100 * np.divide(xywh(box), scene.image.size * 2)).tolist()
        value = dict(zip(("x", "y", "width", "height"), percent, strict=True))
        size = {"original_width": scene.image.width, "original_height": scene.image.height}
        yield size, value | {"rotation": 0, "rectanglelabels": [name]}


def studio_url(scene):
    return f"/data/upload/4/0a1b2c3d-{scene.file.replace(' ', '_')}"


@writer
def label_studio(folder, made):
    save_images(folder, made)
    tasks = []
    for scene in made:
        regions = [
            size | {"id": str(n), "value": v} for n, (size, v) in enumerate(studio_regions(scene))
        ]
        answers = [
            {"result": regions, "was_cancelled": False},
            {"result": [], "was_cancelled": True},
        ]
        guesses = [{"result": regions[:1] * 2}]
        tasks.append(
            {"data": {"image": studio_url(scene)}, "annotations": answers, "predictions": guesses}
        )
    write(folder / "project-4-at-2026.json", json.dumps(tasks))


@writer
def label_studio_minimal(folder, made):
    save_images(folder, made)
    tasks = [
        {"image": studio_url(scene), "annotation_id": n}
        | (
            {"label": [size | value for size, value in studio_regions(scene)]}
            if scene.objects
            else {}
        )
        for n, scene in enumerate(made, 1)
    ]
    write(folder / "export.json", json.dumps(tasks))


@writer
def cvat(folder, made):
    save_images(folder, made, "images/{file}")
    labels = "".join(f"<label><name>{name}</name></label>" for name in [*NAMES, "never drawn"])
    images = "".join(
        f'<image name={quoteattr(scene.file)} subset="{scene.split.title()}" '
        f'width="{scene.image.width}" height="{scene.image.height}">'
        + "".join(
            '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format(n, *b)
            for n, b in scene.objects
        )
        + "</image>"
        for scene in made
    )
    meta = f"<version>1.1</version><meta><project><labels>{labels}</labels></project></meta>"
    write(
        folder / "annotations.xml",
        f'<?xml version="1.0" encoding="utf-8"?>\n<annotations>{meta}{images}</annotations>',
    )


@writer
def labelme(folder, made):
    save_images(folder, made)
    for scene in made:
        shapes = [
            {"label": name, "shape_type": "rectangle", "points": [box[2:], box[:2]], "flags": {}}
            for name, box in scene.objects
        ]
        size = {"imageWidth": scene.image.width, "imageHeight": scene.image.height}
        document = {"version": "5.4.1", "shapes": shapes, "imagePath": f"..\\{scene.file}", **size}
        write(folder / scene.split / f"{scene.stem}.json", json.dumps(document))


@writer
def create_ml(folder, made):
    def found(name, box):
        x, y, width, height = xywh(box)
        centre = {"x": x + width / 2, "y": y + height / 2}
        return {"label": name, "coordinates": centre | {"width": width, "height": height}}

    save_images(folder, made)
    for split, own in by_split(made).items():
        records = [
            {"image": s.file, "annotations": [found(*each) for each in s.objects]} for s in own
        ]
        write(folder / split / "_annotations.createml.json", json.dumps(records))
