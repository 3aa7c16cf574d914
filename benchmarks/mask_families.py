"""The families for masks

Each learns its set for 8 epochs at 192x256 px, on MobileNetV3-large with its own default widths.
That is a small part of the default work, so the table shows how fast each learns, not how far it
can go. The score is the exported bundle's on the test images at their own size, from one seed:
mIoU for camvid, and mask mAP50 for pennfudan. Latency is on one thread, timed in turns. At this
size camvid is predicted in tiles, and its latency is that of one.
"""

from collections.abc import Iterator

from benchmarks.bench import Row
from benchmarks.families import by_family
from paddleline.tasks.instances.model.params import FAMILIES as INSTANCE_FAMILIES
from paddleline.tasks.segmentation.model.params import FAMILIES as SEMANTIC_FAMILIES

FORMATS = {"Score": "{:.1%}", "ms": "{:.1f}", "MB": "{:.1f}"}
SETS = {"camvid": (SEMANTIC_FAMILIES, "miou"), "pennfudan": (INSTANCE_FAMILIES, "mask_map50")}


def measure() -> Iterator[Row]:
    for data, (families, metric) in SETS.items():
        for row in by_family(data, families, {"Score": metric}):
            yield {"Data": data} | row
