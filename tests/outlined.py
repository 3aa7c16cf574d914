"""Small sets of L-shaped objects, written as masks and outlines in each form that people keep."""

import json
from itertools import groupby
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

import numpy as np
import scenes
from coco_reference import rle_of
from PIL import Image
from samples import encoded, picture, write
from scenes import COLOURS, NAMES, save_images

from paddleline.config.tasks import task_module
from paddleline.data.cache import open_cache
from paddleline.labels.part import labels_part
from paddleline.sources.packing import pack_cache
from paddleline.sources.source import source_and_labels

CLASSES = ["background", *NAMES]
PALETTE = np.array([(0, 0, 0), (128, 0, 0), (0, 128, 0)], np.uint8)  # Pascal VOC's
OWN_COLOURS = np.array([(250, 250, 240), *COLOURS.values()], np.uint8)
MASK_WRITERS = {}
OUTLINE_WRITERS = {}


class Shape(NamedTuple):
    name: str
    points: list
    inside: np.ndarray


class Scene(NamedTuple):
    stem: str
    split: str
    image: Image.Image
    shapes: list

    file = scenes.Scene.file

    @property
    def ids(self):
        ids = np.zeros(self.image.size[::-1], np.uint8)
        for shape in self.shapes:
            ids[shape.inside] = CLASSES.index(shape.name)
        return ids


def made(count=24, **options):
    """Those of `scenes`, with a quarter cut out of each rectangle."""
    result = []
    for number, plain in enumerate(scenes.scenes(count, **{"sides": (20, 34)} | options)):
        pixels = np.array(picture(number, plain.image.size, (40, 60, 40)))
        shapes = []
        for name, (x0, y0, x1, y1) in plain.objects:
            x, y = (x0 + x1) // 2, (y0 + y1) // 2
            inside = np.zeros(pixels.shape[:2], bool)
            inside[y0:y1, x0:x1] = True
            inside[y0:y, x:x1] = False
            pixels[inside] = COLOURS[name]
            points = [[x0, y0], [x, y0], [x, y], [x1, y], [x1, y1], [x0, y1]]
            shapes.append(Shape(name, points, inside))
        result.append(Scene(plain.stem, plain.split, Image.fromarray(pixels), shapes))
    return result


def audited(task, path, root=None, **settings):
    source, labels = source_and_labels(path, root)
    paths = {"source": source} | ({"labels": labels} if labels else {})
    params = task_module(task, "params").SECTIONS["prepare"](**paths, **settings)
    return labels_part(task).audit(params)


def cached(task, source, out, **rules):
    audit = audited(task, source)
    params = task_module(task, "params").SECTIONS["preprocess"](**rules)
    pack_cache(audit.manifest(), audit.source, params, out, out / "memo")
    return open_cache(out)


def writer(registry):
    def register(function):
        def write_all(folder, own=None):
            function(folder, own or made())
            return folder

        registry[function.__name__] = write_all
        return write_all

    return register


def png(values, palette=None):
    image = Image.fromarray(values)
    if palette is not None:
        image.putpalette(np.ravel(palette).tolist())
    return encoded(image, "PNG")


def save_masks(folder, own, data, pattern="{split}/masks/{stem}.png"):
    for scene in own:
        write(folder / pattern.format(split=scene.split, stem=scene.stem), data(scene.ids))


def beside_images(folder, own, data, legend_file, legend):
    save_images(folder, own, "{split}/images/{file}")
    save_masks(folder, own, data)
    write(folder / legend_file, legend)


@writer(MASK_WRITERS)
def indices(folder, own):
    beside_images(folder, own, png, "classes.txt", "\n".join(CLASSES))


@writer(MASK_WRITERS)
def indices_in_three_channels_with_no_name_for_0(folder, own):
    beside_images(
        folder, own, lambda ids: png(np.dstack([ids] * 3)), "labels.txt", "\r\n".join(NAMES)
    )


@writer(MASK_WRITERS)
def sixteen_bits(folder, own):
    legend = "\n".join(f"{1000 * id_}: {name}" for id_, name in enumerate(CLASSES))
    beside_images(folder, own, lambda ids: png(ids * np.uint16(1000)), "classes.txt", legend)


@writer(MASK_WRITERS)
def grey_levels(folder, own):
    levels = np.array([0, 128, 255], np.uint8)
    beside_images(folder, own, lambda ids: png(levels[ids]), "classes.txt", "\n".join(CLASSES))


@writer(MASK_WRITERS)
def colours(folder, own):
    rows = (f"{name},{r},{g},{b}" for name, (r, g, b) in zip(CLASSES, OWN_COLOURS, strict=True))
    legend = "\n".join(["name,r,g,b", *rows])
    beside_images(folder, own, lambda ids: png(OWN_COLOURS[ids]), "class_dict.csv", legend)


@writer(MASK_WRITERS)
def optimized_palettes(folder, own):
    def data(ids):
        present, places = np.unique(2 - ids, return_inverse=True)
        return png(places.astype(np.uint8), OWN_COLOURS[2 - present])

    rows = (f"#{bytes(own).hex()}\t{name}" for name, own in zip(CLASSES, OWN_COLOURS, strict=True))
    beside_images(folder, own, data, "label_colors.txt", "\n".join(rows))


@writer(MASK_WRITERS)
def voc(folder, own):
    save_images(folder, own, "JPEGImages/{file}")
    save_masks(folder, own, lambda ids: png(ids, PALETTE), "SegmentationClass/{stem}.png")
    save_masks(folder, own, lambda ids: png(ids * 7, PALETTE), "SegmentationObject/{stem}.png")
    save_images(folder, own, "SegmentationClassVisualization/{file}")
    write(folder / "class_names.txt", "\n".join(["__ignore__", *CLASSES]))
    for split, part in scenes.by_split(own).items():
        write(folder / f"ImageSets/Segmentation/{split}.txt", "\n".join(s.stem for s in part))
    write(folder / "ImageSets/Main/train.txt", "\n".join(scene.stem for scene in own))


@writer(MASK_WRITERS)
def cvat_masks(folder, own):
    rows = (f"{name}:{r},{g},{b}::" for name, (r, g, b) in zip(CLASSES, PALETTE, strict=True))
    legend = "\n".join(["# label:color_rgb:parts:actions", *rows])
    beside_images(folder, own, lambda ids: png(PALETTE[ids]), "labelmap.txt", legend)


@writer(MASK_WRITERS)
def segnet(folder, own):
    save_images(folder, own)
    save_masks(folder, own, png, "{split}annot/{stem}.png")
    write(folder / "classes.txt", "\n".join(CLASSES))


@writer(MASK_WRITERS)
def roboflow(folder, own):
    save_images(folder, own)
    save_masks(folder, own, png, "{split}/{stem}_mask.png")
    rows = [f"{id_}, {name}" for id_, name in enumerate(CLASSES)]
    for split in scenes.by_split(own):
        write(folder / split / "_classes.csv", "\n".join(["Pixel Value, Class", *rows]))


@writer(MASK_WRITERS)
def paddleseg(folder, own):
    """Only the lists say which mask is whose."""
    save_images(folder, own, "a/{file}")
    for number, scene in enumerate(own):
        write(folder / f"b/{number * 7}.png", png(scene.ids, PALETTE))
    for split in scenes.by_split(own):
        lines = (f"a/{s.file} b/{n * 7}.png" for n, s in enumerate(own) if s.split == split)
        write(folder / f"{split}_list.txt", "\n".join(lines))
    write(folder / "labels.txt", "\n".join(CLASSES))


def run_lengths(flat):
    return [0] * bool(flat[0]) + [len(list(run)) for _, run in groupby(flat.tolist())]


def as_coco(folder, own, outline):
    save_images(folder, own)
    for split, part in scenes.by_split(own).items():
        boxed = [scenes.Scene(*s[:3], [(x.name, box_of(x)) for x in s.shapes]) for s in part]
        document = scenes.coco_document(boxed)
        shapes = (shape for scene in part for shape in scene.shapes)
        for record, shape in zip(document["annotations"], shapes, strict=True):
            record["segmentation"] = outline(shape)
        write(folder / split / "_annotations.coco.json", json.dumps(document))


def box_of(shape):
    return *shape.points[0], *shape.points[4]


@writer(OUTLINE_WRITERS)
def coco_polygons(folder, own):
    as_coco(folder, own, lambda shape: [np.ravel(shape.points).tolist()])


@writer(OUTLINE_WRITERS)
def coco_compressed_runs(folder, own):
    as_coco(folder, own, lambda shape: rle_of(shape.inside))


@writer(OUTLINE_WRITERS)
def coco_runs(folder, own):
    as_coco(
        folder, own, lambda s: {"size": s.inside.shape, "counts": run_lengths(s.inside.T.ravel())}
    )


@writer(OUTLINE_WRITERS)
def yolo(folder, own):
    save_images(folder, own, "images/{split}/{file}")
    write(folder / "data.yaml", f"names: {NAMES}")
    for scene in own:
        rows = [
            [NAMES.index(s.name), *np.divide(s.points, scene.image.size).flat] for s in scene.shapes
        ]
        text = "\n".join(" ".join(f"{value:.6g}" for value in row) for row in rows)
        write(folder / f"labels/{scene.split}/{scene.stem}.txt", text)


@writer(OUTLINE_WRITERS)
def labelme(folder, own):
    save_images(folder, own)
    for scene in own:
        shapes = [
            {"label": s.name, "points": s.points, "shape_type": "polygon"} for s in scene.shapes
        ]
        size = {"imageWidth": scene.image.width, "imageHeight": scene.image.height}
        write(folder / scene.split / f"{scene.stem}.json", json.dumps({"shapes": shapes, **size}))


@writer(OUTLINE_WRITERS)
def labelme_in_pieces(folder, own):
    """Each object is two polygons of one group."""
    for file in labelme(folder, own).glob("*/*.json"):
        document = json.loads(file.read_text())
        pieces = []
        for group, shape in enumerate(document["shapes"]):
            a, b, c, d, e, f = shape["points"]
            halves = [a, b, c, c, f, f], [c, c, d, e, f, f]
            pieces += [shape | {"points": points, "group_id": group} for points in halves]
        write(file, json.dumps(document | {"shapes": pieces}))


def as_cvat(folder, own, element):
    save_images(folder, own)
    images = "".join(
        f'<image name="{s.split}/{s.file}" width="{s.image.width}" height="{s.image.height}">'
        f"{''.join(element(shape, quoteattr(shape.name)) for shape in s.shapes)}</image>"
        for s in own
    )
    write(folder / "annotations.xml", f"<annotations>{images}</annotations>")


@writer(OUTLINE_WRITERS)
def cvat_polygons(folder, own):
    def element(shape, label):
        return f'<polygon label={label} points="{";".join(f"{x},{y}" for x, y in shape.points)}"/>'

    as_cvat(folder, own, element)


@writer(OUTLINE_WRITERS)
def cvat_brush(folder, own):
    def element(shape, label):
        x0, y0, x1, y1 = box_of(shape)
        runs = ", ".join(map(str, run_lengths(shape.inside[y0:y1, x0:x1].ravel())))
        place = f'left="{x0}" top="{y0}" width="{x1 - x0}" height="{y1 - y0}"'
        return f'<mask label={label} rle="{runs}" {place}/>'

    as_cvat(folder, own, element)
