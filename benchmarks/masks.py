"""What the comparisons for masks share."""

from pathlib import Path

from benchmarks.bench import RUNS, Row, dataset, json_of, peer
from benchmarks.whole_runs import whole_run
from paddleline.config.stored import read_json, write_json


def scripted(data: str, title: str, script: str, *arguments: object) -> Row:
    """A peer, trained on our train split for as many minutes of the processor as our run took."""
    ours = whole_run(data)
    time = read_json(ours / "time.json")
    record = RUNS / f"{data}-{Path(script).stem}.json"
    if not record.exists():
        given = dataset(data), ours / "prepare/manifest.jsonl", *time.values(), *arguments
        write_json(record, json_of(*peer(script, *given), OMP_NUM_THREADS="1"))
    figures = {key: value for key, value in read_json(record).items() if key != "peak_bytes"}
    return {"Data": data, "Model": title, **figures, **time}
