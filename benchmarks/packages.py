"""The Python package

The bundles are those of the section on drift. The package and `predict` are timed in turns on one
thread, in ONNX Runtime, from a file to the answer. The small photos are 20 of the test split, and
the large one is the first of those at 4000 x 3000. The gap is between their scores, or their areas.
"""

import runpy
import sys
from collections.abc import Iterator
from timeit import timeit

import cv2
import numpy as np

import paddleline
from benchmarks.bench import Row, emptied
from benchmarks.drift_alarms import briefly_trained
from paddleline.package.targets import write_package
from paddleline.threads import limit_threads

FORMATS = {"Package, ms": "{:,.1f}", "predict, ms": "{:,.1f}", "Largest gap": "{:.3f}"}
PHOTOS = 20


def figures_of(answer: dict) -> np.ndarray:
    """Of boxes, the three best scores, since one near its threshold may come or go."""
    scores = [own["score"] for own in answer.get("labels") or answer.get("boxes", ())]
    return np.array(list(answer["areas"].values()) if "areas" in answer else scores[:3])


def measure() -> Iterator[Row]:
    limit_threads(1)
    for data in ("flowers", "bccd", "camvid"):
        bundle, files = briefly_trained(data)
        folder = emptied("package")
        write_package(bundle, "python", folder)
        sys.path.append(str(folder))
        packaged = runpy.run_path(str(folder / "predict.py"))["predict"]
        model = paddleline.load(bundle, threads=1, runtime="onnxruntime")
        small = [folder / f"{number}.jpg" for number in range(PHOTOS)]
        for path, file in zip(small, files, strict=False):
            path.write_bytes(file)
        cv2.imwrite(folder / "large.jpg", cv2.resize(cv2.imread(small[0]), (4000, 3000)))
        for size, paths in (("small", small), ("large", [folder / "large.jpg"] * 5)):
            times, gaps = [], []
            for path in paths:
                calls = (lambda p=path, f=packaged: f(p)), (lambda p=path, m=model: m.predict(p)[0])
                ours, usual = (figures_of(call()) for call in calls)
                gaps += [abs(a - b) for a, b in zip(ours, usual, strict=False)]
                times.append([1000 * timeit(call, number=1) for call in calls])
            figures = *np.median(times, axis=0).tolist(), float(max(gaps))
            yield {"Data": data, "Photos": size} | dict(zip(FORMATS, figures, strict=True))
