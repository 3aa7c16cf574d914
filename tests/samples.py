"""Small data sets, models and commands for tests."""

import io
import os
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from paddleline.data.cache import open_cache
from paddleline.image_labels.images import open_source
from paddleline.image_labels.params import ClassParams
from paddleline.labels.params import SplitParams
from paddleline.sources.packing import pack_cache
from paddleline.sources.source import source_and_labels
from paddleline.tasks.classification.labels import PART as LABELS
from paddleline.vision.images.params import PreprocessParams

COLOURS = {"blue": (0, 0, 120), "green": (0, 120, 0), "red": (120, 0, 0)}


def picture(seed, size=(40, 32), tint=(60, 60, 60)):
    """Smooth like a photo, and different for each seed."""
    random = np.random.default_rng(zlib.crc32(str(seed).encode(errors="surrogateescape")))
    coarse = (random.integers(135, size=(5, 5, 3)) + tint).astype(np.uint8)
    return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)


def encoded(image, format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def write_images(folder, names):
    for name in names:
        write(folder / name, encoded(picture(name)))
    return folder


def colour_dataset(folder, per_class=20, size=(40, 32)):
    """Class folders that a model learns in a few steps."""
    for name, tint in COLOURS.items():
        for i in range(per_class):
            write(folder / name / f"{i}.jpg", encoded(picture((name, i), size, tint)))
    return folder


def audit(path, root=None, max_unusable=0.05, memo=None, reading=None, **splits):
    source, labels = source_and_labels(path, root)
    settings = {"source": source, "max_unusable": max_unusable, "splits": SplitParams(**splits)}
    settings |= {"labels": labels} if labels else {}
    return LABELS.audit(ClassParams(**settings, **reading or {}), memo)


def problems(result, *kinds):
    return [(p.kind, p.file, p.line) for p in result.problems if not kinds or p.kind in kinds]


def cached(source, out, jpeg_quality=95, memo=None, folds=0, **rules):
    manifest = audit(source, folds=folds).manifest()
    params = PreprocessParams(**{"size": 16, "jpeg_quality": jpeg_quality, **rules})
    pack_cache(manifest, open_source(source), params, out, memo or out / "memo")
    return open_cache(out)


def relative_error(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    return np.abs(np.asarray(actual) - expected).max() / np.abs(expected).max()


def environment(**variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, **variables}


def run(*command, cwd=None, status=0, **variables):
    """Run a program of this environment, and check its exit status; None accepts any failure."""
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment(**variables), capture_output=True,
        encoding="utf-8", errors="replace",
    )  # fmt: skip
    done.text = done.stdout + done.stderr
    assert done.returncode != 0 if status is None else done.returncode == status, done.text
    return done
