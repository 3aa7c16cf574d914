"""Numbers as the report and the terminal write them."""

from paddleline.models.metric import ACCURACY, Unit

MOST_DIGITS = 6
TIMES = "\N{MULTIPLICATION SIGN}"


def points(change: float, unit: Unit = ACCURACY) -> str:
    """A change, with its sign and without its unit. Only no change at all reads as 0."""
    if abs(change) < 1e-9:
        return "0.0"
    return ("+" if change > 0 else "-") + apart_from(abs(unit.shown(change)), 0, digits=1)


def apart_from(value: float, limit: float, digits: int = 2) -> str:
    """With enough digits to show on which side of the limit it lies."""
    while digits < MOST_DIGITS and (round(value, digits) - limit) * (value - limit) <= 0:
        if value == limit:
            break
        digits += 1
    return f"{value:z.{digits}f}"


def ratio(factor: float, more: str, less: str, same: str) -> str:
    """0.5 is not "0.5 times as fast", but "2.0 times slower"."""
    size = max(factor, 1 / factor)
    if round(size, 1) == 1:
        return same
    return f"{size:.1f}{TIMES} {more if factor > 1 else less}"


def speed(speedup: float) -> str:
    return ratio(speedup, "as fast", "slower", "about as fast")


def shrinkage(factor: float) -> str:
    return ratio(factor, "smaller", "larger", "about as large")
