"""A long video is answered stretch by stretch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import mean
from typing import Any

import numpy as np

from paddleline.vision.clips.reading import Clip

LONG = 2  # times the length of a clip in training


def window_seconds(clip: Clip, usual: float) -> float | None:
    """The length near `usual` that divides it evenly, or None if it is not long."""
    return clip.seconds / round(clip.seconds / usual) if clip.seconds >= LONG * usual else None


def windows(
    clip: Clip, places: Sequence[float], seconds: float, view: Callable[[np.ndarray], np.ndarray]
) -> Iterator[list[np.ndarray]]:
    """The views of the frames at these shares of each stretch, by the frames' own times."""
    done = 0
    views: list[np.ndarray] = []
    for frame in clip.frames():
        own = None
        while frame.end > (done + places[len(views)]) * seconds:
            own = view(frame.pixels()) if own is None else own
            views.append(own)
            if len(views) == len(places):
                yield views
                done += 1
                views = []
    if len(views) >= len(places) / 2:
        yield views + views[-1:] * (len(places) - len(views))


def spans(labels: Iterable[list[Any]], seconds: float) -> list[dict[str, Any]]:
    """From each window's labels. Windows in a row with the same label make one span."""
    runs: list[tuple[str, int, list[float]]] = []
    open_runs: dict[str, list[float]] = {}
    for number, own in enumerate(labels):
        open_runs = {label["name"]: open_runs.get(label["name"], []) for label in own}
        for label in own:
            scores = open_runs[label["name"]]
            if not scores:
                runs.append((label["name"], number, scores))
            scores.append(label["score"])
    return [
        {"name": name, "score": mean(scores)}
        | {"start": round(first * seconds, 2), "end": round((first + len(scores)) * seconds, 2)}
        for name, first, scores in runs
    ]
