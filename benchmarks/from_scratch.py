"""cifar10 from scratch

One run of the `scratch` recipe, from 60,000 JPEG files to `base`'s top-1 on the 10,000 test images.
They are JPEG copies, so the figure is not comparable with published ones.
"""

from collections.abc import Iterator

from benchmarks.bench import Row, dataset, workspace

FORMATS = {"Top-1": "{:.1%}", "Minutes": "{:.1f}"}


def measure() -> Iterator[Row]:
    work = workspace("cifar", dataset("cifar10"), "scratch", {})
    seconds = work.run("evaluate@base")
    yield {"Recipe": "scratch", "Top-1": work.score("base"), "Minutes": seconds / 60}
