"""The example recipes

One run of each recipe in examples/, as far as `base`. Scores are on images that no choice has seen:
flowers' val, and the collages' test split.
"""

import sys
from collections.abc import Iterator
from time import perf_counter

from benchmarks.bench import HELD_OUT, Row, dataset, emptied, example, seconds_of, workspace

FORMATS = {"Score": "{:.1%}", "Seconds": "{:.0f}"}


def measure() -> Iterator[Row]:
    collages = emptied("made") / "collages"
    seconds_of(sys.executable, example("make_collages.py"), collages)
    for name, data, settings in (
        ("dinov2", dataset("flowers"), HELD_OUT),
        ("retrieval", dataset("flowers"), HELD_OUT),
        ("multi_label", collages, {}),
    ):
        work = workspace(name, data, example(f"{name}.yaml"), settings)
        started = perf_counter()
        score = work.score("base")
        metric = work.read("evaluate/base.json")["metric"]
        yield {
            "Recipe": name,
            "Data": data.name,
            "Metric": metric,
            "Score": score,
            "Seconds": perf_counter() - started,
        }
