"""Boxes and masks."""

import numpy as np
from PIL import Image
from samples import encoded

from layouts.parts import (
    ITEMS,
    MASK,
    TREES,
    VOC,
    Case,
    case,
    images,
    in_splits,
    part,
    rows,
    split_of,
    studio_task,
    text,
)


@case
def coco():
    def instances(split):
        listed = [{"id": i, "file_name": f"{i}.jpg"} for i, _ in part(split)]
        boxes = [{"image_id": i, "category_id": 1, "bbox": [1, 1, 5, 5]} for i, _ in part(split)]
        return {"images": listed, "annotations": boxes, "categories": [{"id": 1, "name": "ash"}]}

    tables = {f"annotations/instances_{s}2017.json": instances(s) for s in ("train", "val")}
    return Case(in_splits("{s}2017/{i}.jpg"), tables, "boxes.*COCO")


@case
def voc():
    files = {f"Annotations/{i}.xml": VOC for i, _ in ITEMS}
    return Case(images("JPEGImages/{i}.jpg"), files, "boxes.*VOC")


@case
def yolo():
    files = {f"{split_of(i)}/labels/{i}.txt": "0 0.5 0.5 0.2 0.2\n" for i, _ in ITEMS}
    return Case(in_splits("{s}/images/{i}.jpg"), files, "boxes.*YOLO")


@case
def yolo_in_folders_by_place():
    files = {f"{c}/{i}.txt": "0 0.5 0.5 0.2 0.2\n" for i, c in ITEMS}
    return Case(images("{c}/{i}.jpg"), files, "boxes.*YOLO", {"layout": "folders"})


@case
def paddle_detection_list():
    files = {f"Annotations/{i}.txt": "?" for i, _ in ITEMS}
    files["train.txt"] = rows("", "JPEGImages\\{i}.jpg Annotations\\{i}.txt")
    return Case(images("JPEGImages/{i}.jpg"), files, "boxes")


@case
def paddle_seg_list():
    files = {f"labels/{i}.png": MASK for i, _ in ITEMS}
    files["train_list.txt"] = rows("", "images/{i}.jpg labels/{i}.png")
    return Case(images("images/{i}.jpg"), files, "masks")


@case
def masks_in_a_folder_of_any_name():
    return Case(images("street/{i}.jpg"), {f"drawn/{i}.png": MASK for i, _ in ITEMS}, "masks")


@case
def boxes_in_a_table():
    table = rows("filename,class,xmin,ymin,xmax,ymax", "{i}.jpg,{c},1,1,9,9")
    return Case(images("{i}.jpg"), {"labels.csv": table}, "boxes", {"label_column": "class"})


@case
def label_studio_boxes():
    tasks = [studio_task(f"{i}.jpg", [c], kind="rectanglelabels") for i, c in ITEMS]
    return Case(images("{i}.jpg"), {"export.json": tasks}, "boxes")


@case
def voc_image_sets():
    files = {f"Annotations/2008_{i:06}.xml": VOC for i, _ in ITEMS}
    for tree in TREES:
        lines = (f"2008_{i:06} {1 if c == tree else -1:2}" for i, c in ITEMS)
        files[f"ImageSets/Main/{tree}_train.txt"] = text("", lines)
    files["ImageSets/Main/train.txt"] = rows("", "2008_{i:06}")
    return Case(images("JPEGImages/2008_{i:06}.jpg"), files, "boxes.*VOC")


@case
def kvasir_seg():
    mask = encoded(Image.fromarray(255 * np.tri(128, 160, dtype=np.uint8)))
    return Case(images("images/{i}.jpg"), {f"masks/{i}.jpg": mask for i, _ in ITEMS}, "masks")


@case
def create_ml():
    box = {"x": 5, "y": 5, "width": 3, "height": 3}
    records = [
        {"image": f"{i}.jpg", "annotations": [{"label": c, "coordinates": box}]} for i, c in ITEMS
    ]
    return Case(images("{i}.jpg"), {"annotations.json": records}, "boxes")
