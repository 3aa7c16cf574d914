"""Every task, from raw files through every stage to a served answer.

`sequences` sees no pixels. It lives in tests/own_tasks, and the core has never heard of it.
"""

import json
import os
import sys
from collections.abc import Callable
from typing import NamedTuple
from urllib.request import urlopen

import clips
import numpy as np
import outlined
import pictured
import pytest
import scenes
import sentences
from bundles import served
from imports import ROOT
from samples import colour_dataset, run, write
from workspaces import ENGINES, ran, summary

import paddleline
from paddleline.workspace.documents import read_document

pytestmark = pytest.mark.pipeline

OWN_TASKS = str(ROOT / "tests/own_tasks")
QUICK = {"benchmark.seconds": 0.01, "benchmark.runtimes": [], "quantize.method": "minmax"}
QUICK |= {"export.runtime": "onnxruntime"}  # on any processor
SMALL = {"preprocess.size": 16, "train.epochs": 5, "train.batch_size": 8, "prune.epochs": 1}
DENSE = {
    "preprocess.size": 96,
    "train.model": "mobilenetv3_small_100",
    "train.epochs": 24,
    "train.head_lr": 1e-2,
    "train.ema": 0,
    "prune.multiple": 8,
    "prune.images": 16,
}
WRITTEN = {"train.lr": 5e-3, "train.solve_head": 0, "train.freeze": "[]", "prune.lr": 3e-3}
WRITTEN |= {"prune.multiple": 8, "train.batch_size": 16, "train.epochs": 10, "prune.epochs": 4}
THREE_VARIANTS = {
    "branches.quantize": "[pruned]",
    "branches.export": "[base, pruned, pruned-int8]",
}


def digit_sequences(folder):
    random = np.random.default_rng(0)
    for name, bounds in {"low": (0, 4), "middle": (3, 7), "high": (6, 10)}.items():
        for number in range(60):
            digits = random.integers(*bounds, size=random.integers(8, 15))
            write(folder / name / f"{number}.seq", " ".join(map(str, digits)))
    return folder


def tagged_colours(folder):
    files = sorted(colour_dataset(folder).glob("*/*.jpg"))
    tags = {"red": "red|warm", "green": "green|cool", "blue": "blue|cool"}
    rows = [f"{file.relative_to(folder)},{tags[file.parent.name]}" for file in files]
    return write(folder / "labels.csv", "\n".join(["image,labels", *rows]))


def names(answer):
    return [label["name"] for label in answer["labels"]]


class Case(NamedTuple):
    task: str
    data: Callable
    settings: dict
    file: str
    is_right: Callable
    metric: str
    least: float = 0.85
    first_output: str = "logits"
    max_drop: float = 0
    flags: tuple[str, ...] = ()

    @property
    def takes_seeds(self):
        return self.task == "generation"

    def is_good(self, figure):
        return figure < self.least if self.metric == "kid" else figure > self.least


CASES = {
    "sequences": Case(
        "sequences",
        digit_sequences,
        {"quantize.method": "qat", "quantize.epochs": 1},
        "high/0.seq",
        lambda answer: answer["class"] == "high" and 6 < answer["mean"] < 9 <= answer["length"] + 1,
        "f1",
    ),
    "single-label at 96x192": Case(
        "classification",
        lambda folder: colour_dataset(folder, size=(150, 110)),
        SMALL | {"preprocess.size": "[96, 192]", "train.model_options": "{width: 8}"},
        "red/0.jpg",
        lambda answer: names(answer)[0] == "red",
        "top1",
    ),
    "multi-label, letterboxed": Case(
        "classification",
        tagged_colours,
        SMALL | {"preprocess.fit": "letterbox", "train.epochs": 12},
        "red/0.jpg",
        lambda answer: set(names(answer)) == {"red", "warm"},
        "map",
    ),
    "retrieval": Case(
        "classification",
        colour_dataset,
        SMALL | {"train.task": "retrieval", "train.embedding": 8},
        "red/0.jpg",
        lambda answer: np.linalg.norm(answer["embedding"]) == pytest.approx(1),
        "recall1",
    ),
    "detection": Case(
        "detection",
        lambda folder: scenes.roboflow_voc(
            folder, [s._replace(split="all") for s in scenes.scenes(128)]
        ),
        DENSE | {"export.runtime": "openvino"},
        "all/photo 0.jpg",
        lambda answer: len(answer["boxes"]) == 2,
        "box_map",
        0.5,
        "scores",
    ),
    "segmentation": Case(
        "segmentation",
        lambda folder: outlined.indices(
            folder, [s._replace(split="all") for s in outlined.made(96)]
        ),
        DENSE,
        "all/images/photo 0.jpg",
        lambda answer: 0.7 < answer["areas"]["background"] < 0.9,
        "miou",
        0.8,
    ),
    "instances": Case(
        "instances",
        lambda folder: outlined.labelme(
            folder, [s._replace(split="all") for s in outlined.made(128)]
        ),
        DENSE | {"train.max_boxes": 8, "train.model_options": "{mask_width: 32}"},
        "all/photo 0.jpg",
        lambda answer: [own["mask"]["size"] for own in answer["boxes"]] == [[64, 96]] * 2,
        "mask_map",
        0.4,
        "scores",
    ),
    "video": Case(
        "video",
        clips.directions,
        DENSE | {"train.epochs": 20, "train.head_lr": 4e-3, "preprocess.frames": 4},
        "left/0.mp4",
        lambda answer: names(answer)[0] == "left",
        "top1",
    ),
    "text": Case(
        "text",
        lambda folder: sentences.topic_table(folder, 240).parent,
        WRITTEN,
        "one.txt",
        lambda answer: names(answer)[0] == "weather",
        "top1",
    ),
    "tagging": Case(
        "tagging",
        lambda folder: sentences.span_records(folder).parent,
        WRITTEN,
        "one.txt",
        lambda answer: [span["text"] for span in answer["spans"]] == ["Ada Lovelace", "北京"],
        "f1",
    ),
    "image_to_image": Case(
        "image_to_image",
        pictured.noisy_pairs,
        {"train.epochs": 60, "train.lr": 5e-3, "train.model_options": "{width: 32, blocks: 1}"},
        "noisy/0.png",
        lambda answer: np.abs(pictured.pixels_in(answer) - 1.0 * pictured.clean(0)).mean() < 12,
        "psnr",
        25,  # the input has 20
        "planes",
        max_drop=5,
    ),
    "generation": Case(
        "generation",
        lambda folder: colour_dataset(folder, 60, (16, 16)),
        {"train.epochs": 80, "prune.epochs": 40, "train.model_options": "{width: 16}"}
        | {"train.batch_size": 16, "train.critic_width": 16, "train.critic_augment": "[]"},
        "2",  # a seed. The classes take turns, and red is the last of three.
        lambda answer: pictured.pixels_in(answer).mean((0, 1)).argmax() == 0,
        "kid",
        700,  # which its first three epochs do not reach
        "planes",
        max_drop=300,
        flags=("--task=generation",),
    ),
}


@pytest.fixture(autouse=True)
def with_own_tasks(monkeypatch):
    monkeypatch.setenv("PADDLELINE_TASKS", OWN_TASKS)


@pytest.fixture
def own_cores(worker_id):
    """Two runs whose threads spin on the same cores take several times as long as one each."""
    cores = sorted(os.sched_getaffinity(0))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    number = int(worker_id[2:]) if workers > 1 else 0
    os.sched_setaffinity(0, cores[number::workers] or cores)
    yield
    os.sched_setaffinity(0, cores)


def new_workspace(folder, case, settings):
    data = case.data(folder / "data")
    checked = run("paddleline", "check", data, "--json", *case.flags)
    assert json.loads(checked.stdout)["task"] == case.task
    if case.settings is WRITTEN:
        settings = settings | {"train.weights": sentences.tiny_encoder(folder / "tiny")}
    options = [f"--set={key}={value}" for key, value in (QUICK | case.settings | settings).items()]
    options += case.flags
    run("paddleline", "init", folder / "work", "--data", data, "--recipe=default", *options)
    assert read_document(folder / "work/params.yaml")["prepare"]["task"] == case.task
    return folder / "work"


def assert_serves(workspace, variant, case):
    bundle = workspace / "results/export" / variant
    file = workspace.parent / "data" / case.file
    if case.takes_seeds:
        body, (printed,) = case.file.encode(), paddleline.load(bundle).predict(int(case.file))
    else:
        body = file.read_bytes()
        printed = json.loads(run("paddleline", "predict", bundle, file, "--json").stdout)
    with served(bundle, "--workers=1") as server:
        answer = json.load(urlopen(f"{server.url}/predict", body))
        metadata = json.load(urlopen(f"{server.url}/v2/models/model"))
        has_drift = "\npaddleline_drift " in urlopen(f"{server.url}/metrics").read().decode()
    assert has_drift != case.takes_seeds
    assert case.is_right(answer), answer
    assert case.is_right(printed), printed
    assert metadata["outputs"][0]["name"] == case.first_output


@pytest.mark.parametrize(
    ("name", "engine"),
    [
        ("sequences", "snakemake"),
        ("single-label at 96x192", "dvc"),
        pytest.param("sequences", "dvc", marks=pytest.mark.slow),
        pytest.param("multi-label, letterboxed", "snakemake", marks=pytest.mark.slow),
        pytest.param("retrieval", "dvc", marks=pytest.mark.slow),
        ("detection", "dvc"),
        ("segmentation", "snakemake"),
        pytest.param("instances", "snakemake", marks=pytest.mark.slow),
        pytest.param("video", "dvc", marks=pytest.mark.slow),
        ("text", "snakemake"),
        ("tagging", "dvc"),
        ("image_to_image", "snakemake"),
        ("generation", "dvc"),
    ],
)
def test_a_task_goes_from_raw_files_to_a_served_answer(tmp_path, own_cores, name, engine):
    case = CASES[name]
    workspace = new_workspace(tmp_path, case, THREE_VARIANTS)
    assert {"prune@pruned", "quantize@pruned", "report"} <= ran(workspace, engine)
    (other_engine,) = ENGINES.keys() - {engine}
    assert ran(workspace, other_engine) == set()

    variants = summary(workspace)["variants"]
    assert all(case.is_good(row[case.metric]) for row in variants.values()), variants
    assert variants["pruned"]["macs"] <= variants["base"]["macs"] / 2
    smallest = variants["pruned-int8"]
    assert smallest["change_low"] <= smallest["change"] <= smallest["change_high"]
    for variant in variants:
        assert_serves(workspace, variant, case)

    bundle, data = workspace / "results/export/pruned-int8", workspace.parent / "data"
    options = "--split=unseen", "--json"
    scored = run("paddleline", "evaluate", bundle, data, *options, "--out", tmp_path / "scored")
    assert json.loads(scored.stdout)[case.metric] == pytest.approx(smallest[case.metric])
    assert (tmp_path / "scored/index.html").exists()
    options += (f"--max-drop={case.max_drop}",)
    compared = run("paddleline", "compare", bundle.with_name("base"), bundle, data, *options)
    assert json.loads(compared.stdout)["change"] == pytest.approx(smallest["change"])

    if case.task != "sequences":  # each task's INT8 model, as a package
        run("paddleline", "package", bundle, "--target=python", "--out", tmp_path / "package")
        asked = "--class=red" if case.takes_seeds else data / case.file
        packaged = run(sys.executable, tmp_path / "package/predict.py", asked)
        assert case.is_right(json.loads(packaged.stdout))
    else:
        run("paddleline", "benchmark", bundle, "--seconds=0.01", "--runtime=onnxruntime")
        page = (workspace / "results/report/index.html").read_text()
        assert "The digits average 4." in page
        assert "image" not in page.replace("data:image", "").split("</style>")[1].lower()
        pruning = json.loads((workspace / "results/models/pruned/pruning.json").read_text())
        assert pruning["left_whole"] == {"body.2": "the task"}


@pytest.mark.parametrize("engine", ["snakemake", pytest.param("dvc", marks=pytest.mark.slow)])
def test_a_task_without_pixels_is_searched_profiled_and_trained_on_two_processes(tmp_path, engine):
    settings = {
        "search.variants": "[base]",
        "search.networks": "[wide, narrow]",
        "search.sizes": "[8, 12]",
        "search.finalists": "[rival]",
        "train.processes": 2,
        "profile.models": 2,
        "quantize.method": "minmax",
        "branches.quantize": "[rival]",
        "branches.export": "[base, pruned, rival-int8]",
        "branches.scaling": "[base]",
        "prune.macs": 0.8,
        "scaling": "{devices: 1, seconds: 0.1}",
    }
    workspace = new_workspace(tmp_path, CASES["sequences"], settings)
    stages = {stage.partition("@")[0] for stage in ran(workspace, engine)}
    assert stages == read_document(ROOT / "dvc.yaml")["stages"].keys() - {"code"}
    networks = {row["network"] for row in summary(workspace)["variants"].values()}
    assert networks == {"wide", "narrow"}
    assert_serves(workspace, "rival-int8", CASES["sequences"])
