"""Against Ultralytics' nano model

Ours is `init` and `snakemake --cores 8`, from an ImageNet backbone, held to one core by `taskset`.
On aquarium it trains for 8 epochs, a quarter of the default. YOLO26n then trains for as many
minutes of the processor as our whole run took, with its defaults and on one thread. It starts from
random weights: its COCO weights were out of reach, and with them it would do far better. Its own
`val` scores it. The files are timed in turns in ONNX Runtime on one thread, with all their
decoding; YOLO26n is exported at its default 640 px, and needs no NMS. Each row is one run, scored
on the test split: 72 images of bccd, and 63 of aquarium.
"""

import os
import re
import subprocess
from collections.abc import Iterator

import numpy as np

from benchmarks.bench import (
    RUNS,
    SCRATCH,
    Row,
    dataset,
    processor_minutes,
    seconds_of,
    timed,
)
from benchmarks.whole_runs import variants, whole_run
from paddleline.config.stored import read_json, write_json
from paddleline.measure.latency import speedup
from paddleline.workspace.documents import read_document, write_document

FORMATS = {
    "mAP50": "{:.1%}",
    "mAP": "{:.1%}",
    "ms": "{:.1f}",
    "MB": "{:.1f}",
    "Processor minutes": "{:.0f}",
    "Speed against nano": "{:.1f}x",
}
DATA = {"bccd": {}, "aquarium": {"train.epochs": 8}}
ULTRALYTICS = "ultralytics==8.4.190"  # under the AGPL, so it is only ever run as a command


def yolo(*arguments: str) -> str:
    folder = SCRATCH / "ultralytics"
    if not (folder / "bin/yolo").exists():
        seconds_of("uv", "venv", "--quiet", "--allow-existing", folder)
        packages = ULTRALYTICS, "onnx", "onnxslim", "onnxruntime"
        seconds_of("uv", "pip", "install", "--quiet", "--python", folder, *packages)
    variables = {"YOLO_OFFLINE": "1", "YOLO_CONFIG_DIR": str(folder), "OMP_NUM_THREADS": "1"}
    command = [folder / "bin/yolo", *arguments]
    done = subprocess.run(
        command, env=os.environ | variables, cwd=folder, check=True, stdout=subprocess.PIPE
    )
    return done.stdout.decode()


def nano(data: str, minutes: float) -> Row:
    folder = RUNS / f"nano-{data}"
    record, weights = folder / "scores.json", folder / "run/weights/best.pt"
    if not record.exists():
        folder.mkdir(parents=True, exist_ok=True)
        splits = {"train": "train/images", "val": "valid/images", "test": "test/images"}
        names = read_document(dataset(data) / "data.yaml")["names"]
        write_document({"path": str(dataset(data)), **splits, "names": names}, folder / "data.yaml")
        common = f"data={folder / 'data.yaml'}", f"project={folder}", "exist_ok=True", "plots=False"
        yolo("version")
        started = processor_minutes()
        yolo("train", "model=yolo26n.yaml", f"time={minutes / 60}", "name=run", *common)
        used = processor_minutes() - started
        printed = yolo("val", f"model={weights}", "split=test", *common)
        map50, mean = map(float, re.findall(r"^\s*all .*", printed, re.MULTILINE)[-1].split()[-2:])
        yolo("export", f"model={weights}", "format=onnx")
        write_json(record, {"mAP50": map50, "mAP": mean, "Processor minutes": used})
    about = {"Data": data, "Model": "YOLO26n, from random weights", "Network": "640 px"}
    return about | read_json(record) | {"file": weights.with_suffix(".onnx")}


def measure() -> Iterator[Row]:
    figures = {"mAP50": "box_map50", "mAP": "box_map"}
    rows = [row for data, settings in DATA.items() for row in variants(data, settings, figures)]
    ours = read_json(whole_run("aquarium", DATA["aquarium"]) / "time.json")
    rows.append(nano("aquarium", ours["Processor minutes"]))
    times = timed([row["file"] for row in rows])
    for row, own in zip(rows, times, strict=True):
        gain = speedup(times[-1], own)
        size = row.pop("file").stat().st_size / 1e6
        yield row | {"ms": np.median(times[-1]) / gain, "MB": size, "Speed against nano": gain}
