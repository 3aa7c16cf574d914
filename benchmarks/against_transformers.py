"""Against a plain Transformers script

Ours is `init` and `snakemake --cores 8` with no settings; sst2 and wnut17 leave out pruning, with
`--recipe finetune`. The script fine-tunes the same encoder, all-MiniLM-L6-v2, on our train split:
AdamW at 1e-4, a linear schedule, batches of 32 grouped by length, and 5, 3 and 8 epochs, of which
it keeps the last. The score is top-1 or, for wnut17, span F1, on the test split and from one seed.
The script's is that of its float model, and its speed that of its ONNX file under ONNX Runtime's
dynamic INT8. All are timed in turns on one thread, at the data's typical length. The test splits
of sst2 and wnut17 have been scored under earlier defaults too. wnut17's has a space after each `@`,
which its train split has not, and knowing that led to our rule for such signs.
"""

from collections.abc import Iterator

from onnxruntime.quantization import quantize_dynamic

from benchmarks.bench import RUNS, TEXTS, Row, json_of, peer, processor_minutes
from benchmarks.whole_runs import COSTS, against_last, variants, whole_run
from paddleline.config.stored import read_json, write_json
from paddleline.deploy.bundle import open_bundle
from paddleline.tasks.text.model.params import ENCODERS

FORMATS = {"Score": "{:.1%}", **COSTS, "ms": "{:.2f}", "Speed": "{:.2f}x"}
EPOCHS = {"banking77": 5, "sst2": 3, "wnut17": 8}


def scripted(data: str) -> Row:
    record, in_float, int8 = (
        RUNS / f"{data}-script{end}" for end in (".json", ".onnx", "-int8.onnx")
    )
    if not record.exists():
        manifest = whole_run(data) / "prepare/manifest.jsonl"
        started = processor_minutes()
        result = json_of(
            *peer("transformers_script.py", ENCODERS["minilm-l6"], manifest, EPOCHS[data], in_float)
        )
        quantize_dynamic(in_float, int8)
        write_json(
            record, {"Score": result["score"], "Processor minutes": processor_minutes() - started}
        )
    return {"Data": data, "Model": "the script", **read_json(record), "file": int8}


def measure() -> Iterator[Row]:
    for data in TEXTS:
        results = whole_run(data)
        metric = "f1" if data == "wnut17" else "top1"
        rows = [*variants(data, {"Score": metric}), scripted(data)]
        rules = open_bundle(results / "export/base").model.preprocessing
        yield from against_last(rows, rules.typical)
