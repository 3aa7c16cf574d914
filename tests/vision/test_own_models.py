"""Starting from a model that a user has: PyTorch's files, ONNX, or last week's."""

import json
import os
import pickle
import shutil
import zipfile
from base64 import b64encode
from urllib.request import Request, urlopen

import numpy as np
import pytest
from bundles import bundle_of, served
from imports import ROOT
from networks import fresh_model, photos_for, random_images, random_model
from safetensors.numpy import load_file
from samples import relative_error, run
from workspaces import ran

from paddleline.compress.prune.pruner import Plan, Pruner
from paddleline.errors import UserError
from paddleline.models.info import read_info
from paddleline.models.runtime import Runtime
from paddleline.models.storage import save_model
from paddleline.models.torch_files import read_torch_file
from paddleline.tasks.classification.data.part import CacheInfo
from paddleline.tasks.classification.model.imported import imported_classifier
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.tasks.classification.model.start import starting_model
from paddleline.vision.images.params import Preprocessing

pytestmark = pytest.mark.xdist_group("reference")
slow = pytest.mark.slow


def data_with(classes, size=64, **rules):
    rules = Preprocessing(size=size, **rules)
    return CacheInfo(task="classification", classes=list(classes), preprocessing=rules)


@pytest.fixture(scope="module")
def images():
    return photos_for(fresh_model(size=64), 8)


@pytest.mark.parametrize(
    ("library", "theirs", "ours", "form"),
    [
        ("timm", "lcnet_050", "lcnet_050", "state_dict"),
        ("timm", "lcnet_050", "lcnet_050", "checkpoint"),
        ("timm", "lcnet_050", "lcnet_050", "old"),
        ("timm", "lcnet_050", "lcnet_050", "bfloat16"),
        ("torchvision", "mobilenet_v3_small", "mobilenetv3_small_100", "state_dict"),
        *(
            pytest.param("torchvision", theirs, ours, "state_dict", marks=slow)
            for theirs, ours in {
                "resnet18": "ResNet18",
                "resnet50": "ResNet50",
                "mobilenet_v2": "mobilenetv2_100",
                "mobilenet_v3_large": "mobilenetv3_large_100",
                "efficientnet_b0": "efficientnet_b0",
                "convnext_tiny": "convnext_tiny",
            }.items()
        ),
    ],
)
def test_a_pth_file_gives_pytorchs_logits(reference, images, tmp_path, library, theirs, ours, form):
    file = tmp_path / "model.pth"
    expected = reference("saved_by_torch", library, theirs, images, file, form, 5)
    model = starting_model(TrainParams(model=ours, weights=file, epochs=0), data_with("abcde"))
    assert relative_error(model.infer(images), expected) < 1e-4
    assert relative_error(expected[0], expected[1]) > 0.01


def test_a_pickled_model_is_told_apart_from_its_weights(reference, images, tmp_path):
    reference("saved_by_torch", "timm", "lcnet_050", images, tmp_path / "model.pt", "whole")
    with pytest.raises(UserError, match="holds no state dict"):
        read_torch_file(tmp_path / "model.pt")


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pth_files_pickle_is_not_run(tmp_path, zipped):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    file = tmp_path / "model.pth"
    file.write_bytes(pickle.dumps({"weight": MakesAFolder()}))
    if zipped:
        content = file.read_bytes()
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("model/data.pkl", content)
    with pytest.raises(UserError):
        read_torch_file(file)
    assert not (tmp_path / "ran").exists()


def test_an_onnx_file_of_one_batch_size_that_ends_in_softmax_gives_logits_for_any(
    reference, images, tmp_path
):
    file = tmp_path / "model.onnx"
    expected = reference("saved_by_torch", "timm", "lcnet_050", images, file, "onnx", 5)
    imported = imported_classifier(file, data_with("abcde"))
    assert relative_error(Runtime(imported.model.SerializeToString(), 1)(images), expected) < 1e-4
    save_model(fresh_model("lcnet_050", classes=5, size=64), tmp_path / "ours")
    assert imported.info.macs == read_info(tmp_path / "ours").macs
    with pytest.raises(UserError, match="has 5 outputs, but there are 4 classes"):
        imported_classifier(file, data_with("abcd"))
    with pytest.raises(UserError, match=r"takes images of \[64, 64\]"):
        imported_classifier(file, data_with("abcde", size=32))


@pytest.mark.parametrize("kind", ["model", "bundle"])
def test_last_weeks_head_keeps_its_rows_by_name(colours, tmp_path, capsys, kind):
    whole = random_model(classes=3, size=16)
    whole = whole.with_weights(whole.weights(), classes=["blue", "green", "red"])
    images = random_images(4, 16)
    pruner = Pruner(whole, [], "l2")
    widths = [group.width // (1 if group.locked_by else 2) for group in pruner.channels.groups]
    former = pruner.cut(Plan(tuple(widths), 16, frozenset({"blocks.0"})))
    bundle_of(former, colours, tmp_path)
    params = TrainParams(weights=tmp_path / kind)
    model = starting_model(params, data_with(["Red", "amber", "blue"], size=16))
    logits, expected = model.infer(images), former.infer(images)
    assert relative_error(logits[:, [2, 0]], expected[:, [0, 2]]) < 1e-5
    assert relative_error(logits[:, 1], expected.mean(1)) < 1e-5
    said = capsys.readouterr().err
    assert "New classes since" in said and ": amber." in said and ": green." in said
    assert "were trained with" not in said

    starting_model(params, data_with(former.info.classes, 24, fit="stretch", backend="opencv"))
    said = capsys.readouterr().err
    assert "size 16, not 24; preprocess.fit crop, not stretch; preprocess.backend pil" in said


def test_a_bundle_of_the_first_release_gives_its_models_weights():
    stored = ROOT / "tests/stored/v1"
    info = read_info(stored / "model")
    data = CacheInfo(task=info.task, classes=info.classes, preprocessing=info.preprocessing)
    params = TrainParams(model=info.architecture, weights=stored / "bundle", epochs=0)
    weights = starting_model(params, data).weights()
    for key, values in load_file(stored / "model/model.safetensors").items():
        np.testing.assert_array_equal(weights[key], values)


IMAGENET_ROWS = {"tulips": 986, "daisy": 985, "roses": 989, "sunflowers": 984, "dandelion": 946}


@slow
@pytest.mark.parametrize("suffix", ["onnx", "pth"])
def test_timms_mobilenet_reaches_a_served_bundle_with_timms_answers(
    reference, flowers, tmp_path, suffix
):
    for name in IMAGENET_ROWS:
        (tmp_path / "data" / name).mkdir(parents=True)
        for photo in sorted((flowers / "val" / name).iterdir())[:12]:
            shutil.copy(photo, tmp_path / "data" / name)
    photos = sorted(tmp_path.glob("data/*/*"))[::3]
    network, rows = "mobilenetv3_large_100", list(IMAGENET_ROWS.values())
    expected = reference("timms_classifier", f"{network}.ra_in1k", rows, photos, tmp_path)
    options = ["--weights", tmp_path / f"model.{suffix}", "--classes", ",".join(IMAGENET_ROWS)]
    options.append("--set=export.runtime=onnxruntime")  # in bf16, the logits would differ
    if suffix == "pth":
        options += ["--recipe=existing", f"--set=train.model={network}"]
    run("paddleline", "init", tmp_path / "work", "--data", tmp_path / "data", *options)
    assert {"quantize@base", "benchmark@base-int8", "report"} <= ran(tmp_path / "work", "snakemake")

    def served_logits(variant):
        data = [b64encode(photo.read_bytes()).decode() for photo in photos]
        tensor = {"name": "images", "datatype": "BYTES", "shape": [len(data)], "data": data}
        with served(tmp_path / "work/results/export" / variant) as server:
            body = json.dumps({"inputs": [tensor]}).encode()
            logits, _, labels = json.load(
                urlopen(Request(f"{server.url}/v2/models/model/infer", body))
            )["outputs"]
        return np.reshape(logits["data"], logits["shape"]), labels["data"]

    logits, labels = served_logits("base")
    print(f"{suffix}: the largest gap is {np.abs(logits - expected).max():.2g}")
    assert relative_error(logits, expected) < 1e-4
    assert labels == [list(IMAGENET_ROWS)[best] for best in expected.argmax(1)]
    assert np.corrcoef(served_logits("base-int8")[0].ravel(), expected.ravel())[0, 1] > 0.9
