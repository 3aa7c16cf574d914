"""The report's charts, as SVG. Class names stay out of them, in the page's own text and fonts."""

import base64
import io
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from paddleline.models.metric import ACCURACY, Unit

BLUE = "#2458b3"
GREEN = "#15803d"
GREY = "#8a94a3"
WIDEST_SPAN = 0.15  # of accuracy. One ruined variant must not flatten the rest.


def trade_off(summary: dict[str, Any], costs: dict[str, float], title: str, unit: Unit) -> str:
    """By the estimate that decides. The line is the best that meets the goal, at each cost."""
    axes = _axes(title, f"estimated {summary['metric']} on val")
    points = {name: (cost, summary["variants"][name]["estimate"]) for name, cost in costs.items()}
    allowed = [own for name, own in points.items() if name not in summary["ruled_out"]]
    front: list[tuple[float, float]] = []
    for cost, score in sorted(allowed, key=lambda point: (point[0], -unit.merit(point[1]))):
        if not front or unit.merit(score - front[-1][1]) > 0:
            front.append((cost, score))
    reach = 1.1 * max(costs.values())
    if front:
        axes.step(*zip(*front, (reach, front[-1][1]), strict=True), where="post", color=GREY, lw=1)
    for name, shape in zip(points, cycle("osD^vP<X>")):
        colour = GREEN if name == summary["recommended"] else BLUE
        fill = "white" if name in summary["ruled_out"] else colour
        axes.plot(*points[name], shape, color=colour, mfc=fill, markersize=7, label=name)
    # Names beside close points would collide, and a legend among them would pass for data.
    axes.figure.legend(loc="outside upper right", ncols=2, frameon=False, fontsize="small")
    scores = [score for _, score in points.values()]
    axes.set_xlim(0, reach)
    if unit == ACCURACY:
        lowest = max(min(scores), max(scores) - WIDEST_SPAN)
        axes.set_ylim(max(lowest - 0.015, -0.001), min(max(scores) + 0.015, 1.001))
    if unit.is_fraction:
        axes.yaxis.set_major_formatter(PercentFormatter(1, 1))
    return _svg(axes)


def candidates(search: dict[str, Any]) -> str:
    """A line through each network's sizes: solid in INT8, dotted in float."""
    axes = _axes("latency (ms)", f"{search['metric']} with a frozen backbone")
    axes.figure.set_size_inches(7, 3.6)  # type: ignore[union-attr]
    rings = cycle("osD^v")
    lines: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for row in sorted(search["candidates"], key=lambda row: (row["network"], row["size"])):
        point = row["latency_ms"], row["metric"]
        lines.setdefault((row["network"], row["precision"]), []).append(point)
        if row["variant"]:
            axes.plot(*point, next(rings), color="black", mfc="none", ms=11, label=row["variant"])
    colours = dict(zip(sorted({network for network, _ in lines}), cycle(TABLEAU_COLORS)))
    for (network, precision), points in lines.items():
        style, label = (".-", network) if precision == "int8" else (".:", None)
        axes.plot(*zip(*points, strict=True), style, color=colours[network], lw=1, label=label)
    limit = search["latency_limit_ms"]
    if limit:
        axes.axvline(limit, color=GREY, lw=1)
    axes.figure.legend(loc="outside right upper", frameon=False, fontsize="small")
    axes.set_xlim(left=0)
    metrics = [row["metric"] for row in search["candidates"]]
    axes.set_ylim(max(min(metrics), max(metrics) - WIDEST_SPAN) - 0.01, max(metrics) + 0.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 1))
    return _svg(axes)


def curve(name: str, unit: Unit, by_epoch: dict[int, float]) -> str:
    axes = _axes("epoch", name)
    axes.plot(list(by_epoch), list(by_epoch.values()), ".-", color=BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if name.startswith("val") and unit.is_fraction:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _svg(axes)


def calibration(bins: Sequence[tuple[float, float, float]], score: str) -> str:
    """Each bin is a mean score, the share of it that was right, and its share of all answers."""
    axes = _axes(score, "share that is right")
    scores, right, shares = zip(*bins, strict=True)
    axes.plot((0, 1), (0, 1), color=GREY, lw=1)
    axes.plot(scores, right, color=BLUE, lw=1)
    axes.scatter(scores, right, [12 + 300 * share for share in shares], BLUE, clip_on=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return _svg(axes)


def shares(x: str, y: str, lines: Sequence[tuple[Sequence[float], Sequence[float], str]]) -> str:
    """One share against another. Each line has its two lists of values, and its colour."""
    axes = _axes(x, y)
    for xs, ys, colour in lines:
        axes.plot(xs, ys, color=colour, lw=1.5)
    axes.set(xlim=(0, 1), ylim=(0, 1.01))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return _svg(axes)


def _axes(x: str, y: str) -> Axes:
    axes = Figure((4.6, 3.1), layout="constrained").add_subplot(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8ebf0")
    axes.set_axisbelow(True)
    return axes


def _svg(axes: Axes) -> str:
    file = io.BytesIO()
    with rc_context({"svg.hashsalt": "paddleline"}):
        axes.figure.savefig(file, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
