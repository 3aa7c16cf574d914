"""Timings from another device decide the search and the verdict."""

import json
import shutil

import numpy as np
import pytest
from networks import photos_for, random_model
from samples import colour_dataset, encoded, picture, run
from workspaces import ran, set_params, summary

from paddleline.config.stored import read_json, write_json
from paddleline.errors import UserError
from paddleline.models.runtime import Runtime
from paddleline.report.cautions import disagreement, on_device
from paddleline.search.candidates.files import PROBE_FILE
from paddleline.search.candidates.graphs import write_graphs
from paddleline.search.candidates.kit import write_kit
from paddleline.search.candidates.part import search_part
from paddleline.search.choice import choose
from paddleline.search.goal import ReportParams
from paddleline.search.measurements import read_measurements
from paddleline.tasks.classification.search.params import SearchParams


@pytest.mark.slow
def test_a_kit_holds_weights_once_and_is_timed_wherever_it_is_moved(colours, tmp_path):
    model = random_model(size=32)
    write_graphs(model, [{"images": photos_for(model)}], tmp_path / "networks/small")
    data = colours.info.model_copy(update={"preprocessing": model.info.preprocessing})
    forms = [{"size": size, "precision": own} for size in (32, 48, 64) for own in ("fp32", "int8")]
    write_json(tmp_path / "networks/small" / PROBE_FILE, {"scores": forms})
    settings = ["small"], 1, "auto"
    sizes = write_kit(tmp_path / "networks", *settings, data, [encoded(picture(0))], tmp_path / "a")
    kit = shutil.move(tmp_path / "a", tmp_path / "kit")
    assert sum(file.stat().st_size for file in kit.iterdir()) < 0.6 * sum(sizes.values())
    rules = data.preprocessing.at_size(48)
    for precision in ("fp32", "int8"):
        whole = search_part(data.task).graph(tmp_path / "networks/small", precision, rules)
        expected, found = (
            Runtime(graph, 1)(rules.example_inputs(2))
            for graph in (whole, kit / f"small-48-{precision}.onnx")
        )
        np.testing.assert_array_equal(found, expected)

    timings = json.loads(run("paddleline", "benchmark", kit, "--json").stdout)
    assert [(own["size"], own["precision"]) for own in timings["candidates"]] == [
        key[1:3] for key in sizes
    ]
    assert timings["around_network_ms"]["file"].keys() == {"32", "48", "64"}


def timings(file, slowness=1, shape=(96, 96, 3)):
    costs = {"size": 96, "precision": "fp32", "size_mb": 1, "samples_per_second": 100}
    document = {
        "task": "classification",
        "hardware": {"processor": file.stem},
        "threads": 1,
        "runtimes": {"fp32": "onnxruntime"},
        "candidates": [
            costs | {"network": network, "input_shape": shape, "network_ms": ms * slowness}
            for network, ms in (("large", 4), ("small", 1))
        ],
        "around_network_ms": {"file": {96: slowness / 2}},
    }
    write_json(file, document)
    return file


def searched(folder, device=None):
    write_json(folder / "teacher.json", {"samples": 100})
    for network, score in (("large", 0.9), ("small", 0.8)):
        row = {"size": 96, "precision": "fp32", "metric": score, "score": score, "samples": 100}
        write_json(folder / network / "probe.json", {"metric": "top1", "scores": [row]})
    here = timings(folder / "here.json")
    candidates, about = read_measurements(folder, here, folder, "file", device)
    plans, account = choose(candidates, SearchParams(), ReportParams(max_latency_ms=10), 1)
    return plans["base"].network, about | account


def measured(network_ms):
    return {"network_ms": network_ms, "decoding_ms": 0.5, "rest_ms": 0.1}


def test_a_slower_device_gets_a_smaller_network_and_is_judged_by_its_own_times(tmp_path):
    assert searched(tmp_path)[0] == "large"
    network, account = searched(tmp_path, timings(tmp_path / "board.json", slowness=5))
    assert network == "small"
    estimates = on_device({"base": measured(1.2), "pruned": measured(0.6)}, account)
    assert estimates["base"]["latency_ms"] == pytest.approx(5 + 5 * 0.6)
    assert estimates["pruned"]["latency_ms"] == pytest.approx(2.5 + 5 * 0.6)
    assert estimates["pruned"]["speedup"] == pytest.approx(8 / 5.5)


def test_timings_of_other_candidates_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"board\.json has no time for large at 96"):
        searched(tmp_path, timings(tmp_path / "board.json", shape=(96, 128, 3)))


@pytest.mark.parametrize(
    ("network_ms", "stage"), [(5, None), (17, "benchmark"), (1, "survey@base")]
)
def test_a_machine_that_changed_its_speed_is_noticed(tmp_path, network_ms, stage):
    cautions = list(disagreement({"base": measured(network_ms)}, searched(tmp_path)[1]))
    assert [f"--single-item {stage}`" in own for own in cautions] == [True] * bool(stage)


@pytest.mark.slow
def test_a_workspace_makes_a_kit_and_follows_its_timings(tmp_path):
    data, work = colour_dataset(tmp_path / "photos", 20, (120, 100)), tmp_path / "work"
    settings = {
        "search.networks": "[mobilenetv3_small_100, mobilenetv4_conv_small]",
        "search.sizes": "[64, 96]",
        "search.teacher": "null",
        "train.epochs": 2,
        "benchmark.runtimes": "[]",
    }
    options = [f"--set={key}={value}" for key, value in settings.items()]
    run("paddleline", "init", work, "--data", data, "--max-latency-ms=500", *options)
    run("paddleline", "kit", cwd=work)
    board = json.loads(run("paddleline", "benchmark", work / "kit", "--json").stdout)
    board["hardware"]["processor"] = "a board"
    board["runtimes"] = {"fp32": "openvino", "int8": "onnxruntime"}
    for own in board["candidates"]:
        own["network_ms"] = 300 if own["size"] == 64 else 700
    write_json(work / "timings.json", board)
    set_params(work, **{"search.timings": "timings.json"})
    assert not {stage for stage in ran(work, "snakemake") if stage.startswith("probe")}
    best = summary(work)["variants"][summary(work)["recommended"]]
    assert (best["image_size"], best["network_ms"]) == (64, pytest.approx(300))
    assert read_json(work / "results/export/base/bundle.json")["runtime"] == "openvino"
    assert "On a board, it should take" in (work / "results/report/verdict.txt").read_text()
