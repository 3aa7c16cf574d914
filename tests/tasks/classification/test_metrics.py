"""Each kind's metric and calibration against scikit-learn."""

import tracemalloc

import numpy as np
import pytest
from sklearn import metrics, neighbors

from paddleline.classifiers.data import sigmoid
from paddleline.deploy.part import inference_part
from paddleline.models.metric import metric_of
from paddleline.tasks.classification import metric as retrieval
from paddleline.tasks.classification.data.part import ImageClassifierInfo
from paddleline.vision.images.params import Preprocessing

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(8, size=60, dtype=np.int32)
LOGITS = RANDOM.standard_normal((60, 8), np.float32) + 2 * np.eye(8, dtype=np.float32)[TRUTH]
OCCURS = np.arange(8) < 7
FLAGS = (LOGITS + RANDOM.standard_normal((60, 8)) > 1) & OCCURS
SETS = np.where(FLAGS, np.arange(8), -1).astype(np.int32)
INFO = ImageClassifierInfo(
    architecture="", task="", classes=list("abcdefgh"), preprocessing=Preprocessing()
)


def figures(kind, logits, labels, info=INFO):
    metric = metric_of(kind)
    records = metric.records({"logits": logits}, {"labels": labels}, info)
    found = metric.figures(metric.settled(records), info)
    assert found[metric.name] == metric.score(metric.settled(records, detailed=False))
    return found


def calibrated(kind, logits, labels, precision=None):
    return inference_part(kind).calibrate(INFO, {"logits": logits}, {"labels": labels}, precision)


def test_accuracies():
    result = figures("classification", LOGITS, TRUTH[:, None])
    assert result["top1"] == metrics.accuracy_score(TRUTH, LOGITS.argmax(1))
    assert result["top5"] == metrics.top_k_accuracy_score(TRUTH, LOGITS, k=5)
    assert result["classes"]["c"]["recall"] == (LOGITS[TRUTH == 2].argmax(1) == 2).mean()
    assert result["classes"]["c"]["images"] == (TRUTH == 2).sum()


@pytest.mark.parametrize("logits", [LOGITS, LOGITS.round()])
def test_mean_average_precision_with_and_without_ties(logits):
    expected = metrics.average_precision_score(FLAGS[:, :7], logits[:, :7])
    assert figures("multi_label", logits, SETS)["map"] == pytest.approx(expected)


def test_no_threshold_has_a_better_f1_than_the_chosen_ones():
    tuned = calibrated("multi_label", LOGITS, SETS)
    result = figures("multi_label", LOGITS, SETS, tuned)
    scores = sigmoid(LOGITS)
    for i, name in enumerate("abc"):
        best = max(metrics.f1_score(FLAGS[:, i], scores[:, i] >= cut) for cut in scores[:, i])
        assert result["classes"][name]["f1"] == pytest.approx(best)
    answers = inference_part("multi_label").answers(LOGITS, tuned, 1)
    names = [{label["name"] for label in answer["labels"]} for answer in answers]
    assert names == [set(np.array(INFO.classes)[row >= tuned.thresholds]) for row in scores]


def test_the_temperature_undoes_overconfidence_and_stays_modest_without_mistakes():
    random = np.random.default_rng(1)
    honest = 2 * random.standard_normal((5000, 8), np.float32)
    drawn = (honest + random.gumbel(size=honest.shape)).argmax(1)[:, None]
    assert calibrated("classification", 3 * honest, drawn).temperature == pytest.approx(3, rel=0.05)
    flawless = calibrated("classification", 5 * np.eye(8)[TRUTH], TRUTH[:, None])
    scores = inference_part("classification").scores(5 * np.eye(8), flawless)
    assert scores.max() == pytest.approx(0.986, abs=0.002)


@pytest.mark.slow
def test_fitting_the_temperature_needs_no_copy_of_the_logits():
    random = np.random.default_rng(0)
    logits = random.standard_normal((100_000, 1000), np.float32)
    labels = np.where(random.random(100_000) < 0.8, logits.argmax(1), 0)[:, None]
    tracemalloc.start()
    calibrated("classification", logits, labels, 0.9)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"{peak / 1e6:.0f} MB beyond the logits")
    assert peak < logits.nbytes / 2


def test_the_sure_answers_are_the_most_that_reach_the_precision(capsys):
    part = inference_part("classification")
    right = LOGITS.argmax(1) == TRUTH
    tuned = calibrated("classification", LOGITS, TRUTH[:, None], 0.9)
    sure = np.array([not answer["unsure"] for answer in part.answers(LOGITS, tuned, 1)])
    precision, recall, _ = metrics.precision_recall_curve(right, part.scores(LOGITS, tuned).max(1))
    assert right.mean() < 0.9 <= right[sure].mean()
    assert sure[right].mean() == recall[precision >= 0.9].max()
    hopeless = calibrated("classification", LOGITS, LOGITS.argmin(1)[:, None], 0.9)
    assert all(answer["unsure"] for answer in part.answers(LOGITS, hopeless, 1))
    assert "No threshold" in capsys.readouterr().err


def test_recall_and_map_of_a_search_among_the_other_images(monkeypatch):
    monkeypatch.setattr(retrieval, "_PAIRS_AT_ONCE", 1000)
    result = figures("retrieval", LOGITS, TRUTH[:, None])
    search = neighbors.NearestNeighbors(n_neighbors=59, metric="cosine").fit(LOGITS)
    distances, found = search.kneighbors()
    hits = TRUTH[found] == TRUTH[:, None]
    assert result["recall1"] == hits[:, 0].mean()
    assert result["recall5"] == hits[:, :5].any(1).mean()
    precisions = map(metrics.average_precision_score, hits, -distances)
    assert result["map"] == pytest.approx(np.mean(list(precisions)))
