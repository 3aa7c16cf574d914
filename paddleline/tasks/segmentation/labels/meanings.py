"""Which class each value of the masks stands for, which are ignored, and why."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from paddleline.data.names import some
from paddleline.image_labels.mask_files.reading import number_their_objects
from paddleline.image_labels.mask_files.scans import Scan, Value, spelled
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE
from paddleline.tasks.segmentation.labels.legends import Legend

BACKGROUND = "background"
FOREGROUND = "foreground"
BLACK = (0, 0, 0)
SOLID = 0.1  # of a value's pixels. With fewer in squares of 2x2, it may be only a blend of others.
FEW_STRAYS = 3  # fewer such values are taken for thin classes, such as cracks
MOST_VOID = 0.15  # of all pixels

_VOID_WORDS = {"void", "ignore", "ignored", "unlabelled", "unlabeled", "undefined"}
_BACKGROUND_WORDS = {BACKGROUND, "bg", "none", "other"}
# Pascal VOC's palette, which LabelMe and CVAT use too: a number's bits are dealt out to R, G and B.
_VOC_NUMBERS: dict[Value, int] = {
    tuple(sum((n >> 3 * bit + c & 1) << 7 - bit for bit in range(3)) for c in range(3)): n  # type: ignore[misc]
    for n in range(256)
}


class Meanings(NamedTuple):
    names: dict[Value, str | None]  # None: ignored
    classes: list[str]
    strays: set[Value]
    facts: list[str]


def meanings_of(
    scans: list[Scan], values: list[list[Value]], legend: Legend | None, ignore: str
) -> Meanings:
    """`values` are each scan's, and `ignore` is `prepare.ignore`."""
    pixels: Counter[Value] = Counter()
    solid: Counter[Value] = Counter()
    for scan, own in zip(scans, values, strict=True):
        for value, count, solid_count in zip(own, scan.pixels, scan.solid, strict=True):
            pixels[value] += count
            solid[value] += solid_count
    strays = _strays(pixels, solid, legend)
    shares = {value: pixels[value] / pixels.total() for value in sorted(pixels.keys() - strays)}

    words = [] if ignore in ("auto", NONE) else [own.strip().lower() for own in ignore.split(",")]
    void = {value: "as prepare.ignore says" for value in shares if spelled(value) in words}
    if ignore == "auto":
        void = _void_by_convention(shares, legend)
    used = {value: share for value, share in shares.items() if value not in void}
    facts = []
    if legend:
        usual = [BACKGROUND if _word(name) == BACKGROUND else name for name in legend.names]
        names = _from_legend(used, legend._replace(names=usual))
        facts.append(f"Class names: from {legend.origin}")
    elif number_their_objects([[value for value in own if value in used] for own in values]):
        names = {value: FOREGROUND if value else BACKGROUND for value in used}
        facts.append(
            "The masks seem to number their objects, so all but 0 is one class. "
            f"If the numbers are classes, name them with {setting('class_names')}"
        )
    else:
        names = _unnamed(list(used))
        facts.append(f"Class names: none were found. See {setting('class_names')}")

    unwanted = _VOID_WORDS if ignore == "auto" and len(set(names.values())) > 2 else set(words)
    void |= {
        value: f"as it is named {own}" for value, own in names.items() if _word(own) in unwanted
    }
    unmatched = set(words) - {*map(spelled, void), *map(_word, names.values())}
    meant: dict[Value, str | None] = {**names, **dict.fromkeys(void)}
    classes = [name for name in dict.fromkeys(meant.values()) if name]
    listed = [f"{spelled(value)} is {meant[value]}" for value in used if meant[value]]
    facts += [f"Values: {some(listed, 12)}", _why_ignored(void, shares, unmatched)]
    real = [value for value in shares if meant[value]]
    return Meanings(meant | _snapped(strays, real, meant), classes, strays, facts)


def _strays(pixels: Counter[Value], solid: Counter[Value], legend: Legend | None) -> set[Value]:
    """Smoothing, or resizing with blending, leaves many values that occur only along edges."""
    declared = (legend.values or range(len(legend.names) + 1)) if legend else ()
    thin = {value for value in pixels if solid[value] < SOLID * pixels[value]}.difference(declared)
    return thin if len(thin) >= max(FEW_STRAYS, len(pixels) / 2) and thin != set(pixels) else set()


def _snapped(
    strays: set[Value], real: list[Value], meant: dict[Value, str | None]
) -> dict[Value, str | None]:
    """Between two classes, the nearer. Among more, nobody can say which were blended."""
    if len(real) != 2:
        return dict.fromkeys(strays)
    return {
        stray: meant[min(real, key=lambda own: np.abs(np.subtract(own, stray)).sum())]
        for stray in strays
    }


def _number(value: Value) -> int | None:
    return value if isinstance(value, int) else _VOC_NUMBERS.get(value)


def _void_by_convention(shares: dict[Value, float], legend: Legend | None) -> dict[Value, str]:
    by_number = {_number(value): value for value in shares}
    if None in by_number:
        return {}
    declared = set(map(_number, legend.values or ())) if legend else set()
    others = [number or 0 for number in by_number if number != 255]
    void = {}
    # Beside 0 alone, or beside other grey levels that are meant to be seen, 255 is a class.
    count = len(legend.names) if legend else 0
    are_ids = any(others) and max(others) <= max(count, 2 * len(others), 40)
    if 255 in by_number.keys() - declared and are_ids:
        void[by_number[255]] = "as is usual for 255 among small ids"
    if legend and not legend.values and max(others, default=0) == count > 1:
        is_background = shares.get(by_number.get(0, 0), 0) > 0.5
        lacks_background = is_background and _word(legend.names[0]) not in _BACKGROUND_WORDS
        if not lacks_background and shares[by_number[count]] < MOST_VOID:
            void[by_number[count]] = f"as it is one past the {count} classes of {legend.origin}"
    return void


def _from_legend(used: dict[Value, float], legend: Legend) -> dict[Value, str]:
    """It has the legend's classes in their order, even those that no mask shows."""
    are_colours = any(isinstance(value, tuple) for value in used)
    if legend.values and legend.has_colours == are_colours:
        names = dict(zip(legend.values, legend.names, strict=True))
        zero: Value = BLACK if are_colours else 0
        if zero in used and zero not in names:
            names = {zero: BACKGROUND} | names
        unknown = [spelled(value) for value in used if value not in names]
        if unknown:
            raise _unknown(unknown, legend)
        return names

    numbers = {value: _number(value) for value in used}
    if None in numbers.values() and legend.origin != "prepare.classes":
        raise Unclear(
            f"The masks have colours, such as {spelled(max(used))}, but {legend.origin} gives "
            "none. Write each class's on its line, as in `road 128 64 128`."
        )
    listed = list(legend.names)
    has_background = _word(listed[0]) in _BACKGROUND_WORDS
    top = max(256 if number is None else number for number in numbers.values())
    are_ids = top <= len(listed)
    is_one_short = (top if are_ids else len(used) - 1) == len(listed)
    if is_one_short and not has_background and used.get(min(used), 0) > MOST_VOID:
        listed.insert(0, BACKGROUND)
    if are_ids and top < len(listed):
        values = {number: value for value, number in numbers.items()}
        return {values.get(id_, id_): name for id_, name in enumerate(listed)}
    if len(used) == len(listed):  # such as 0 and 255
        return dict(zip(used, listed, strict=True))
    past = [spelled(value) for value, own in numbers.items() if own is None or own >= len(listed)]
    raise _unknown(past, legend)


def _unknown(values: list[str], legend: Legend) -> Unclear:
    return Unclear(
        f"The masks have the value {some(values)}, for which {legend.origin} has no class. "
        f"Add one, or set {setting('ignore', values[0])}."
    )


def _unnamed(values: list[Value]) -> dict[Value, str]:
    if set(values) <= {0, 255}:
        return {0: BACKGROUND, 255: FOREGROUND}
    return {value: BACKGROUND if value == BLACK else spelled(value) for value in values}


def _why_ignored(void: dict[Value, str], shares: dict[Value, float], unmatched: set[str]) -> str:
    absent = f" No mask has {some(sorted(unmatched))}." if unmatched else ""
    present = [value for value in void if value in shares]
    if not present:
        return f"Ignored: no value.{absent} See {setting('ignore')}"
    share = sum(shares[value] for value in present)
    reasons = " and ".join(dict.fromkeys(void[value] for value in present))
    return (
        f"Ignored: {some(list(map(spelled, present)))}, on {share:.1%} of the pixels, {reasons}."
        f"{absent} To overrule that, see {setting('ignore')}"
    )


def _word(name: str) -> str:
    return name.strip("_ ").lower()
