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
from paddleline.errors import UserError
from paddleline.image_labels.params import ClassParams
from paddleline.models.cost import macs_by_weight
from paddleline.models.metric import score_split
from paddleline.models.storage import save_model
from paddleline.tasks.video.model.part import PART, starting_model
from paddleline.tasks.video.recipes import PART as RECIPES
from paddleline.tasks.video.search import with_differences
from paddleline.training.fit import fit
from paddleline.training.params import fit_params_of
from paddleline.workspace.params import parse_params
from paddleline.workspace.template import default_params_with

pytestmark = pytest.mark.xdist_group("video")

params_for = partial(train_params, "video", head_lr=4e-3, evaluate_every=2)
every_family = pytest.mark.parametrize(
    ("family", "options"),
    [
        ("tsm", {}),
        ("tsm", {"differences": True}),
        ("tsn", {"non_local": True}),
        ("nextvlad", {"clusters": 4, "hidden": 64}),
    ],
)


@pytest.fixture(scope="module")
def directions(tmp_path_factory):
    return clips.directions(tmp_path_factory.mktemp("directions"), 80)


@pytest.fixture(scope="module")
def motion(directions, tmp_path_factory):
    return clips.cached_clips(directions, tmp_path_factory.mktemp("motion"))


def tinted(name, seed):
    return clips.video([np.asarray(picture((name, seed), (32, 32), COLOURS[name]))] * 8)


@pytest.fixture(scope="module")
def tints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tints")
    for name in COLOURS:
        for number in range(30):
            write(folder / f"data/{name}/{number}.mp4", tinted(name, number))
    return clips.cached_clips(folder / "data", folder / "cache")


def with_the_defaults(family, source, data, **options):
    settings = RECIPES.fitted_to(ClassParams(source=source), {}) | {
        "prepare.task": "video",
        "train.model": f"{family}-mobilenetv3_small_100",
        "train.model_options": options,
    }
    params = parse_params(default_params_with(settings))["train"]
    model, _ = PART.start(params, data)
    start = model.weights()
    fit(model, data, fit_params_of(params, "video"))
    PART.finish(model, start, params, data)
    return model


@pytest.fixture(scope="module")
def shifting(directions, motion):
    return with_the_defaults("tsm", directions, motion)


def unseen_accuracy(model):
    names = ["left", "right"] * 100
    frames = np.array([clips.drifting(("new", n // 2), name)[1::2] for n, name in enumerate(names)])
    return np.mean(np.array(model.info.classes)[model.infer({"frames": frames}).argmax(1)] == names)


def test_tsm_tells_the_direction_of_motion(shifting):
    assert unseen_accuracy(shifting) > 0.95


@pytest.mark.slow
def test_so_does_it_with_differences(directions, motion):
    assert unseen_accuracy(with_the_defaults("tsm", directions, motion, differences=True)) > 0.95


@pytest.mark.slow
def test_tsn_cannot(directions, motion):
    assert 0.4 < unseen_accuracy(with_the_defaults("tsn", directions, motion)) < 0.6


def test_the_backbone_sees_a_frame_of_each_pair_and_then_the_pairs_differences(motion):
    model, _ = PART.start(params_for("tsm", model_options={"differences": True}), motion)
    rules, seen = model.info.preprocessing, []
    model.network.backbone.register_forward_pre_hook(lambda _, given: seen.append(given[0].numpy()))
    frames = np.random.default_rng(0).integers(80, 180, (2, 4, *rules.shape, 3), np.uint8)
    model.infer({"frames": frames})

    def normalized(pixels):
        return ((pixels / 255 - rules.mean) / rules.std).transpose(1, 0, 4, 2, 3)

    a, b, c, d = normalized(frames)
    expected = np.stack([a, c, b - a, d - c], axis=1)
    np.testing.assert_allclose(seen[0].reshape(expected.shape), expected, atol=1e-5)
    ranked_by = normalized(with_differences(frames, rules))
    np.testing.assert_allclose(ranked_by, [a, b - a, c, d - c], atol=0.01)


def test_differences_need_an_even_number_of_frames(motion):
    with pytest.raises(UserError, match="pairs of frames, not 3"):
        starting_model(
            params_for("tsm", model_options={"differences": True}), motion.info.at_size(3)
        )


def test_a_solved_head_classifies_without_a_step_and_an_earlier_head_is_kept(tints, tmp_path):
    before, _ = PART.start(params_for("tsm"), tints)
    model, _ = PART.start(params_for("tsm", solve_head=100), tints)
    moved = {key for key, own in model.weights().items() if (own != before.weights()[key]).any()}
    assert moved == {"logits.weight", "logits.bias"}
    assert score_split(model.run, tints.val, model.info, 8) > 0.9

    save_model(before, tmp_path)
    continued, _ = PART.start(params_for("tsm", solve_head=100, weights=tmp_path), tints)
    assert np.array_equal(continued.weights()["logits.weight"], before.weights()["logits.weight"])


@pytest.mark.parametrize(("start_is", "share"), [("as good", 0.75), ("much worse", 0)])
def test_weights_go_back_unless_val_loses_by_it(tints, start_is, share):
    params = params_for("tsm", solve_head=100, rewind=True)
    model, _ = PART.start(params, tints)
    tuned = model.weights()
    bias = tuned["logits.bias"]
    # The same amount for each class changes no answer.
    change = np.float32([1, 1, 1] if start_is == "as good" else [1000, 0, 0])
    PART.finish(model, tuned | {"logits.bias": bias + change}, params, tints)
    assert model.weights()["logits.bias"] == pytest.approx(bias + share * change, abs=1e-4)


def test_with_several_labels_weights_go_back_by_the_mean_average_precision(tmp_path):
    rows = [(f"{name}{n}.mp4", name, n) for name in COLOURS for n in range(14)]
    for file, name, number in rows:
        write(tmp_path / "data" / file, tinted(name, number))
    table = "".join(f"{file},{name}{'|warm' * (name == 'red')}\n" for file, name, _ in rows)
    write(tmp_path / "data/labels.csv", f"clip,labels\n{table}")
    data = clips.cached_clips(tmp_path / "data", tmp_path / "cache")
    params = params_for("tsm", solve_head=100, rewind=True)
    model, _ = PART.start(params, data)
    assert model.info.is_multi_label
    tuned = model.weights()
    weight = tuned["logits.weight"]
    # Beyond a third of the way, each class's ranking is upside down.
    PART.finish(model, tuned | {"logits.weight": -2 * weight}, params, data)
    assert model.weights()["logits.weight"] == pytest.approx(0.25 * weight, abs=1e-5)


@every_family
def test_the_fast_path_gives_stock_paddles_loss_and_gradients(motion, family, options):
    params = params_for(family, model_options=options | {"dropout": 0})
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
@every_family
def test_a_family_is_pruned_quantized_exported_and_served(tints, tmp_path, family, options):
    backbone = "mobilenetv4_conv_small"  # MobileNetV3-small loses much in INT8
    params = params_for(family, backbone, model_options=options, epochs=8)
    recipe, model = fit_params_of(params, "video"), trained(tints, params)
    smaller, _ = prune(model, tints, PruneParams(macs=0.8, multiple=8, images=16, lr=1e-3), recipe)
    assert sum(macs_by_weight(smaller).values()) <= 0.8 * sum(macs_by_weight(model).values())
    with served(int8_bundle(smaller, tints, recipe, tmp_path, 30), "--workers=1") as server:
        for name in COLOURS:
            answer = json.load(urlopen(f"{server.url}/predict", tinted(name, "new")))
            assert answer["labels"][0]["name"] == name
        assert urlopen(f"{server.url}/v2/models/model").status == 200
