"""Against Ultralytics' nano model

Ours is `init` and `snakemake --cores 8` with no settings, from an ImageNet backbone, held to one
core by `taskset`. YOLO26n then trains on aquarium for as many minutes of the processor as our whole
run took, with its defaults and on one thread. It starts from random weights: its COCO weights were
out of reach, and with them it would do far better. Its own `val` scores it. The files are timed in
turns in ONNX Runtime on one thread, with all their decoding; YOLO26n is exported at its default
640 px, and needs no NMS. Each row is one run, scored on the test split: 72 images of bccd, and 63
of aquarium. Detectors that start from COCO weights are published at about 79% mAP50 on aquarium.
"""

import os
import re
import subprocess
from collections.abc import Iterator

from benchmarks.bench import RUNS, SCRATCH, Row, dataset, processor_minutes, seconds_of
from benchmarks.whole_runs import COSTS, against_last, variants, whole_run
from paddleline.config.stored import read_json, write_json
from paddleline.workspace.documents import read_document, write_document

FORMATS = dict.fromkeys(("mAP50", "mAP"), "{:.1%}") | COSTS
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
    rows = [*variants("bccd", figures), *variants("aquarium", figures)]
    minutes = read_json(whole_run("aquarium") / "time.json")["Processor minutes"]
    return against_last([*rows, nano("aquarium", minutes)])
