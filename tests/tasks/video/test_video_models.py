"""Each family learns, is compressed and is served. Only a shift or a rank of frames sees motion."""

import json
from functools import partial
from urllib.request import urlopen

import clips
import numpy as np
import pytest
from bundles import bundle_of, served
from learners import int8_bundle, step_with, train_params, trained
from samples import COLOURS, picture, relative_error, run, write

import paddleline
from paddleline.compress.prune.params import PruneParams
from paddleline.compress.prune.pruning import prune
from paddleline.models.cost import macs_by_weight
from paddleline.training.params import fit_params_of

pytestmark = pytest.mark.xdist_group("video")

params_for = partial(train_params, "video", head_lr=4e-3, evaluate_every=2)
FAMILIES = {"tsm": {}, "tsn": {"non_local": True}, "nextvlad": {"clusters": 4, "hidden": 64}}


@pytest.fixture(scope="module")
def motion(tmp_path_factory):
    folder = tmp_path_factory.mktemp("motion")
    return clips.cached_clips(clips.directions(folder / "data", 80), folder / "cache")


@pytest.fixture(scope="module")
def shifting(motion):
    return trained(motion, params_for("tsm", epochs=6))


def unseen_accuracy(model):
    names = ["left", "right"] * 100
    frames = np.array([clips.drifting(("new", n // 2), name)[1::2] for n, name in enumerate(names)])
    return np.mean(np.array(model.info.classes)[model.infer({"frames": frames}).argmax(1)] == names)


def test_tsm_tells_the_direction_of_motion(shifting):
    assert unseen_accuracy(shifting) > 0.95


@pytest.mark.slow
def test_tsn_cannot(motion):
    assert 0.4 < unseen_accuracy(trained(motion, params_for("tsn", epochs=6))) < 0.6


@pytest.mark.parametrize("family", FAMILIES)
def test_the_fast_path_gives_stock_paddles_loss_and_gradients(motion, family):
    params = params_for(family, model_options=FAMILIES[family] | {"dropout": 0})
    losses, gradient, programs = step_with("fp32", motion, params, "backbone")
    expected = step_with("stock", motion, params, "backbone")
    assert len(programs) == 1 and programs[0], "the backbone is one program, with its shifts"
    assert relative_error(losses, expected[0]) < 1e-3
    assert relative_error(gradient, expected[1]) < 0.02


def test_a_long_video_gives_spans_of_time(shifting, motion, tmp_path):
    bundle = bundle_of(shifting, motion, tmp_path)
    parts = [clips.drifting(name, name, count) for name, count in (("left", 24), ("right", 16))]
    file = write(tmp_path / "long.mkv", clips.video(np.concatenate(parts), "matroska"))
    answer = json.loads(run("paddleline", "predict", bundle, file, "--json").stdout)
    assert [(s["name"], s["start"], s["end"]) for s in answer["spans"]] == [
        ("left", 0, 3),
        ("right", 3, 5),
    ]
    assert "spans" not in paddleline.load(bundle).predict(clips.video(parts[0][:8]))[0]


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_is_pruned_quantized_exported_and_served(tmp_path, family):
    def tinted(name, seed):
        return clips.video([np.asarray(picture((name, seed), (32, 32), COLOURS[name]))] * 8)

    for name in COLOURS:
        for number in range(30):
            write(tmp_path / f"data/{name}/{number}.mp4", tinted(name, number))
    data = clips.cached_clips(tmp_path / "data", tmp_path / "cache")
    backbone = "mobilenetv4_conv_small"  # MobileNetV3-small loses much in INT8
    params = params_for(family, backbone, model_options=FAMILIES[family], epochs=8)
    recipe, model = fit_params_of(params, "video"), trained(data, params)
    smaller, _ = prune(model, data, PruneParams(macs=0.8, multiple=8, images=16, lr=1e-3), recipe)
    assert sum(macs_by_weight(smaller).values()) <= 0.8 * sum(macs_by_weight(model).values())
    with served(int8_bundle(smaller, data, recipe, tmp_path, 30), "--workers=1") as server:
        for name in COLOURS:
            answer = json.load(urlopen(f"{server.url}/predict", tinted(name, "new")))
            assert answer["labels"][0]["name"] == name
        assert urlopen(f"{server.url}/v2/models/model").status == 200
