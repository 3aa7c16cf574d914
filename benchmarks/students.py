"""A tiny student

One run on banking77 with `init`'s settings, without the pruned variant, and from one seed. The
script is the previous section's: its score is from there, and its speed is that of the same network
under ONNX Runtime's dynamic INT8, after a fast tokenizer. All are timed in turns on one thread,
from each of eight of val's texts to the class.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from onnxruntime.quantization import quantize_dynamic

import paddleline
from benchmarks.answers import SECONDS, turn_on
from benchmarks.bench import HERE, RUNS, SCRATCH, Row, peer, seconds_of
from benchmarks.within_budgets import shipped_by
from paddleline.config.stored import read_json
from paddleline.measure.latency import speedup, time_in_turns
from paddleline.models.runtime import Runtime
from paddleline.tasks.text.data.params import IDS, MASK
from paddleline.tasks.text.data.tokenizer import tokenizer_of
from paddleline.tasks.text.model.params import ENCODERS

FORMATS = {"Top-1": "{:.1%}", "ms": "{:.2f}", "MB": "{:.1f}", "Speed": "{:.1f}x"}
NAME = "student"
BRANCHES = {
    "branches.prune": {"student": "distill"},
    "branches.quantize": ["base", "student"],
    "branches.export": ["base", "base-int8", "student", "student-int8"],
}


def taught() -> Path:
    return shipped_by(NAME, "banking77", BRANCHES)


def scripts_network() -> Path:
    in_float, int8 = RUNS / "encoder.onnx", RUNS / "encoder-int8.onnx"
    if not int8.exists():
        seconds_of(*peer("transformers_export.py", ENCODERS["minilm-l6"], 77, in_float))
        quantize_dynamic(in_float, int8)
    return int8


def scripts_answer(network: Runtime, tokenizer: Any, text: bytes) -> int:
    ids = np.array([tokenizer.encode(text.decode()).ids])
    return int(network({IDS: ids, MASK: np.ones_like(ids)}).argmax())


def measure() -> Iterator[Row]:
    kept = taught()
    texts = [file.read_bytes() for file in sorted((kept / "samples").iterdir())]
    variants = read_json(kept / "summary.json")["variants"]
    models = [paddleline.load(SCRATCH / NAME / row["bundle"], 1) for row in variants.values()]
    tokenizer = tokenizer_of(models[0].info.preprocessing.tokenizer)
    script = partial(scripts_answer, Runtime(scripts_network(), 1), tokenizer)
    answers = [*(model.predict for model in models), script]
    times = time_in_turns([turn_on(texts, answer) for answer in answers], SECONDS)

    stored = read_json(HERE / "results/against_transformers.json")["rows"]
    score = next(
        r["Score"] for r in stored if (r["Data"], r["Model"]) == ("banking77", "the script")
    )
    rows = [(f"ours, {name}", row["top1"], row["size_bytes"]) for name, row in variants.items()]
    rows.append(("the script", score, scripts_network().stat().st_size))
    for (name, top1, size), own in zip(rows, times, strict=True):
        speed = speedup(times[-1], own)
        ms = float(np.median(times[-1])) / speed
        yield {"Model": name, "Top-1": top1, "ms": ms, "MB": size / 1e6, "Speed": speed}
