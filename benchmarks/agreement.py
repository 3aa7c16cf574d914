"""The same answers everywhere

Flowers' `base` on 200 photos, against the Python API in ONNX Runtime. Few are square, and every
fourth is stored on its side, with an EXIF tag that turns it upright. The C++ example is built where
`PADDLELINE_ONNXRUNTIME_CPP` is set.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from PIL import ExifTags, Image

import paddleline
from benchmarks.bench import Row, dataset, emptied, example, finished_flowers, seconds_of
from benchmarks.serving import started
from paddleline.deploy.runtimes import present_runtimes
from paddleline.sources.walking import sample_files
from paddleline.vision.images.files import IMAGE_FILES

FORMATS = {"Same top-1": "{:.1%}", "Largest score gap": "{:.0e}"}
COUNT = 200


def write_photos(source: Path, folder: Path) -> list[Path]:
    files = sample_files([source], IMAGE_FILES)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for number in range(COUNT):
        file = files[number * len(files) // COUNT]
        copy = folder / f"{number:03}.jpg"
        if number % 4:
            copy.write_bytes(file.read_bytes())
        else:
            Image.open(file).convert("RGB").rotate(90, expand=True).save(
                copy, exif=exif, quality=95
            )
    return sample_files([folder], IMAGE_FILES)


def json_lines(*command: object) -> list[Any]:
    return list(map(json.loads, subprocess.check_output(list(map(str, command))).splitlines()))


def cpp_classifier(runtime: str) -> Path:
    build = emptied("cpp")
    seconds_of("cmake", "-S", example("cpp"), "-B", build, f"-DCMAKE_PREFIX_PATH={runtime}")
    seconds_of("cmake", "--build", build)
    return build / "classify"


def measure() -> Iterator[Row]:
    work = finished_flowers().set({"export.formats": ["ort", "ncnn"]})
    work.run("export@base")
    bundle = str(work.folder / "results/export/base")
    photos = emptied("photos")
    files = write_photos(dataset("flowers") / "val", photos)
    model = paddleline.load(bundle)
    expected = model.predict(files)
    ways = {
        "evaluate": model.answers(model.logits(file.read_bytes() for file in files)),
        "predict": json_lines("paddleline", "predict", bundle, photos, "--json"),
    }
    with started("paddleline", "serve", bundle, "--port") as (port, _):
        url = f"http://127.0.0.1:{port}/predict"
        ways["server"] = [json.load(urlopen(url, file.read_bytes())) for file in files]
    for name in present_runtimes(model.bundle)[1:]:
        ways[name] = paddleline.load(bundle, runtime=name).predict(files)
    runtime = os.environ.get("PADDLELINE_ONNXRUNTIME_CPP")
    if runtime:
        ways["C++"] = json_lines(cpp_classifier(runtime), bundle, *files)
    for name, answers in ways.items():
        pairs = [(a["labels"][0], b["labels"][0]) for a, b in zip(answers, expected, strict=True)]
        same = sum(a["name"] == b["name"] for a, b in pairs) / len(pairs)
        gap = max(abs(a["score"] - b["score"]) for a, b in pairs)
        yield {"Way": name, "Same top-1": same, "Largest score gap": gap}
