"""The families of detectors

Each learns bccd for 8 epochs at 192x256 px, on MobileNetV3-large with its own default widths. That
is a fifteenth of the default work, so the table shows how fast each learns, not how far it can go.
Scores are of the exported bundle on the 72 test images, from one seed. Latency is on one thread,
timed in turns.
"""

from collections.abc import Iterator

from benchmarks.bench import Row
from benchmarks.families import by_family
from paddleline.tasks.detection.model.params import FAMILIES
from paddleline.tasks.detection.model.published import FAMILY as PP_PICODET

FORMATS = {"mAP50": "{:.1%}", "mAP": "{:.1%}", "ms": "{:.1f}", "MB": "{:.1f}"}


def measure() -> Iterator[Row]:
    families = [name for name in FAMILIES if name != PP_PICODET]  # it has its own backbone
    return by_family("bccd", families, {"mAP50": "box_map50", "mAP": "box_map"})
