"""One data set, written in every layout."""

import csv
import io
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from layouts.parts import studio_task, workbook
from samples import audit, encoded, picture, write

NAMES = [
    "ash",
    "Red oak",
    "crème brûlée",
    "猫",
    "кот",
    "o'brien",
    "7 up",
    "a-b",
    "x_y",
    "St. Kitts",
]
SPLITS = ("train", "val", "test")


@st.composite
def data_sets(draw):
    """Rows of an image's stem, its class and its split."""
    classes = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True))
    prefix = draw(st.sampled_from(["", "IMG_", "p ", "é"]))
    rows = [
        (name, split)
        for name in classes
        for split in SPLITS
        for _ in range(draw(st.integers(2, 4)))
    ]
    return [(f"{prefix}{i}", *row) for i, row in enumerate(draw(st.permutations(rows)))]


def as_csv(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def layouts(rows):
    """Each gives the form of an image's path, and the other files."""
    classes = sorted({name for _, name, _ in rows})
    part = {split: [(i, c) for i, c, own in rows if own == split] for split in SPLITS}
    table = [("file", "label", "split"), *((f"{i}.jpg", c, s) for i, c, s in rows)]
    records = [dict(zip(table[0], row, strict=True)) for row in table[1:]]
    name_lists = {f"{s}.txt": "".join(f"{i}.jpg\n" for i, _ in part[s]) for s in SPLITS}

    def by_split(name, write_part):
        return {name.format(s=split): write_part(part[split]) for split in SPLITS}

    def flags(own):
        marked = ([f"{i}.jpg", *(int(c == name) for name in classes)] for i, c in own)
        return as_csv([["filename", *classes], *marked])

    def paddleclas(own):
        return "".join(f"images/{i}.jpg {classes.index(c)}\n" for i, c in own)

    def json_lines(own):
        return "\n".join(json.dumps({"file_name": f"{i}.jpg", "label": c}) for i, c in own)

    yield "{s}/{c}/{i}", {}
    yield "{c}/{s}/{i}", {}
    yield "download/{s}_set/{c}/{i}", {}
    yield "{s}/{c}.{n}", {}
    yield "all/{c}/{i}", name_lists
    yield "{i}", {"labels.csv": as_csv(table)}
    yield "images/{i}", {"my photos.csv": as_csv(table, delimiter=";", quoting=csv.QUOTE_ALL)}
    yield "images/{i}", {"labels.txt": as_csv(table, delimiter="\t").encode("utf-16")}
    yield "part_{half}/{i}", {"meta.csv": as_csv([("image_id", "dx", "set"), *rows])}
    yield "{s}/{i}", {"labels.csv": as_csv((f"{s}/{i}.jpg", c) for i, c, s in rows)}
    yield "{s}/{i}", by_split("{s}/_classes.csv", flags)
    yield "{s}/{i}", by_split("{s}/metadata.jsonl", json_lines)
    yield "images/{i}", by_split("{s}_list.txt", paddleclas) | {"classes.txt": "\n".join(classes)}
    yield "{i}", {"book.xlsx": workbook(Photos=table)}
    yield "{i}", {"data.json": json.dumps(records)}
    yield "{s}/{i}", {"export.json": json.dumps([studio_task(f"{i}.jpg", [c]) for i, c, _ in rows])}


def manifest(path):
    """Without the paths, which are the layout's own."""
    result = audit(path)
    assert not result.blockers
    return result.classes, sorted(sample[1:] for sample in result.manifest().samples)


@settings(max_examples=8, phases=[Phase.generate])  # each example is slow, so none is shrunk
@given(data_sets())
def test_every_layout_gives_one_manifest(rows):
    photos = {stem: encoded(picture(stem)) for stem, _, _ in rows}
    manifests = {}
    with TemporaryDirectory() as scratch:
        for number, (form, files) in enumerate(layouts(rows)):
            folder = Path(scratch, str(number))
            for n, (i, c, s) in enumerate(rows):
                write(folder / f"{form.format(i=i, c=c, s=s, n=n, half=n % 2)}.jpg", photos[i])
            for name, content in files.items():
                write(folder / name, content)
            manifests[form, *files] = manifest(folder)
        manifests["packed"] = manifest(Path(shutil.make_archive(folder, "gztar", folder)))
    classes, samples = first = manifests["{s}/{c}/{i}",]
    assert sorted((classes[label], split) for _, split, (label,) in samples) == sorted(
        row[1:] for row in rows
    )
    assert [layout for layout, own in manifests.items() if own != first] == []
