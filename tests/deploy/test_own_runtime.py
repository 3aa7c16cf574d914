"""A bundle runs in the runtime that it was scored in."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from bundles import bundle_of, scores_of
from samples import encoded, picture, run

import paddleline
from paddleline.deploy import packing
from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.runtimes import present_runtimes
from paddleline.errors import UserError
from paddleline.models import cpu_runtimes
from paddleline.models.runtime import Runtime
from paddleline.models.storage import load_model

FILES = [encoded(picture(number)) for number in range(70)]


@pytest.fixture(scope="module")
def model(bundle):
    return load_model(bundle.with_name("model"))


@pytest.fixture(scope="module")
def in_openvino(model, colours, tmp_path_factory):
    return bundle_of(model, colours, tmp_path_factory.mktemp("openvino"), runtime="openvino")


def scores(predictions):
    return np.array([[own[name] for name in sorted(own)] for own in map(scores_of, predictions)])


def test_it_gives_the_portable_answers_alone_in_bulk_and_on_a_callers_threads(in_openvino):
    expected = scores(paddleline.load(in_openvino, 1, "onnxruntime").predict(FILES))
    assert expected.std(0).min() > 0.01
    predictor = paddleline.load(in_openvino, 2)
    assert predictor.runtime_name == "openvino"
    with ThreadPoolExecutor(4) as pool:
        one_by_one = [answers[0] for answers in pool.map(predictor.predict, FILES)]
    for found in (one_by_one, predictor.predict(FILES)):
        np.testing.assert_allclose(scores(found), expected, atol=1e-4)


def test_the_benchmark_judges_it_in_that_runtime(in_openvino):
    options = "--runtime=onnxruntime", "--seconds=0.01", "--json"
    (row,) = json.loads(run("paddleline", "benchmark", in_openvino, *options).stdout)["bundles"]
    assert list(row["runtimes"]) == ["openvino", "onnxruntime"]
    assert row["latency_ms"] == row["runtimes"]["openvino"]["latency_ms"]


def test_a_machine_without_it_runs_the_portable_form_and_says_so(in_openvino, monkeypatch, capsys):
    monkeypatch.setattr(cpu_runtimes, "find_spec", lambda name: None)
    predictor = paddleline.load(in_openvino)
    assert isinstance(predictor.runtime, Runtime)
    assert "It runs in onnxruntime instead" in capsys.readouterr().err
    portable = f"ONNX Runtime: top1 {predictor.bundle.portable_val['top1']:.1%}"
    assert portable in (in_openvino / "README.md").read_text()


@pytest.mark.parametrize(("sign", "expected"), [(1, "openvino"), (-1, "onnxruntime")])
def test_a_faster_runtime_is_taken_unless_it_loses_accuracy(
    model, colours, tmp_path, monkeypatch, sign, expected
):
    class Distorted(Runtime):
        def run(self, inputs):
            return {name: sign * values for name, values in super().run(inputs).items()}

    def opened(name, files, *_):
        return (Runtime if name == "onnxruntime" else Distorted)(files[0], 1)

    monkeypatch.setattr(packing, "open_model", opened)
    assert open_bundle(bundle_of(model, colours, tmp_path, faster=["openvino"])).runtime == expected


def test_bf16_is_offered_only_for_a_bundle_that_was_scored_in_it(in_openvino, monkeypatch):
    monkeypatch.setattr(cpu_runtimes, "_has_bf16", lambda: True)
    bundle = open_bundle(in_openvino)
    assert "openvino-bf16" not in present_runtimes(bundle)
    assert "openvino-bf16" in present_runtimes(
        bundle.model_copy(update={"runtime": "openvino-bf16"})
    )


def test_bf16_is_scored_where_the_processor_has_it_and_refused_elsewhere(model, colours, tmp_path):
    if not cpu_runtimes.can_run("openvino-bf16"):
        with pytest.raises(UserError, match="cannot run openvino-bf16"):
            bundle_of(model, colours, tmp_path, runtime="openvino-bf16")
        return
    predictor = paddleline.load(bundle_of(model, colours, tmp_path, runtime="openvino-bf16"))
    assert predictor.runtime_name == "openvino-bf16"
    assert predictor.bundle.val["top1"] > predictor.bundle.portable_val["top1"] - 0.15
