"""Chooses a recipe from a look at the data."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from statistics import median

from paddleline.image_labels.images import open_source
from paddleline.sources.source import Source
from paddleline.vision.images.decode import ImageError, decode
from paddleline.vision.images.files import may_be_image

SAMPLES = 32
PHOTO_SIDE = 96  # pixels; below this, weights from ImageNet help little
FEW_IMAGES = 2_000
MANY_IMAGES = 20_000
_FIXES_THE_NETWORK = (
    "branches", "preprocess.size", "preprocess.resize", "profile", "prune", "train.code",
    "train.freeze", "train.model", "train.pretrained", "train.task", "train.teacher",
    "train.weights",
)  # fmt: skip


def suggest_recipe(data: Path | Source, settings: Iterable[str] = ()) -> tuple[str, str]:
    """Its name, and the reason. `settings` are the dotted keys that the user has set."""
    source = data if isinstance(data, Source) else open_source(data)
    sides = []
    names = [name for name in source.names if may_be_image(name)]
    for name in sorted(names[:: max(1, len(names) // SAMPLES)], key=source.position):
        with suppress(ImageError, OSError):  # the audit will name it
            sides.append(min(decode(source.read(name)).shape[:2]))
    if not sides:
        return "default", "No image could be read. `paddleline check` says why"
    seen = f"There are {len(names):,} images, about {median(sides):.0f} px on the short side"
    if median(sides) >= PHOTO_SIDE:
        fixed = [key for key in settings if key.startswith(_FIXES_THE_NETWORK)]
        if fixed:
            return "finetune", f"{seen}, so pretrained weights help; {fixed[0]} rules out a search"
        return "search", f"{seen}, so it will look for the pretrained network that suits them"
    if len(names) >= MANY_IMAGES:
        return "scratch", f"{seen}: small, and enough to train a wider network from scratch"
    if len(names) < FEW_IMAGES:
        return "few", f"{seen}: small and few, so a small network gets more and smaller steps"
    return "default", f"{seen}, which suits a small network from scratch"
