"""A few labels of each class

Each draw takes that many samples of each class at random. Scores are on samples that no run was
given: flowers' val (736), five of each class of caltech30 (505), and banking77's test (3,080).

The script is the MobileNetV3-large one from "Against the plain script", for 20 epochs. The probe is
scikit-learn's logistic regression on standardised features from PyTorch. For photos they are
ConvNeXt-tiny's or DINOv2-small's, whichever scores better on that test, and for texts MiniLM-L6's.

Ours is the recommended bundle of `init` and `snakemake --cores 8`, without the review of labels.
Its budget is the script's time from a file to the answer, and its unlabelled photos are the rest of
flowers' train split. Minutes are the processor's, with the run held to one core by `taskset`.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.against_scripts import SCRIPTS, YARDSTICK, seeds
from benchmarks.answers import scripts_answer, scripts_network, turn_on
from benchmarks.bench import RUNS, TEXTS, Row, json_of, peer, processor_minutes
from benchmarks.draws import Draw, over_draws
from benchmarks.within_budgets import described, shipped_by
from paddleline.measure.latency import time_in_turns
from paddleline.models.runtime import Runtime
from paddleline.workspace.recipes import budget_settings

FORMATS = {"Draws": "{}", "Top-1": "{:.1%}", "Minutes": "{:.0f}"}
SCRIPT_EPOCHS = 20


def script(draw: Draw) -> Row:
    arguments = SCRIPTS[YARDSTICK], draw.root, draw.manifest, draw.seed, RUNS / "few.onnx"
    return {"Top-1": json_of(*peer("timm_script.py", *arguments, SCRIPT_EPOCHS))["top1"]}


def probe(draw: Draw) -> Row:
    networks = ["minilm"] if draw.data in TEXTS else ["convnext", "dino"]
    return {"Top-1": max(draw.probe(network, []) for network in networks)}


def top1(bundle: Path, draw: Draw) -> float:
    return float(json_of("paddleline", "evaluate", bundle, draw.folder / "test", "--json")["top1"])


def ours(draw: Draw, name: str = "", settings: Row | None = None) -> Row:
    started = processor_minutes()
    kept = shipped_by(draw.name + name, draw.folder / "train", settings or {})
    minutes = processor_minutes() - started
    network = described(kept)["Network"]
    return {"Network": network, "Top-1": top1(kept / "bundle", draw), "Minutes": minutes}


def scripts_budget(draw: Draw) -> Row:
    photos = [file.read_bytes() for file in draw.files["train"][::7]]
    turn = turn_on(photos, partial(scripts_answer, Runtime(scripts_network(), 1)))
    return budget_settings(max_latency_ms=round(float(np.median(time_in_turns([turn], 3))), 2))


def within_budget(draw: Draw) -> Row:
    return ours(draw, "-budget", scripts_budget(draw))


def with_unlabelled(draw: Draw) -> Row:
    more = {"search.unlabelled": str(draw.folder / "rest")}
    return ours(draw, "-unlabelled", scripts_budget(draw) | more)


MODELS = {
    script: "the script",
    probe: "the probe",
    ours: "ours, no settings",
    within_budget: "ours, within the budget",
    with_unlabelled: "the same, with unlabelled photos",
}
SETS = {
    ("flowers", 10): list(MODELS),
    ("flowers", 30): [script, probe, ours, within_budget],
    ("caltech30", 10): [script, probe, ours, within_budget],
    ("banking77", 10): [probe, ours],
}


def measure() -> Iterator[Row]:
    for (data, count), runners in SETS.items():
        draws = [Draw(data, count, seed) for seed in seeds()]
        for runner in runners:
            about = {"Data": f"{data}, {count} a class", "Model": MODELS[runner], "Network": ""}
            yield about | over_draws(runner, draws)
