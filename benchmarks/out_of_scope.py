"""Questions that are out of scope

Each draw takes 15 of banking77's intents at random, and trains on that many questions of each, with
`init --unsure 10%`. All of the test split is then asked. The questions of the other 62 intents are
about banking too, so they are near to the known ones. No example of them is given.
"""

from collections.abc import Iterator
from random import Random
from statistics import mean

import paddleline
from benchmarks.against_scripts import seeds
from benchmarks.bench import Row
from benchmarks.draws import Draw, link, over_draws
from benchmarks.within_budgets import described, shipped_by

FORMATS = {"Draws": "{}", "Own, kept": "{:.1%}", "Others, caught": "{:.1%}"}
KNOWN = 15
COUNTS = {10: "10", 1000: "all"}


def unsure(draw: Draw) -> Row:
    intents = sorted({file.parent.name for file in draw.files["train"]})
    known = Random(draw.seed).sample(intents, KNOWN)
    files = [file for file in draw.files["train"] if file.parent.name in known]
    data = link(files, draw.folder / "known")
    kept = shipped_by(f"{draw.name}-known", data, {"export.unsure": 0.1})
    answers = paddleline.load(kept / "bundle").predict(
        [file.read_text() for file in draw.files["test"]]
    )
    marked: dict[bool, list[bool]] = {True: [], False: []}
    for file, answer in zip(draw.files["test"], answers, strict=True):
        marked[file.parent.name in known].append(answer["unsure"])
    shares = {"Own, kept": 1 - mean(marked[True]), "Others, caught": mean(marked[False])}
    return {"Network": described(kept)["Network"], **shares}


def measure() -> Iterator[Row]:
    for count, name in COUNTS.items():
        draws = [Draw("banking77", count, seed) for seed in seeds()]
        yield {"Questions of each intent": name, **over_draws(unsure, draws)}
