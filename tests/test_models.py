import json

import numpy as np
import pytest
from networks import fresh_model, random_images, random_model
from paddle import inference
from samples import relative_error, write

from paddleline.deploy.runtime import Runtime
from paddleline.errors import UserError
from paddleline.models.cost import count_params, macs_by_weight
from paddleline.models.export import export_model
from paddleline.models.pretrained import load_pretrained
from paddleline.models.storage import load_model, save_model

slow = pytest.mark.slow


# From torchvision's model table.
@pytest.mark.parametrize(
    ("name", "params", "gmacs"),
    [
        ("ResNet18", 11_689_512, 1.81),
        pytest.param("ResNet34", 21_797_672, 3.66, marks=slow),
        pytest.param("ResNet50", 25_557_032, 4.09, marks=slow),
        pytest.param("ResNet101", 44_549_160, 7.80, marks=slow),
        pytest.param("ResNet152", 60_192_808, 11.51, marks=slow),
    ],
)
def test_parameters_and_macs_are_the_published_ones(name, params, gmacs):
    model = fresh_model(name, 1000, 224)
    assert count_params(model) == params
    assert sum(macs_by_weight(model).values()) / 1e9 == pytest.approx(gmacs, abs=0.006)


@pytest.mark.parametrize("name", ["ResNet18", "ResNet50"])
def test_timms_weights_give_timms_logits_here_and_once_exported(reference, name, tmp_path):
    images, hub_name = random_images(2, 96), f"{name.lower()}.a1_in1k"
    model = fresh_model(name, 1000, 96)
    load_pretrained(model, f"timm/{hub_name}", keep_head=True)
    logits = model.infer(images)
    np.testing.assert_allclose(logits, reference("timm_logits", hub_name, images, True), atol=1e-4)
    np.testing.assert_allclose(Runtime(export_model(model, tmp_path), 1)(images), logits, atol=1e-4)


@pytest.fixture(scope="module")
def timm_folder(reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("timm")
    logits = reference(
        "timm_logits", "resnet18", random_images(), False, folder / "model.safetensors"
    )
    return folder, logits


@pytest.mark.parametrize("file", ["", "model.safetensors"])
def test_timms_weights_load_from_a_folder_or_a_file(timm_folder, file):
    folder, expected = timm_folder
    model = fresh_model("ResNet18", 1000)
    load_pretrained(model, folder / file, keep_head=True)
    assert relative_error(model.infer(random_images()), expected) < 1e-4


def test_only_the_head_may_go_unmatched(timm_folder):
    folder, _ = timm_folder
    load_pretrained(fresh_model("ResNet18", 3), folder)
    with pytest.raises(UserError, match=r"layer1\.2\.conv1\.weight is absent in the weights"):
        load_pretrained(fresh_model("ResNet34", 3), folder)


def test_weights_with_another_normalization_get_a_warning(timm_folder, tmp_path, capsys):
    (tmp_path / "model.safetensors").symlink_to(timm_folder[0] / "model.safetensors")
    write(tmp_path / "config.json", json.dumps({"pretrained_cfg": {"mean": [0.5, 0.5, 0.5]}}))
    load_pretrained(fresh_model("ResNet18", 3), tmp_path)
    assert "preprocess.mean [0.5, 0.5, 0.5]" in capsys.readouterr().err


def test_a_file_that_is_not_safetensors_is_refused(tmp_path):
    with pytest.raises(UserError, match="not a whole safetensors file"):
        load_pretrained(fresh_model(), write(tmp_path / "weights.pth", b"\x80\x04 a pickle"))


def test_a_saved_model_reloads_exactly(tmp_path):
    model = random_model()
    save_model(model, tmp_path)
    np.testing.assert_array_equal(
        load_model(tmp_path).infer(random_images()), model.infer(random_images())
    )


def test_the_paddle_inference_files_give_the_models_logits(tmp_path):
    model, images = random_model(), random_images(5)
    export_model(model, tmp_path)
    files = (str(tmp_path / "paddle" / f"inference.{suffix}") for suffix in ("json", "pdiparams"))
    predictor = inference.create_predictor(inference.Config(*files))
    predictor.get_input_handle("images").copy_from_cpu(images)
    predictor.run()
    logits = predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()
    assert relative_error(logits, model.infer(images)) < 1e-4


def test_an_export_that_differs_from_its_model_fails(tmp_path, monkeypatch):
    model = random_model()
    infer = type(model).infer
    monkeypatch.setattr(type(model), "infer", lambda self, images: 1.01 * infer(self, images))
    with pytest.raises(UserError, match="differ from Paddle's"):
        export_model(model, tmp_path)
