"""A case gives its files, then what each image must be read as, or the words of its refusal."""

import io
import json
from dataclasses import dataclass, field

import numpy as np
import openpyxl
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
