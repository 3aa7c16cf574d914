"""A long video as labelled spans of time. Only one window's frames are held at once."""

from collections.abc import Iterable, Iterator
from statistics import mean
from typing import Any

import numpy as np

from paddleline.tasks.video.data.params import Preprocessing
from paddleline.vision.clips.reading import Clip
from paddleline.vision.images.resize import evaluation_view


def windows(clip: Clip, rules: Preprocessing, seconds: float) -> Iterator[np.ndarray]:
    """The model's input for each stretch of `seconds`, by the frames' own times."""
    places = rules.chosen_places()
    done = 0
    views: list[np.ndarray] = []
    for frame in clip.frames():
        view = None
        while frame.end > (done + places[len(views)]) * seconds:
            view = evaluation_view(frame.pixels(), rules) if view is None else view
            views.append(view)
            if len(views) == rules.frames:
                yield np.stack(views)
                done += 1
                views = []
    if len(views) >= rules.frames / 2:
        yield np.stack(views + views[-1:] * (rules.frames - len(views)))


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
