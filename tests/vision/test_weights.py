"""Starting from timm's, Hugging Face's and PaddleClas's weights, and from an earlier run."""

import json
import os
import pickle
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import paddle
import pytest
from networks import fresh_model, photos_for, random_images, random_model, same_weights
from safetensors.numpy import save
from samples import relative_error, write

from paddleline.compress.prune.pruner import Plan, Pruner
from paddleline.errors import UserError
from paddleline.models.export import export_model
from paddleline.models.runtime import Runtime
from paddleline.models.storage import save_model
from paddleline.tasks.classification.data.part import CacheInfo
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.tasks.classification.model.start import starting_model, starting_teacher
from paddleline.vision.backbones.catalog import HUB_WEIGHTS, TIMM_WEIGHTS, TRIMMED
from paddleline.vision.backbones.feature_maps import feature_maps
from paddleline.vision.backbones.weight_files import PADDLECLAS_URL, paddleclas_url, read_weights
from paddleline.vision.images.params import Preprocessing

pytestmark = pytest.mark.xdist_group("reference")
slow = pytest.mark.slow


def started(model, classes=10, size=32, rules=None, **params):
    names = [f"class {i}" for i in range(classes)] if isinstance(classes, int) else classes
    rules = Preprocessing(size=size, **rules or {})
    data = CacheInfo(task="classification", classes=names, preprocessing=rules)
    return starting_model(TrainParams(model=model, **params), data)


@pytest.mark.parametrize("name", ["ResNet18", pytest.param("ResNet50", marks=pytest.mark.slow)])
def test_timms_weights_give_timms_logits_here_and_once_exported(reference, name, tmp_path):
    images, hub_name = random_images(2, 96), f"{name.lower()}.a1_in1k"
    model = started(name, 1000, 96, pretrained=f"timm/{hub_name}", epochs=0)
    logits = model.infer(images)
    np.testing.assert_allclose(logits, reference("timm_logits", hub_name, images, True), atol=1e-4)
    np.testing.assert_allclose(Runtime(export_model(model, tmp_path), 1)(images), logits, atol=1e-4)


def quick_only(names, *quick):
    return [name if name in quick else pytest.param(name, marks=slow) for name in names]


ONE_OF_EACH = """mobilenetv2_100 mobilenetv3_small_100 mobilenetv3_large_100 mobilenetv4_conv_small
    efficientnet_b0 efficientnet_lite0 convnext_atto convnext_tiny""".split()


@pytest.mark.parametrize("name", quick_only(ONE_OF_EACH, "mobilenetv4_conv_small", "convnext_atto"))
def test_naming_one_of_timms_networks_gives_timms_logits(reference, name):
    model = started(name, 1000, 96, epochs=0)
    images = photos_for(model, 2)
    expected = reference("timm_logits", TIMM_WEIGHTS[name].removeprefix("timm/"), images, True)
    np.testing.assert_allclose(model.infer(images), expected, atol=1e-4)


@pytest.mark.parametrize(
    "name", quick_only([n for n in TIMM_WEIGHTS if n not in (*ONE_OF_EACH, *TRIMMED)], "lcnet_050")
)
def test_timms_other_sizes_match_with_random_weights(reference, tmp_path, name):
    images, file = photos_for(fresh_model(size=96), 8), tmp_path / "weights.safetensors"
    theirs = TIMM_WEIGHTS[name].removeprefix("timm/")
    expected = reference("timm_logits", theirs, images, False, file, True)
    logits = started(name, 1000, 96, weights=file, epochs=0).infer(images)
    assert relative_error(logits, expected) < 1e-4
    assert relative_error(logits[0], logits[1]) > 0.01


@pytest.mark.parametrize("name", quick_only([*ONE_OF_EACH, "ResNet18"], "mobilenetv3_small_100"))
def test_feature_maps_by_stride_are_timms(reference, name):
    model = started(name, size=64, pretrained=HUB_WEIGHTS[name])
    pixels = np.random.default_rng(0).standard_normal((1, 3, 64, 64), np.float32)
    expected = reference("timm_feature_maps", HUB_WEIGHTS[name].removeprefix("timm/"), pixels)
    model.eval()
    maps = feature_maps(model.network, paddle.to_tensor(pixels))
    assert list(maps) == list(expected)
    assert max(relative_error(maps[stride].numpy(), expected[stride]) for stride in maps) < 1e-4


@pytest.mark.parametrize(
    ("name", "dropped"),
    [
        ("mobilenetv3_large_100_trimmed", ["blocks.5.1", "blocks.5.2", "conv_head", "act2"]),
        ("mobilenetv4_conv_small_trimmed", ["conv_head", "norm_head"]),
        ("efficientnet_lite0_trimmed", ["blocks.5.2", "blocks.5.3"]),
    ],
)
def test_a_trimmed_network_has_the_features_of_timms_without_those_layers(reference, name, dropped):
    model = started(name, size=64, task="retrieval", embedding=0)
    images, theirs = photos_for(model, 2), TIMM_WEIGHTS[name].removeprefix("timm/")
    expected = reference("timm_features_without", theirs, images, dropped)
    assert relative_error(model.infer(images), expected) < 1e-4


def test_only_a_choice_starts_a_network_at_random_without_a_word(capsys):
    started("mobilenetv2_050", pretrained=False)
    assert not capsys.readouterr().err
    started("ResNet18")
    assert "Set train.pretrained to timm/resnet18.a1_in1k" in capsys.readouterr().err


def test_timms_networks_take_the_normalization_of_their_weights(tmp_path):
    theirs = fresh_model("lcnet_050").weights()
    write(tmp_path / "model.safetensors", save({k: v for k, v in theirs.items() if v.ndim != 2}))
    write(tmp_path / "config.json", json.dumps({"pretrained_cfg": {"mean": [0.5, 0.5, 0.5]}}))
    assert started("lcnet_050", weights=tmp_path).info.preprocessing.mean == (0.5, 0.5, 0.5)


def test_dinov2_gives_the_features_of_transformers_at_another_image_size(reference):
    model = started("DINOv2_small", size=70, pretrained=True, task="retrieval", embedding=0)
    images = photos_for(model)
    assert relative_error(model.infer(images), reference("dinov2_features", images)) < 1e-4


@pytest.mark.parametrize(
    ("ours", "theirs", "size"),
    [
        ("ResNet18_vd", "resnet18d", 40),
        pytest.param("SE_ResNeXt50_32x4d", "seresnext50_32x4d", 32, marks=slow),
        pytest.param("ViT_base_patch16_224", "vit_base_patch16_224.mae", 224, marks=slow),
    ],
)
def test_timms_other_families_load_by_their_names(reference, tmp_path, ours, theirs, size):
    images, file = random_images(2, size), tmp_path / "weights.safetensors"
    expected = reference("timm_logits", theirs, images, False, file)
    model = started(ours, 1000, size, weights=file, epochs=0)
    assert relative_error(model.infer(images), expected) < 1e-4


@pytest.fixture(scope="module")
def timm_folder(reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("timm")
    reference("timm_logits", "resnet18", random_images(), False, folder / "model.safetensors")
    write(folder / "config.json", json.dumps({"pretrained_cfg": {"mean": [0.5, 0.5, 0.5]}}))
    return folder


def test_only_the_head_may_go_unmatched(timm_folder):
    started("ResNet18", 3, weights=timm_folder)
    with pytest.raises(UserError, match=r"layer1\.2\.conv1\.weight is absent in the weights"):
        started("ResNet34", 3, weights=timm_folder)
    with pytest.raises(UserError, match="Its head must fit"):
        started("ResNet18", 3, weights=timm_folder, epochs=0)


def test_weights_bring_their_normalization_and_warn_of_another(timm_folder, capsys):
    assert started("ResNet18", 3, weights=timm_folder).info.preprocessing.mean == (0.5, 0.5, 0.5)
    assert "preprocess.mean" not in capsys.readouterr().err
    started("ResNet18", 3, rules={"mean": (0.1, 0.1, 0.1)}, weights=timm_folder)
    assert "preprocess.mean [0.5, 0.5, 0.5]" in capsys.readouterr().err


def test_a_teacher_has_its_weights_normalization_and_not_the_students(timm_folder):
    student = started("ResNet8", 1000, rules={"std": (1, 1, 1)})
    params = TrainParams(teacher={"model": "ResNet18", "weights": timm_folder})
    rules = starting_teacher(params, student).info.preprocessing
    assert (rules.mean, rules.std) == ((0.5, 0.5, 0.5), Preprocessing().std)


def test_paddleclass_vits_take_a_mean_and_std_of_a_half(tmp_path):
    paddle.save({"cls_token": paddle.zeros([1, 1, 8])}, str(tmp_path / "vit.pdparams"))
    found = read_weights(tmp_path / "vit.pdparams").normalization
    assert found == {"mean": (0.5, 0.5, 0.5), "std": (0.5, 0.5, 0.5)}


@slow
def test_googles_vit_brings_its_mean_and_std():
    model = started("ViT_base_patch16_224", pretrained="google/vit-base-patch16-224")
    assert model.info.preprocessing.mean == model.info.preprocessing.std == (0.5, 0.5, 0.5)


def test_weights_that_were_never_published_are_not_asked_for():
    with pytest.raises(ValueError, match="ResNet18_vc has no published weights"):
        started("ResNet18_vc", pretrained=True)
    with pytest.raises(UserError, match=r"no distilled weights of ResNet18\. .* ResNet34_vd"):
        started("ResNet18", pretrained=True, use_ssld=True)


def as_paddleclas(model, file, prefix=""):
    """Saved by Paddle under other names, with squeeze-excite as linear layers."""
    layers, state = {}, {}
    for key, values in model.weights().items():
        layer, _, name = key.rpartition(".")
        kind = "short" if "downsample" in key else "conv"
        values = values[..., 0, 0].T if ".se." in key and values.ndim == 4 else values
        number = layers.setdefault(layer, len(layers))
        state[f"{prefix}blocks.{kind}.{number}.{name}"] = paddle.to_tensor(values.copy())
    paddle.save(state, str(file))
    return file


@pytest.mark.parametrize(("name", "prefix"), [("SE_ResNet18_vd", ""), ("ResNet18", "Student.")])
def test_a_pdparams_file_is_matched_by_its_order(tmp_path, name, prefix):
    theirs = random_model(name, options={"projection": True})
    ours = started(name, weights=as_paddleclas(theirs, tmp_path / "a.pdparams", prefix), epochs=0)
    assert same_weights(ours.weights(), theirs.weights())
    with pytest.raises(UserError, match="does not fit MobileNetV1"):
        started("MobileNetV1", weights=tmp_path / "a.pdparams")


def test_paddleclas_weights_are_fetched_by_name(tmp_path, monkeypatch):
    assert paddleclas_url("GoogLeNet", False) == f"{PADDLECLAS_URL}/GoogLeNet_pretrained.pdparams"
    theirs = random_model("PPLCNet_x0_25")
    as_paddleclas(theirs, tmp_path / "legendary_models/PPLCNet_x0_25_ssld_pretrained.pdparams")
    monkeypatch.setattr("paddle.utils.download.WEIGHTS_HOME", str(tmp_path / "cache"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PADDLELINE_PADDLECLAS_URL", f"http://127.0.0.1:{server.server_port}")
        ours = started("PPLCNet_x0_25", pretrained=True, use_ssld=True)
        with pytest.raises(UserError, match="cannot download"):
            started("PPLCNet_x0_25", pretrained=True)
        server.shutdown()
    assert same_weights(ours.weights(), theirs.weights())


@pytest.mark.parametrize("name", ["weights.pdparams", "weights.pth"])
def test_a_weights_file_cannot_run_code(tmp_path, name):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(UserError, match="is not a whole"):
        started("ResNet8", weights=write(tmp_path / name, pickle.dumps({"w": MakesAFolder()})))
    assert not (tmp_path / "ran").exists()


def test_an_earlier_run_keeps_its_head_only_for_the_same_classes(tmp_path):
    earlier = random_model(classes=3)
    save_model(earlier, tmp_path)
    assert same_weights(started("ResNet8", 3, weights=tmp_path).weights(), earlier.weights())
    other = started("ResNet8", list("abc"), weights=tmp_path).weights()
    changed = [key for key, values in earlier.weights().items() if (values != other[key]).any()]
    assert "fc.bias" in changed
    assert all(key.startswith("fc.") for key in changed)
    with pytest.raises(UserError, match="other classes"):
        started("ResNet8", list("abc"), weights=tmp_path, epochs=0)


def test_a_pruned_run_can_start_another_and_can_teach(tmp_path):
    pruner = Pruner(random_model(), [], "l2")
    widths = [group.width if group.locked_by else 16 for group in pruner.channels.groups]
    pruned = pruner.cut(Plan(tuple(widths), 24, frozenset({"blocks.0"})))
    save_model(pruned, tmp_path)
    assert started("ResNet8", 4, weights=tmp_path).weights()["fc.weight"].shape == (16, 4)
    teacher = starting_teacher(TrainParams(teacher={"weights": tmp_path}), fresh_model("ResNet18"))
    images = photos_for(pruned)
    np.testing.assert_array_equal(teacher.infer(images), pruned.infer(images))
