"""The search: its measurements, its choice, the teacher's hints, and the whole graph."""

import json
from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest
from networks import fresh_model, model_for, photos_for, random_model
from samples import COLOURS, colour_dataset, encoded, picture, relative_error, run, write
from sklearn import linear_model
from workspaces import contents, ran, set_params, summary

from paddleline.classifiers.model.linear_probe import Ridge
from paddleline.console import Status
from paddleline.data.cache import open_cache
from paddleline.data.loader import Loader
from paddleline.data.pack import digest_of
from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.export import export_model
from paddleline.models.model import layer_of
from paddleline.models.runtime import Runtime
from paddleline.search.choice import Candidate, choose
from paddleline.search.goal import ReportParams
from paddleline.search.schedule import PROBES_FOR_EACH_MODEL, minutes_to_train
from paddleline.tasks.classification.data.split import HINTS_FILE
from paddleline.tasks.classification.model.features import features_of
from paddleline.tasks.classification.model.hints import in_windows
from paddleline.tasks.classification.model.params import FitParams, TrainParams
from paddleline.tasks.classification.search import teacher
from paddleline.tasks.classification.search.params import SearchParams
from paddleline.tasks.classification.search.probe import sample_rows
from paddleline.training.fit import fit
from paddleline.training.loop import validate
from paddleline.training.part import model_part
from paddleline.training.step import TrainingStep
from paddleline.training.whole_run import as_planned
from paddleline.vision.backbones.any_size import at_shape
from paddleline.vision.images.augment_params import AugmentParams
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.transforms import view_and_window, whole_view
from paddleline.vision.search_params import SearchParams as DenseSearchParams

CANDIDATES = [
    Candidate(network, size, precision, latency, megabytes, score, score, minutes)
    for network, size, precision, latency, megabytes, score, minutes in [
        ("efficientnet_b0", 192, "fp32", 12, 16, 0.95, 3),
        ("mobilenetv3_large_100", 160, "fp32", 5, 17, 0.92, 1),
        ("mobilenetv3_large_100", 160, "int8", 4, 4.5, 0.91, 1),
        ("mobilenetv4_conv_small", 160, "fp32", 3.5, 10, 0.90, 0.5),
        ("mobilenetv4_conv_small", 160, "int8", 2, 2.7, 0.89, 0.5),
        ("mobilenetv2_100", 128, "int8", 1.9, 2.5, 0.87, 0.5),
        ("mobilenetv4_conv_small", 96, "int8", 1, 2.7, 0.84, 0.2),
        ("mobilenetv3_small_100", 96, "int8", 0.9, 1.8, 0.80, 0.1),
    ]
]


FROZEN = [
    Candidate("convnext_tiny", 224, "fp32", 140, 110, 0.97, 0.97, 0),
    Candidate("DINOv2_small", 224, "fp32", 170, 88, 0.96, 0.96, 0),
]
BRISK = {"speedup": 1.5}


def chosen(goal=None, candidates=CANDIDATES, minutes=None, **search):
    params = SearchParams().model_copy(update={"finalists": ["fast"], "rivals": 0, **search})
    return choose(candidates, params, ReportParams(**goal or {}), 10, minutes=minutes)


@pytest.mark.parametrize(
    ("goal", "base", "fast"),
    [
        ({}, "efficientnet_b0 192", "mobilenetv3_large_100 160"),
        ({"max_latency_ms": 20}, "efficientnet_b0 192", "mobilenetv3_large_100 160"),
        ({"max_latency_ms": 4.5}, "mobilenetv3_large_100 160", "mobilenetv4_conv_small 160"),
        ({"max_latency_ms": 4.1}, "mobilenetv4_conv_small 160", "mobilenetv2_100 128"),
        # With a quarter of the limit to spare, it need not be much faster than base.
        ({"max_latency_ms": 2.8}, "mobilenetv4_conv_small 160", "mobilenetv2_100 128"),
        ({"max_size_mb": 2.6}, "mobilenetv2_100 128", "mobilenetv3_small_100 96"),
        ({"min_accuracy": 0.86}, "efficientnet_b0 192", "mobilenetv2_100 128"),
    ],
)
def test_the_budget_decides_what_is_trained(goal, base, fast):
    plans, _ = chosen(goal)
    assert [f"{plan.network} {plan.size}" for plan in plans.values()] == [base, fast]


def test_without_a_budget_the_best_network_is_probed_beside_a_tuned_and_a_fast_one():
    plans, _ = chosen(candidates=FROZEN + CANDIDATES, finalists=["rival", "fast"], rivals=1)
    assert [(plan.network, plan.epochs) for plan in plans.values()] == [
        ("convnext_tiny", 0),
        ("efficientnet_b0", 10),
        ("mobilenetv3_large_100", 10),
    ]
    assert chosen(candidates=FROZEN + CANDIDATES)[0]["fast"].network == "mobilenetv3_large_100"


def test_a_rival_is_the_best_of_another_network_within_the_budget():
    plans, _ = chosen(finalists=["rival", "fast"], rivals=1, **BRISK)
    assert [(plan.network, plan.size) for plan in plans.values()] == [
        ("mobilenetv4_conv_small", 160),
        ("mobilenetv2_100", 128),
        ("mobilenetv4_conv_small", 96),
    ]


@pytest.mark.parametrize(("teacher", "weights"), [(0.95, [10, 10]), (0.9, [0, 10]), (0.85, [0, 0])])
def test_a_finalist_learns_only_from_a_teacher_that_is_clearly_better(colours, teacher, weights):
    params = SearchParams().model_copy(update={"finalists": ["fast"], "rivals": 0, **BRISK})
    plans, _ = choose(CANDIDATES, params, ReportParams(), 10, teacher)
    planned = [as_planned(plan, TrainParams(), colours)[0] for plan in plans.values()]
    assert [own.hint_weight for own in planned] == weights


def test_decoding_takes_its_share_of_a_budget():
    slowed = [replace(own, around_ms=15.5) for own in CANDIDATES]
    params = SearchParams().model_copy(update={"finalists": ["fast"], "rivals": 0})

    def base(limit):
        return choose(slowed, params, ReportParams(max_latency_ms=limit), 10)[0]["base"]

    assert base(None) == chosen()[0]["base"]
    assert base(4.5 + 15.5 / 0.92) == chosen({"max_latency_ms": 4.5})[0]["base"]
    with pytest.raises(UserError, match=r"Without any network.* 15\.5 ms.*latency_of"):
        base(12)


def test_every_candidate_is_told_why_it_lost():
    outcomes = [row["outcome"] for row in chosen(**BRISK)[1]["candidates"]]
    assert outcomes == [
        *["is too slow"] * 3,
        "became base",
        "became base-int8",
        "scores 2.0 points below base",
        "became fast-int8",
        "scores 4.0 points below fast",
    ]


def test_a_budget_that_nothing_fits_gets_the_nearest_and_a_warning(capsys):
    plans, account = chosen({"max_latency_ms": 0.1})
    assert plans["base"].network == "mobilenetv3_small_100"
    assert len(account["candidates"]) == len(CANDIDATES)
    assert "No candidate fits the budget" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("minutes", "network", "shares"),
    [(6, "mobilenetv3_large_100", [4, 2]), (40, "efficientnet_b0", [30, 10])],
)
def test_minutes_are_shared_out_and_rule_out_what_trains_too_slowly(minutes, network, shares):
    plans, _ = chosen(minutes=minutes)
    assert plans["base"].network == network
    assert [plan.minutes for plan in plans.values()] == shares


def test_training_gets_the_minutes_that_the_other_stages_leave(tmp_path):
    spans = {"prepare": (2, 60), "probe@a": (62, 80), "probe@b": (62, 120), "export@a": (0, 999)}
    for stage, (started, ended) in spans.items():
        Status(started=started, ended=ended).write(tmp_path / f"{stage}.json")
    later = PROBES_FOR_EACH_MODEL * 20 / 60
    assert minutes_to_train(20, 2, 0, 1, tmp_path) == pytest.approx(20 - 2 - 2 * later)
    assert minutes_to_train(20, 1, 1, 1, tmp_path) == pytest.approx((18 - 2 * later) / 1.75)
    assert 0 < minutes_to_train(1, 2, 0, 1, tmp_path) < 1


@pytest.mark.parametrize("columns", [5, 50])
def test_held_out_predictions_are_those_of_fits_that_left_the_row_out(columns):
    random = np.random.default_rng(0)
    features = random.normal(size=(20, columns))
    targets = features[:, :3] + random.normal(size=(20, 3))
    ours = Ridge(features).regression(targets)
    ridges = np.logspace(-2, 2, 9) * features.var(0).sum()
    best = linear_model.RidgeCV(ridges).fit(features, targets)
    assert relative_error(ours.weight, best.coef_.T) < 1e-8
    without_first = linear_model.Ridge(best.alpha_).fit(features[1:], targets[1:])
    assert relative_error(ours.held_out[:1], without_first.predict(features[:1])) < 1e-8


def test_of_a_thousand_classes_the_probe_takes_some_with_enough_images_each():
    labels = np.arange(30_000)[:, None] % 1000
    counts = np.unique(labels[sample_rows(labels, 1000)], return_counts=True)[1]
    assert (len(counts), counts.sum()) == (125, 1000)


def test_one_export_serves_for_another_image_size(tmp_path):
    model = random_model(size=32)
    larger = model.with_weights(model.weights(), preprocessing=model.info.preprocessing.at_size(48))
    images = photos_for(larger)
    graph = at_shape(export_model(model, tmp_path), (48, 48)).SerializeToString()
    assert relative_error(Runtime(graph, 1)(images), larger.infer(images)) < 1e-4


def test_a_student_learns_what_only_the_hints_say(colours, tmp_path):
    hints = np.random.default_rng(0).normal(size=(len(colours.train), 8))
    np.save(tmp_path / HINTS_FILE, hints.astype(np.float16))
    data = open_cache(colours.folder, tmp_path)

    def unexplained(weight):
        model, still = model_for(data), {"crop": "center", "flip": 0}
        fit(
            model,
            data,
            FitParams(
                epochs=25, batch_size=8, hint_weight=weight, augment=still, evaluate_every=99
            ),
        )
        features = features_of(model, data.train, range(len(hints)), data.info.preprocessing)
        return np.square(Ridge(features).regression(hints).held_out - hints).mean()

    assert unexplained(10) < 0.7 * unexplained(0)


@pytest.mark.parametrize("fit", ["crop", "letterbox"])
def test_a_map_is_cropped_and_flipped_as_its_image_is(fit):
    rules, augment = Preprocessing(size=(48, 64), fit=fit), AugmentParams(crop="random_resized")
    ramps = np.stack([*np.mgrid[:90, :120] * 2, np.zeros((90, 120))], axis=2).astype(np.uint8)
    as_map = cv2.resize(whole_view(ramps, rules), (32, 24), interpolation=cv2.INTER_AREA)
    for seed in range(20):
        view, window = view_and_window(ramps, rules, augment, Random(seed))
        cells = view.reshape(3, 16, 4, 16, 3).mean((1, 3)).reshape(-1, 3)
        assert np.abs(in_windows(as_map[None], np.array([window]), (3, 4)) - cells).max() < 2


def test_a_student_learns_the_teachers_maps_unless_its_images_are_mixed(
    colours, tmp_path, monkeypatch
):
    network = {"architecture": "mobilenetv3_small_050", "classes": 3, "size": 64}
    monkeypatch.setattr(teacher, "pretrained_model", lambda *_: random_model(**network, seed=1))
    teacher.write_hints("any", colours, None, set(), tmp_path)
    data = open_cache(colours.folder, tmp_path)
    assert data.train.maps.stored.shape == (len(data.train), 2, 2, teacher.MAP_CHANNELS)

    def losses(steps, **augment):
        model = fresh_model(**network)
        params = FitParams(batch_size=16, augment={"crop": "random_resized", **augment})
        objective = model_part("classification").objective(model, params, data, None)
        batch = next(Loader(data.train, model.info.preprocessing, params, 1).epoch(1))
        model.train()
        step = TrainingStep(model, objective, params)
        with accelerated(model):
            for number in range(steps):
                step(*batch, 1e-3, number, 16)
            return {name: float(loss) for name, loss in objective.losses(batch).items()}

    assert losses(10)["maps"] < 0.5 * losses(0)["maps"]
    assert losses(0, mixup={"chance": 0.5}).keys() == {"cross_entropy", "hints"}


def test_the_kept_head_takes_in_the_teachers_and_training_goes_on_with_its_own(colours, tmp_path):
    np.save(tmp_path / HINTS_FILE, np.eye(3, dtype=np.float16)[colours.train.labels[:, 0]] - 1 / 3)
    data = open_cache(colours.folder, tmp_path)
    model = model_for(data)
    head = {key: 0 * own for key, own in model.weights().items() if layer_of(key) in model.heads}
    model.set_weights(head)
    objective = model_part("classification").objective(model, FitParams(), data, None)
    with objective.folded_in():
        assert validate(model, data.val) > 0.9
    assert not any(model.weights()[key].any() for key in head)


def test_the_teacher_labels_new_images_and_leaves_out_held_out_ones(colours, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "pretrained_model", lambda *_: model_for(colours))
    files = {name: encoded(picture(("new", name), tint=tint)) for name, tint in COLOURS.items()}
    for name, file in (files | {"of test": encoded(picture(0)), "broken": b"?"}).items():
        write(tmp_path / "more" / f"{name}.jpg", file)
    held_out = {digest_of(encoded(picture(0)))}
    teacher.write_hints("any", colours, tmp_path / "more", held_out, tmp_path / "hints")
    taught, known = open_cache(colours.folder, tmp_path / "hints"), len(colours.train)
    assert taught.train.labels[known:, 0].tolist() == [0, 1, 2]
    assert [taught.train.image(known + i).mean((0, 1)).argmax() for i in range(3)] == [2, 1, 0]
    assert taught.identity() != replace(taught, train=colours.train).identity()


@pytest.mark.slow
def test_a_search_ships_a_model_and_a_new_budget_measures_nothing_again(tmp_path):
    data, work = colour_dataset(tmp_path / "photos", 20, (120, 100)), tmp_path / "work"
    settings = {
        "search.networks": "[mobilenetv3_small_100, mobilenetv4_conv_small]",
        "search.sizes": "[64, 96]",
        "search.teacher": "convnext_atto",
        "search.unlabelled": colour_dataset(tmp_path / "more", 3, (100, 100)),
        "prepare.splits.folds": 0,
        "train.epochs": 2,
        "benchmark.runtimes": "[]",
    }
    options = [f"--set={key}={value}" for key, value in settings.items()]
    said = run("paddleline", "init", work, "--data", data, "--max-size-mb=2", *options).text
    assert "Recipe: search" in said
    ran(work, "snakemake")
    best = summary(work)["variants"][summary(work)["recommended"]]
    assert (best["network"], best["size_bytes"] < 2e6) == ("mobilenetv3_small_100", True)
    answer = run("paddleline", "predict", work / best["bundle"], data / "red/0.jpg", "--json")
    assert json.loads(answer.stdout)["labels"][0]["name"] == "red"
    assert "is too large" in (work / "results/report/index.html").read_text()

    measured = contents(work / "results/search/networks")
    set_params(work, **{"report.max_size_mb": 1.99})
    assert ran(work, "dvc") == {"choose@base", "report"}
    set_params(work, **{"report.max_size_mb": 0.1})
    assert not {stage for stage in ran(work, "dvc") if stage.startswith(("probe", "teach", "surv"))}
    assert contents(work / "results/search/networks") == measured
    assert summary(work)["recommended"] is None


def test_spare_minutes_go_to_base_and_not_to_the_fast_variant():
    plans, _ = chosen(minutes=100)
    assert (plans["base"].minutes, plans["fast"].minutes) == (90, 10)
    within_a_limit, _ = chosen({"max_latency_ms": 20}, minutes=100)
    assert (within_a_limit["base"].minutes, within_a_limit["fast"].minutes) == (75, 25)


def test_a_detector_must_afford_its_usual_epochs():
    params = DenseSearchParams()
    networks = [
        choose(CANDIDATES, params, ReportParams(), 10, minutes=minutes)[0]["base"].network
        for minutes in (30, 29)
    ]
    assert networks == ["efficientnet_b0", "mobilenetv3_large_100"]
