"""What to label next

The model from ten labels of each class, above, runs `paddleline suggest` once on the rest of train,
for twice as many samples as it had. They get their true labels. That is compared with as many
random samples, and with so many that the total is half as large again. The judge is the probe from
above, on DINOv2 or MiniLM. Each figure for random samples is the mean of ten choices.
"""

import csv
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import mean

from benchmarks.against_scripts import seeds
from benchmarks.bench import RUNS, Row, emptied, seconds_of
from benchmarks.draws import Draw, over_draws, result
from benchmarks.few_labels import ours

SHARES = ("Suggested", "Random", "Random, 1.5 times the labels")
FORMATS = {"Draws": "{}", "Labels": "{:,.0f}"} | dict.fromkeys(SHARES, "{:.1%}")
JUDGES = {"flowers": "dino", "banking77": "minilm"}
RANDOM_CHOICES = 10


def suggested(draw: Draw, count: int) -> list[Path]:
    result(ours, draw)
    out = emptied(f"suggested-{draw.name}")
    bundle, rest = RUNS / draw.name / "bundle", draw.folder / "rest"
    seconds_of("paddleline", "suggest", bundle, rest, "--count", count, "--out", out)
    contents = [file.read_bytes() for file in out.glob("images/**/*.*")]
    if not contents:
        with (out / "labels.csv").open(newline="", encoding="utf-8-sig") as file:
            contents = [row["text"].encode() for row in csv.DictReader(file)]
    by_content = {file.read_bytes(): file for file in draw.files["rest"]}
    return [by_content[own] for own in contents]


def against_random(draw: Draw) -> Row:
    judge, had = JUDGES[draw.data], len(draw.files["train"])

    def at_random(count: int) -> float:
        choices = (Random(seed).sample(draw.files["rest"], count) for seed in range(RANDOM_CHOICES))
        return mean(draw.probe(judge, more) for more in choices)

    total = 3 * had
    chosen = draw.probe(judge, suggested(draw, total - had))
    scores = chosen, at_random(total - had), at_random(round(1.5 * total) - had)
    return {"Labels": total, **dict(zip(SHARES, scores, strict=True))}


def measure() -> Iterator[Row]:
    for data in JUDGES:
        draws = [Draw(data, 10, seed) for seed in seeds()]
        yield {"Data": data, **over_draws(against_random, draws)}
