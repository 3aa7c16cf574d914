"""Layouts of public data sets and labelling tools, rebuilt small.

A case gives its files, then what each image must be read as, or the words of its refusal.
"""

import io
import json
from dataclasses import dataclass, field

import numpy as np
from PIL import Image
from samples import encoded, picture, write

TREES = ["ash", "birch", "oak"]
ITEMS = [(i, TREES[i % 3]) for i in range(36)]
VOC = "<annotation><object><name>cell</name><bndbox><xmin>1</xmin></bndbox></object></annotation>"
MASK = encoded(Image.fromarray(np.tri(32, 40, dtype=np.uint8)), "PNG")
CASES = {}


@dataclass
class Case:
    images: dict  # file: its label or labels, then its split if it has one; None if it has no label
    files: dict = field(default_factory=dict)
    refusal: str | None = None
    settled_by: dict | None = None  # the settings that end the refusal
    reported: tuple = ()  # kinds of problem

    def build(self, folder):
        for name in self.images:
            format = "PNG" if name.lower().endswith(".png") else "JPEG"
            write(folder / name, encoded(picture(name), format))
        for name, content in self.files.items():
            is_saved = isinstance(content, str | bytes)
            write(folder / name, content if is_saved else json.dumps(content))
        return folder

    @property
    def expected(self):
        pairs = {f: v if isinstance(v, tuple) else (v, None) for f, v in self.images.items() if v}
        return {
            file: (sorted([labels] if isinstance(labels, str) else labels), split)
            for file, (labels, split) in pairs.items()
        }


def case(build):
    CASES[build.__name__] = build
    return build


def split_of(i):
    return "train" if i < 24 else "val" if i < 30 else "test"


def two_way(i):
    return "train" if i < 24 else "test"


def text(header, lines):
    return "".join(f"{line}\n" for line in [*filter(None, [header]), *lines])


def rows(header, form, items=ITEMS):
    """`form` may hold the image's number `i`, its class `c`, and the class's number `n`."""
    return text(header, (form.format(i=i, c=c, n=TREES.index(c)) for i, c in items))


def images(form, items=ITEMS):
    return {form.format(i=i, c=c): c for i, c in items}


def numbered(form, items=ITEMS):
    return {form.format(i=i, c=c): str(TREES.index(c)) for i, c in items}


def unlabelled(form, count=6):
    return dict.fromkeys(form.format(i=i) for i in range(100, 100 + count))


def in_splits(form, splits=split_of, **folders):
    return {
        form.format(i=i, c=c, s=folders.get(splits(i), splits(i))): (c, splits(i)) for i, c in ITEMS
    }


def part(split, splits=split_of):
    return [(i, c) for i, c in ITEMS if splits(i) == split]


def several(i):
    return [TREES[i % 3]] if i % 2 else sorted({TREES[i % 3], TREES[(i + 1) % 3]})


def flags(names, on="1", off="0", between=","):
    return between.join(on if tree in names else off for tree in TREES)


def multi(form="{i}.jpg", numbers=False):
    name = (lambda tree: str(TREES.index(tree))) if numbers else str
    return {form.format(i=i): list(map(name, several(i))) for i, _ in ITEMS}


def workbook(**sheets):
    import openpyxl

    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, content in sheets.items():
        sheet = book.create_sheet(title)
        for row in content:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def studio_task(image, *answers, kind="choices"):
    results = [[{"from_name": "tree", "type": kind, "value": {kind: own}}] for own in answers]
    annotations = [{"result": result, "was_cancelled": False} for result in results]
    return {"id": 1, "data": {"image": image}, "annotations": annotations, "predictions": []}


# Folders


@case
def splits_called_sets():
    return Case(in_splits("{s}_set/{c}/{i}.jpg", two_way, train="training"))


@case
def intel_scenes():
    labelled = in_splits("seg_{s}/seg_{s}/{c}/{i}.jpg", two_way)
    return Case(labelled | unlabelled("seg_pred/seg_pred/{i}.jpg"), reported=("unlabelled",))


@case
def dogs_and_cats():
    labelled = {f"train/{c}.{i}.jpg": (c, "train") for i, c in ITEMS}
    return Case(labelled | unlabelled("test/{i}.jpg"), reported=("unlabelled",))


@case
def splits_without_labels():
    return Case(unlabelled("train/{i}.jpg") | unlabelled("test/{i}.jpg"), refusal="like splits")


@case
def parts_without_labels():
    files = unlabelled("part_1/{i}.jpg") | unlabelled("part_2/a{i}.jpg")
    return Case(files, refusal="part_1, part_2")


@case
def sizes_as_folders():
    return Case(unlabelled("128x128/{i}.jpg") | unlabelled("64x64/{i}.jpg"), refusal="pixels")


@case
def plant_village():
    files = images("color/{c}/{i}.jpg") | images("grayscale/{c}/{i}.jpg")
    return Case(files, refusal="--class-level", settled_by={"class_level": 2})


@case
def histopathology_by_patient():
    files = {f"{9000 + i // 6}/{i % 2}/{i}.png": str(i % 2) for i, _ in ITEMS}
    return Case(files, refusal="--class-level", settled_by={"class_level": 2})


@case
def mvtec():
    files = {
        f"{thing}/{name}": value
        for thing in ("bottle", "cable")
        for name, value in in_splits("{s}/{c}/{i}.png", two_way).items()
    }
    return Case(files, refusal="--class-level", settled_by={"class_level": 2})


@case
def splits_of_other_names():
    files = in_splits("{s}/{c}/{i}.jpg", two_way, train="learn", test="exam")
    settings = {"split_names": {"learn": "train", "exam": "test"}}
    return Case(files, refusal="--split-names", settled_by=settings)


@case
def radiography_with_masks():
    masks = {f"{c}/masks/{i}.png": MASK for i, c in ITEMS}
    return Case(images("{c}/images/{i}.png"), masks, reported=("mask",))


@case
def ultrasound_with_masks():
    masks = {f"{c}/{c} ({i})_mask.png": MASK for i, c in ITEMS}
    return Case(images("{c}/{c} ({i}).png"), masks, reported=("mask",))


@case
def faces_with_and_without_masks():
    return Case({f"{c}/{i}.png": c for c in ("mask", "no_mask") for i in range(9)})


@case
def valid_and_invalid():
    return Case({f"{c}/{i}.jpg": c for c in ("valid", "invalid") for i in range(9)})


@case
def classes_with_split_words():
    names = ("bullet train", "test tube", "oak")
    return Case({f"{c}/{2020 + i % 2}/{i}.jpg": c for c in names for i in range(9)})


@case
def datumaro_folders():
    return Case(images("{c}/{i}.jpg") | unlabelled("no_label/{i}.jpg"), reported=("unlabelled",))


@case
def calibres():
    return Case({f"{c}/{i}.jpg": c for c in (".22", ".45", "9mm") for i in range(6)})


# Tables


@case
def roboflow_multiclass():
    tables = {
        f"{folder}/_classes.csv": text(
            "filename, ash, birch, oak", (f"{i}.jpg, {flags([c])}" for i, c in part(split))
        )
        for split, folder in (("train", "train"), ("val", "valid"), ("test", "test"))
    }
    return Case(in_splits("{s}/{i}.jpg", val="valid"), tables)


@case
def ham10000():
    table = rows("lesion_id,image_id,dx,age", "HAM_{i},ISIC_{i},{c},4{n}")
    files = {f"part_{1 + i // 18}/ISIC_{i}.jpg": c for i, c in ITEMS}
    return Case(files, {"skin_metadata.csv": table})


@case
def fashion_products():
    lines = (f"{i + 50},{['Men', 'Women'][i % 2]},{c},2012" for i, c in ITEMS)
    files = {f"images/{i + 50}.jpg": c for i, c in ITEMS}
    table = {"styles.csv": text("id,gender,articleType,year", lines)}
    return Case(files, table, "gender, articleType", {"label_column": "articleType"})


@case
def folders_beside_widths():
    table = text("file,width", (f"{c}/{i}.jpg,{32 << i % 2}" for i, c in ITEMS))
    return Case(images("{c}/{i}.jpg"), {"metadata.csv": table})


@case
def folders_beside_other_labels():
    table = text("file,label", (f"{c}/{i}.jpg,{['day', 'night'][i % 2]}" for i, c in ITEMS))
    return Case(images("{c}/{i}.jpg"), {"light.csv": table}, "light.csv", {"layout": "folders"})


@case
def kaggle_ids():
    files = numbered("train/p_{i}.jpg") | unlabelled("test/p_{i}.jpg")
    others = [f"p_{i}" for i in range(100, 106)]
    tables = {
        "train.csv": rows("id_code,diagnosis", "p_{i},{n}"),
        "test.csv": text("id_code", others),
        "sample_submission.csv": text("id_code,diagnosis", (f"{name},0" for name in others)),
    }
    labelled = {file: label and (label, "train") for file, label in files.items()}
    return Case(labelled, tables, reported=("unlisted",))


@case
def numbers_as_ids_beside_an_index():
    table = text(",id,label", (f"{i},{35 - i},{c}" for i, c in ITEMS))
    return Case({f"{35 - i}.jpg": c for i, c in ITEMS}, {"labels.csv": table})


@case
def ten_of_many_listed():
    files = images("{i}.jpg", ITEMS[:10]) | unlabelled("{i}.jpg", 30)
    return Case(
        files, {"labels.csv": rows("file,label", "{i}.jpg,{c}", ITEMS[:10])}, None, None,
        ("unlisted",),
    )  # fmt: skip


@case
def bars_under_label():
    table = text("file,label", (f"{i}.jpg,{'|'.join(several(i))}" for i, _ in ITEMS))
    return Case(multi(), {"labels.csv": table})


@case
def spaces_under_label():
    table = text("file,label", (f"{i}.jpg,{' '.join(several(i))}" for i, _ in ITEMS))
    return Case(multi(), {"labels.csv": table}, "--label-separator", {"label_separator": "space"})


@case
def names_that_share_a_word():
    names = ["hot dog", "dog", "red fox", "arctic fox"]
    table = text("file,labels", (f"{i}.jpg,{names[i % 4]}" for i, _ in ITEMS))
    return Case({f"{i}.jpg": names[i % 4] for i, _ in ITEMS}, {"labels.csv": table})


@case
def several_ids_in_a_list():
    files = multi(numbers=True)
    return Case(files, {"labels.txt": text("", (f"{f} {' '.join(v)}" for f, v in files.items()))})


@case
def two_ids_on_every_line():
    table = text("", (f"{i}.jpg {i % 3} {3 + i % 2}" for i, _ in ITEMS))
    files = {f"{i}.jpg": [str(i % 3), str(3 + i % 2)] for i, _ in ITEMS}
    return Case(files, {"list.txt": table}, "--label-column", {"label_column": "2,3"})


@case
def signed_flags():
    table = text("", (f"{i}.jpg\t{flags(several(i), off='-1')}" for i, _ in ITEMS))
    return Case(multi(numbers=True), {"list.txt": table})


@case
def celeba():
    lines = (f"{i}.jpg  {flags(several(i), ' 1', '-1', ' ')}" for i, _ in ITEMS)
    table = text("36\nash birch oak", lines)
    return Case(multi("img_align_celeba/{i}.jpg"), {"list_attr_celeba.txt": table})


@case
def planet():
    table = text("image_name,tags", (f"train_{i},{' '.join(several(i))}" for i, _ in ITEMS))
    files = {file: (tags, "train") for file, tags in multi("train-jpg/train_{i}.jpg").items()}
    return Case(files, {"train_v2.csv": table})


@case
def chest_xray14():
    header = "Image Index,Finding Labels,Follow-up #,Patient ID,Patient Gender,"
    lines = (f"{i}.png,{'|'.join(several(i))},0,{i // 2},{'MF'[i % 2]}," for i, _ in ITEMS)
    files = {f"images_00{i % 2}/images/{i}.png": (several(i), two_way(i)) for i, _ in ITEMS}
    tables = {
        "Data_Entry_2017.csv": text(header, lines),
        "train_val_list.txt": rows("", "{i}.png", part("train", two_way)),
        "test_list.txt": rows("", "{i}.png", part("test", two_way)),
    }
    return Case(files, tables)


@case
def isic_one_hot():
    lines = (f"ISIC_{i},{flags([c], '1.0', '0.0')}" for i, c in ITEMS)
    files = {f"ISIC_Training_Input/ISIC_{i}.jpg": (c, "train") for i, c in ITEMS}
    return Case(files, {"ISIC_Training_GroundTruth.csv": text("image,ash,birch,oak", lines)})


@case
def one_row_per_label():
    table = text("file,label", (f"{i}.jpg,{name}" for i, _ in ITEMS for name in several(i)))
    return Case(multi(), {"labels.csv": table}, "--multi-label", {"multi_label": True})


@case
def lists_written_by_pandas():
    table = text("file,genre", (f'{i}.jpg,"{several(i)}"' for i, _ in ITEMS))
    return Case(multi(), {"labels.csv": table})


@case
def padded_numbers():
    table = rows("file,label", "{i}.jpg,00{n}")
    return Case({f"{i}.jpg": f"00{i % 3}" for i, _ in ITEMS}, {"labels.csv": table})


@case
def stars():
    tables = {"labels.csv": rows("file,label", "{i}.jpg,{n} star")}
    tables["classes.txt"] = "0 star\n1 star\n2 star\n"
    return Case({f"{i}.jpg": f"{i % 3} star" for i, _ in ITEMS}, tables)


@case
def stars_by_id():
    tables = {"train.txt": rows("", "{i}.jpg {n}"), "classes.txt": "1 star\n2 stars\n3 stars\n"}
    names = ["1 star", "2 stars", "3 stars"]
    return Case({f"{i}.jpg": (names[i % 3], "train") for i, _ in ITEMS}, tables)


@case
def scores():
    table = text("file,target", (f"{i}.jpg,{i * 0.37:.2f}" for i, _ in ITEMS))
    return Case(images("{i}.jpg"), {"labels.csv": table}, "measurements")


@case
def flickr_captions():
    lines = (f"{i}.jpg,A tall {c} stands in field {i} ." for i, c in ITEMS)
    return Case(images("Images/{i}.jpg"), {"captions.txt": text("image,caption", lines)}, "caption")


@case
def gtsrb():
    header = "Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId"
    tables = {
        f"Images/0000{n}/GT-0000{n}.csv": rows(header, "{i}.jpg;40;32;5;5;30;30;{n}", ITEMS[n::3])
        for n in range(3)
    }
    return Case({f"Images/0000{i % 3}/{i}.jpg": f"0000{i % 3}" for i, _ in ITEMS}, tables)


@case
def tiny_imagenet():
    files = {f"train/{c}/images/{i}.jpg": (c, "train") for i, c in part("train")}
    files |= {f"val/images/val_{i}.jpg": (c, "val") for i, c in part("val")}
    table = rows("", "val_{i}.jpg\t{c}\t0\t{n}\t30\t31", part("val"))
    return Case(files | unlabelled("test/images/test_{i}.jpg"), {"val/val_annotations.txt": table})


@case
def folders_and_a_test_table():
    files = {f"train/{c}/{i}.jpg": (c, "train") for i, c in part("train")}
    files |= {f"test/{i}.jpg": (c, "test") for i, c in part("test")}
    return Case(files, {"test.csv": rows("file,label", "{i}.jpg,{c}", part("test"))})


@case
def cub200():
    tables = {
        "images.txt": rows("", "{i} {c}/x_{i}.jpg"),
        "image_class_labels.txt": rows("", "{i} {n}"),
        "classes.txt": "0 ash\n1 birch\n2 oak\n",
    }
    return Case(images("images/{c}/x_{i}.jpg"), tables)


@case
def food101():
    tables = {f"meta/{s}.txt": rows("", "{c}/{i}", part(s, two_way)) for s in ("train", "test")}
    tables["meta/classes.txt"] = text("", TREES)
    return Case(in_splits("images/{c}/{i}.jpg", two_way), tables)


@case
def oxford_pets():
    files = {f"images/{c}_{i}.jpg": (str(i % 3), two_way(i)) for i, c in ITEMS}
    tables = {
        f"annotations/{name}.txt": text(
            "", (f"{c}_{i} {i % 3} {1 + i % 3 // 2} {1 + i % 3 % 2}" for i, c in part(s, two_way))
        )
        for name, s in (("trainval", "train"), ("test", "test"))
    }
    trimaps = {f"annotations/trimaps/{c}_{i}.png": MASK for i, c in ITEMS}
    return Case(files, tables | trimaps, "--label-column", {"label_column": "2"})


@case
def aircraft():
    tables = {
        f"data/images_{level}_{s}.txt": rows("", form, part(s))
        for level, form in (("variant", "{i:07} {c}"), ("manufacturer", "{i:07} maker {i}"))
        for s in ("train", "val", "test")
    }
    tables = {
        name: content if "variant" in name else "".join(f"{x[:15]}\n" for x in content.splitlines())
        for name, content in tables.items()
    }
    settings = {"label_file": "data/images_variant_train.txt"}
    return Case(in_splits("data/images/{i:07}.jpg"), tables, "--label-file", settings)


@case
def imagenette():
    lines = (f"{two_way(i)}/{c}/{i}.jpg,{c},{TREES[i % 2]},{i >= 24}" for i, c in ITEMS)
    table = text("path,noisy_labels_0,noisy_labels_50,is_valid", lines)
    return Case(in_splits("{s}/{c}/{i}.jpg", two_way), {"noisy_imagenette.csv": table})


@case
def fastai_is_valid():
    table = text("name,label,is_valid", (f"{i}.jpg,{c},{i >= 24}" for i, c in ITEMS))
    files = {f"images/{i}.jpg": (c, "val" if i >= 24 else "train") for i, c in ITEMS}
    return Case(files, {"labels.csv": table})


@case
def vertex_ai():
    uses = {"train": "TRAIN", "val": "VALIDATION", "test": "TEST"}
    lines = (f"{uses[split_of(i)]},gs://bucket/x/{i}.jpg,{','.join(several(i))}" for i, _ in ITEMS)
    files = {f"photos/{i}.jpg": (several(i), split_of(i)) for i, _ in ITEMS}
    return Case(files, {"import.csv": text("", lines)})


@case
def paths_of_another_machine():
    table = rows("path,label", "C:\\Users\\me\\trees\\{c}\\{i}.jpg,{n}")
    return Case(numbered("{c}/{i}.jpg"), {"labels.csv": table})


@case
def hugging_face():
    tables = {
        f"{s}/metadata.jsonl": rows("", '{{"file_name": "{i}.jpg", "label": "{c}"}}', part(s))
        for s in ("train", "val", "test")
    }
    return Case(in_splits("{s}/{i}.jpg"), tables)


@case
def fiftyone():
    labels = {"classes": TREES, "labels": {f"x{i}": i % 3 for i, _ in ITEMS}}
    return Case(images("data/x{i}.jpg"), {"labels.json": labels})


@case
def label_studio():
    tasks = [studio_task(f"/data/upload/3/{i:08x}-my_tree_{i}.jpg", [c]) for i, c in ITEMS]
    return Case(images("my tree {i}.jpg"), {"project-3-at-2026-01-05.json": tasks})


@case
def label_studio_csv():
    header = "annotation_id,annotator,choice,created_at,id,image,lead_time"
    table = rows(header, "{i},1,{c},2026-01-05,{i},/data/local-files/?d=my%20trees/{i}.jpg,2.{i}")
    return Case(images("my trees/{i}.jpg"), {"project-3.csv": table})


@case
def spreadsheet():
    content = [["My trees"], [], ["Photo", "Species"], *([f"{i}.jpg", c] for i, c in ITEMS)]
    return Case(images("photos/{i}.jpg"), {"trees.xlsx": workbook(Notes=[["hi"]], Trees=content)})


@case
def oxford_flowers():
    return Case(images("jpg/image_{i:05}.jpg"), {"imagelabels.mat": b"MATLAB"}, "imagelabels.mat")


# Boxes and masks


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
