"""Whether every way of running a bundle gives the same answers, on 200 photos.

    uv run python benchmarks/agreement.py BUNDLE PHOTOS [CPP_CLASSIFIER]

Every fourth photo is stored on its side, with an EXIF tag that turns it upright.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import urlopen

from PIL import ExifTags, Image
from serving import started

import paddleline
from paddleline.deploy.pictures import image_files
from paddleline.deploy.runtimes import present_runtimes

COUNT = 200


def write_photos(source: Path, folder: Path) -> list[Path]:
    files, exif = image_files([source]), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for number in range(COUNT):
        file, copy = files[number * len(files) // COUNT], folder / f"{number:03}.jpg"
        if number % 4:
            copy.write_bytes(file.read_bytes())
        else:
            Image.open(file).convert("RGB").rotate(90, expand=True).save(
                copy, exif=exif, quality=95
            )
    return image_files([folder])


def json_lines(*command: object) -> list[Any]:
    return list(map(json.loads, subprocess.check_output(list(map(str, command))).splitlines()))


def main(bundle: str, photos: str, cpp: str | None = None) -> None:
    with TemporaryDirectory() as scratch:
        files, model = write_photos(Path(photos), Path(scratch)), paddleline.load(bundle)
        expected = model.predict(files)
        ways = {
            "evaluate": model.answers(model.logits(file.read_bytes() for file in files)),
            "predict": json_lines("paddleline", "predict", bundle, scratch, "--json"),
        }
        with started("paddleline", "serve", bundle, "--port") as (port, _):
            url = f"http://127.0.0.1:{port}/predict"
            ways["server"] = [json.load(urlopen(url, file.read_bytes())) for file in files]
        for name in present_runtimes(model.bundle)[1:]:
            ways[name] = paddleline.load(bundle, runtime=name).predict(files)
        if cpp:
            ways["C++"] = json_lines(cpp, bundle, *files)
    for name, answers in ways.items():
        pairs = [(a["labels"][0], b["labels"][0]) for a, b in zip(answers, expected, strict=True)]
        same = sum(a["name"] == b["name"] for a, b in pairs) / len(pairs)
        gap = max(abs(a["score"] - b["score"]) for a, b in pairs)
        print(f"{name}: {same:.1%} the same top-1, scores within {gap:.0e}")


if __name__ == "__main__":
    main(*sys.argv[1:])
