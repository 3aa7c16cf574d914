"""Every other runtime and format gives the answers of the bundle's ONNX file."""

import os
import shutil

import numpy as np
import onnx
import pytest
from bundles import bundle_of
from google.protobuf import text_format
from networks import every_family, lively_model, model_for
from samples import cached, colour_dataset, picture, relative_error

import paddleline
from paddleline.deploy import mobile
from paddleline.deploy.runtimes import present_runtimes
from paddleline.errors import UserError
from paddleline.models.runtime import Runtime
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.resize import evaluation_view
from paddleline.vision.images.resize_graph import resize_graph

PHOTOS = [np.asarray(picture(i, (50 + 7 * i, 90 - 5 * i), (20 * i, 60, 0))) for i in range(6)]


@pytest.mark.parametrize("runtime", ["openvino", "paddle", "ort", "ncnn"])
def test_a_runtime_gives_the_same_logits(bundle, runtime):
    predictor = paddleline.load(bundle, runtime=runtime)
    assert runtime in present_runtimes(predictor.bundle)
    assert relative_error(predictor.logits(PHOTOS), paddleline.load(bundle).logits(PHOTOS)) < 1e-4


@pytest.mark.parametrize(
    ("runtime", "message"), [("onnxruntime-cuda", "needs onnxruntime-gpu"), ("tf", "Choose from")]
)
def test_a_missing_runtime_is_named_and_never_replaced(bundle, runtime, message):
    with pytest.raises(UserError, match=message):
        paddleline.load(bundle, runtime=runtime)


@pytest.mark.parametrize("fit", ["crop", "stretch"])
@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize("backend", ["pil", "opencv"])
def test_the_resize_graph_gives_the_pixels_of_pil_or_opencv(backend, interpolation, fit):
    rules = Preprocessing(size=24, resize=29, backend=backend, interpolation=interpolation, fit=fit)
    graph = Runtime(resize_graph(rules).SerializeToString(), 1)
    for shape in ((67, 101), (90, 47), (17, 20)):
        photo = np.random.default_rng(0).integers(64, 192, (*shape, 3), np.uint8)
        errors = np.abs(graph(photo[None])[0].astype(int) - evaluation_view(photo, rules))
        assert (errors <= 1).mean() > 0.9 if interpolation == "nearest" else errors.max() <= 1


def test_the_model_with_its_resize_takes_any_photo(bundle):
    whole = Runtime(bundle / "model_with_resize.onnx", 1)
    logits = np.concatenate([whole(photo[None]) for photo in PHOTOS])
    assert relative_error(logits, paddleline.load(bundle).logits(PHOTOS)) < 0.02


def test_the_triton_config_describes_the_model(bundle):
    from tritonclient.grpc import model_config_pb2 as triton

    folder = bundle / "triton/model"
    config = text_format.Parse((folder / "config.pbtxt").read_text(), triton.ModelConfig())
    graph = onnx.load(folder / "1/model.onnx").graph
    for (described,), (real,) in ((config.input, graph.input), (config.output, graph.output)):
        sides = [side.dim_value for side in real.type.tensor_type.shape.dim[1:]]
        assert (described.name, list(described.dims)) == (real.name, sides)
    assert len((folder / config.output[0].label_filename).read_text().splitlines()) == 3


def test_a_format_that_answers_differently_fails_the_export(colours, tmp_path, monkeypatch):
    other = bundle_of(model_for(colours, 1), colours, tmp_path / "other", formats=["ort"])
    monkeypatch.setattr(
        mobile, "write_ort", lambda to: shutil.copytree(other / "mobile", to / "mobile")
    )
    with pytest.raises(UserError, match="The ort model's outputs differ"):
        bundle_of(model_for(colours), colours, tmp_path, formats=["ort"])


@pytest.mark.slow
@every_family
def test_a_family_runs_in_every_runtime(name, tmp_path):
    model = lively_model(name)
    data = cached(
        colour_dataset(tmp_path / "data", 5), tmp_path / "cache", size=model.info.preprocessing.size
    )
    bundle = bundle_of(model, data, tmp_path, formats=["with_resize", "ort", "ncnn"])
    expected = paddleline.load(bundle).logits(PHOTOS)
    for runtime in ("openvino", "paddle"):
        assert (
            relative_error(paddleline.load(bundle, runtime=runtime).logits(PHOTOS), expected) < 1e-3
        )


@pytest.mark.skipif(
    not os.environ.get(mobile.LITE_PYTHON), reason=f"{mobile.LITE_PYTHON} is not set"
)
def test_paddle_lites_converter_writes_a_model_with_all_the_weights(colours, tmp_path):
    bundle = bundle_of(model_for(colours), colours, tmp_path, formats=["paddle_lite"])
    sizes = [(bundle / name).stat().st_size for name in (mobile.LITE_FILE, "model.onnx")]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.1)
