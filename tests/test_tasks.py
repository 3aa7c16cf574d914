"""Each task's metrics against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics, neighbors

from paddleline.config.preprocess import Preprocessing
from paddleline.models.info import ModelInfo
from paddleline.tasks import retrieval
from paddleline.tasks.multi_label import sigmoid
from paddleline.tasks.registry import TASKS

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(8, size=60, dtype=np.int32)
LOGITS = RANDOM.standard_normal((60, 8), np.float32) + 2 * np.eye(8, dtype=np.float32)[TRUTH]
FLAGS = (LOGITS + RANDOM.standard_normal((60, 8)) > 1) & (
    np.arange(8) < 7
)  # one class never occurs
SETS = np.where(FLAGS, np.arange(8), -1).astype(np.int32)
INFO = ModelInfo(architecture="", task="", classes=list("abcdefgh"), preprocessing=Preprocessing())


def test_accuracies():
    task = TASKS["classification"]
    result = task.evaluate(LOGITS, TRUTH[:, None], INFO)
    assert result["top1"] == metrics.accuracy_score(TRUTH, LOGITS.argmax(1))
    assert result["top1"] == task.measure(LOGITS, TRUTH[:, None])
    assert result["top5"] == metrics.top_k_accuracy_score(TRUTH, LOGITS, k=5)
    assert result["classes"]["c"]["recall"] == (LOGITS[TRUTH == 2].argmax(1) == 2).mean()
    assert result["classes"]["c"]["images"] == (TRUTH == 2).sum()


@pytest.mark.parametrize("logits", [LOGITS, LOGITS.round()])
def test_mean_average_precision_with_and_without_ties(logits):
    expected = metrics.average_precision_score(FLAGS[:, :7], logits[:, :7])
    assert TASKS["multi_label"].measure(logits, SETS) == pytest.approx(expected)


def test_no_threshold_has_a_better_f1_than_the_chosen_ones():
    task = TASKS["multi_label"]
    tuned = task.tuned(INFO, LOGITS, SETS)
    result, scores = task.evaluate(LOGITS, SETS, tuned), sigmoid(LOGITS)
    for i, name in enumerate("abc"):
        best = max(metrics.f1_score(FLAGS[:, i], scores[:, i] >= cut) for cut in scores[:, i])
        assert result["classes"][name]["f1"] == pytest.approx(best)
    named = [{label["name"] for label in a["labels"]} for a in task.answers(LOGITS, tuned, 1)]
    assert named == [set(np.array(INFO.classes)[row >= tuned.thresholds]) for row in scores]


def test_recall_and_map_of_a_search_among_the_other_images(monkeypatch):
    monkeypatch.setattr(retrieval, "_PAIRS_AT_ONCE", 1000)
    task = TASKS["retrieval"]
    result = task.evaluate(LOGITS, TRUTH[:, None], INFO)
    distances, found = (
        neighbors.NearestNeighbors(n_neighbors=59, metric="cosine").fit(LOGITS).kneighbors()
    )
    hits = TRUTH[found] == TRUTH[:, None]
    assert result["recall1"] == task.measure(LOGITS, TRUTH[:, None]) == hits[:, 0].mean()
    assert result["recall5"] == hits[:, :5].any(1).mean()
    precisions = map(metrics.average_precision_score, hits, -distances)
    assert result["map"] == pytest.approx(np.mean(list(precisions)))
