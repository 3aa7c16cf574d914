"""Few labels are all trained on, and the scores stay honest."""

import itertools
from collections import Counter

import numpy as np
import pytest
from networks import model_for
from samples import audit, cached, colour_dataset, encoded, picture, relative_error, write
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from paddleline.classifiers.data import softmax
from paddleline.classifiers.model.linear_probe import INVERSE_PENALTY, linear_head
from paddleline.classifiers.model.teaching import with_unlabelled, write_labels
from paddleline.data.cache import open_cache
from paddleline.data.pack import digest_of
from paddleline.data.samplers import steps_per_epoch
from paddleline.models.lineage import Step
from paddleline.models.metric import score_split
from paddleline.models.optimism import read_optimism
from paddleline.models.storage import load_model
from paddleline.tasks.classification.model.params import FitParams, TrainParams
from paddleline.training import pace, speed
from paddleline.training.loop import Run
from paddleline.training.part import model_part
from paddleline.training.whole_run import train_and_save
from paddleline.vision.images.packing import cached_form

PART = model_part("classification")


@pytest.fixture(scope="module")
def meaningless(tmp_path_factory):
    """Labels that can only be learned by heart."""
    folder = tmp_path_factory.mktemp("meaningless")
    for number in range(48):
        write(folder / f"data/{'abc'[number % 3]}/{number}.jpg", encoded(picture(number)))
    return cached(folder / "data", folder / "cache", folds=3)


def test_every_sample_is_trained_on_and_held_out_once_with_its_copies(tmp_path):
    data = colour_dataset(tmp_path, 10)
    write(data / "red/copy.png", encoded(picture(("red", 0), tint=(120, 0, 0)), "PNG"))
    write(data / "rare/only.jpg", encoded(picture("only")))
    manifest = audit(data, folds=5).manifest()
    folds = dict(zip(manifest.files("train"), manifest.folds, strict=True))
    assert len(folds) == 32
    assert (folds.pop("rare/only.jpg"), folds.pop("red/copy.png")) == (-1, folds["red/0.jpg"])
    assert set(manifest.files("val")) == {*folds, "red/copy.png"}
    blues = Counter(fold for file, fold in folds.items() if file.startswith("blue"))
    assert blues == dict.fromkeys(range(5), 2)


@pytest.mark.parametrize(("given", "folds"), [(34, 1), (4, 5)])
def test_a_given_val_is_the_only_fold_unless_it_is_too_small(tmp_path, given, folds):
    for split, count, size in (("train", 8, 40), ("val", given, 50), ("test", 2, 60)):
        for name, number in itertools.product("abc", range(count)):
            image = picture((split, name, number), (size, 32))
            write(tmp_path / f"{split}/{name}/{number}.jpg", encoded(image))
    manifest = audit(tmp_path, folds=5).manifest()
    assert (len(manifest.files("train")), len(manifest.files("test"))) == (3 * (8 + given), 6)
    assert max(manifest.folds) + 1 == folds
    assert all(file.startswith("val/") for file in manifest.files("val")) == (folds == 1)


@pytest.mark.parametrize("present", [[0, 1, 2], [0, 2]])
def test_the_linear_head_is_logistic_regression_on_centred_features(colours, present):
    random = np.random.default_rng(0)
    labels = random.choice(present, (60, 1))
    noise = random.normal(size=(60, 8)) + labels / 2
    features = 5 + 3 * noise / noise.std(0)
    regression = LogisticRegression(C=INVERSE_PENALTY / 8, tol=1e-8)
    theirs = make_pipeline(StandardScaler(), regression).fit(features, labels[:, 0])
    logits = linear_head(features, labels, model_for(colours).info)(features)
    assert relative_error(softmax(logits[:, present]), theirs.predict_proba(features)) < 1e-2
    assert set(logits.argmax(1)) == set(present)


def trained(data, folder, **settings):
    params = TrainParams(solve_head=100, rewind=True, batch_size=16, **settings)
    step = Step(stage="train", params="", code="")
    train_and_save(params, data, folder / "model", folder / "curves", step)
    return load_model(folder / "model"), params


@pytest.mark.parametrize("epochs", [0, 12])
def test_a_model_that_knows_val_by_heart_is_not_credited_for_it(
    meaningless, tmp_path, monkeypatch, epochs
):
    monkeypatch.chdir(tmp_path)
    data = open_cache(meaningless.folder)
    still = {"crop": "center", "flip": 0, "tested": []}
    model, _ = trained(data, tmp_path, epochs=epochs, augment=still)
    by_heart = score_split(model.run, data.val, model.info, 16)
    data.val.optimism = read_optimism(tmp_path / "model")
    assert score_split(model.run, data.val, model.info, 16) < 0.5
    assert by_heart > 0.65


def test_a_probes_estimate_is_scikit_learns_cross_validation(meaningless, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, params = trained(meaningless, tmp_path, epochs=0)
    features = PART.features(model, meaningless.train, range(48), params)
    scaled = features / np.sqrt(features.var(0).sum())
    regression, folds = LogisticRegression(C=INVERSE_PENALTY), PredefinedSplit(meaningless.folds)
    labels = meaningless.train.labels[:, 0]
    theirs = cross_val_predict(regression, scaled - scaled.mean(0), labels, cv=folds)
    (images,) = meaningless.train.evaluation_batches(model.info.preprocessing, 48)
    ours = model.infer(images) - read_optimism(tmp_path / "model")["logits"]
    assert (ours.argmax(1) == theirs).mean() > 0.9


def test_a_fold_trains_on_none_of_its_labels_not_even_through_the_teacher(meaningless, tmp_path):
    data = meaningless
    twins = [encoded(picture(number), "PNG") for number in range(4)]
    more = {digest_of(own): cached_form(data.info.preprocessing, None, own) for own in twins}
    with_unlabelled(data, more, tmp_path)
    twinned = np.flatnonzero(data.folds == 0)[::4]
    features = np.eye(48, dtype=np.float32)[[*range(48), *twinned]]  # which tell only a twin
    write_labels(data, features, model_for(data).info, tmp_path)
    taught = open_cache(data.folder, tmp_path)
    labels = data.train.labels[twinned].tolist()
    assert taught.train.labels[48:].tolist() == labels
    assert taught.without_fold(1).train.labels[-4:].tolist() == labels
    without = taught.without_fold(0).train
    assert len(np.unique(without.labels[-4:])) == 1 < len(np.unique(labels))
    held_out = {digest_of(b"".join(map(bytes, data.train.image(row)))) for row in twinned}
    kept = {digest_of(b"".join(map(bytes, without.image(row)))) for row in range(len(without))}
    assert len(without) == 32 + 4
    assert not held_out & kept


@pytest.mark.parametrize(("minutes", "epochs"), [(0.01, 1), (5, 6), (1000, 40)])
def test_minutes_set_the_epochs_and_a_resumed_run_keeps_them(
    colours, tmp_path, monkeypatch, minutes, epochs
):
    run = Run(model_for(colours), colours, FitParams(epochs=10, batch_size=8, evaluate_every=99))
    before = run.model.weights()
    ticks = itertools.count()
    steps = steps_per_epoch(len(colours.train), 8)
    for module in (pace, speed):
        monkeypatch.setattr(module, "perf_counter", lambda: next(ticks) * 40 / steps)
    assert pace.affordable_epochs(run, minutes, 0, tmp_path) == epochs
    assert all((own == before[key]).all() for key, own in run.model.weights().items())
    monkeypatch.setattr(pace, "perf_counter", lambda: next(ticks) * 999)
    assert pace.affordable_epochs(run, minutes, 0, tmp_path) == epochs
