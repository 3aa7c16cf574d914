"""An entry whose file has been opened, and found usable."""

from dataclasses import dataclass

from paddleline.labels.listing import Entry


@dataclass(slots=True)
class Inspected:
    entry: Entry
    digest: bytes
    pixels: int  # or any other measure by which an original is larger than its copies
    picture: int  # shared by exact and near duplicates
    shape: tuple[int, int] = (0, 0)  # of an upright image
    lookalike: int | None = None  # shared by those that look much alike, copies or not
    extent: tuple[float, float] | None = None  # of the values, where they have more than 8 bits
    scene: int | None = None  # shared by the clips that surely show one
    fold: int | None = None  # of a training sample that cross-validation holds out
