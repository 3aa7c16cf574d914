"""The interval of a change, for metrics that are no means."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from paddleline.measure.evaluation import resampled_scores
from paddleline.models.metric import metric_of
from paddleline.report.evidence import bootstrap_interval

RANDOM = np.random.default_rng(0)


def multi_label_records(truth, signal, noise):
    return {"logits": (signal * truth + noise).astype(np.float32), "truth": truth}


def test_the_paired_bootstrap_is_as_wide_as_the_change_varies_between_fresh_samples():
    def draw():
        truth = RANDOM.random((200, 3)) < 0.3
        noise = RANDOM.normal(size=truth.shape)
        worse = noise + 0.3 * RANDOM.normal(size=truth.shape)
        return multi_label_records(truth, 1.5, worse), multi_label_records(truth, 1.5, noise)

    def change(ours, base):
        ours, base = (average_precision_score(r["truth"], r["logits"]) for r in (ours, base))
        return ours - base

    spread = np.std([change(*draw()) for _ in range(100)])
    ours, base = draw()
    resampled = [resampled_scores(metric_of("multi_label"), records) for records in (ours, base)]
    low, high = bootstrap_interval(change(ours, base), *resampled, samples=200)
    assert low < change(ours, base) < high
    assert high - low == pytest.approx(3.92 * spread, rel=0.3)


def test_no_change_on_a_few_samples_claims_no_certainty():
    low, high = bootstrap_interval(0, [0.9, 1.0], [0.9, 1.0], samples=20)
    assert -low == high > 0.05


def test_a_resampled_query_cannot_find_its_own_copy():
    metric = metric_of("retrieval")
    outputs = {"logits": RANDOM.standard_normal((100, 8), np.float32)}
    records = metric.records(outputs, {"labels": np.arange(100)[:, None] // 2}, None)
    assert np.mean(resampled_scores(metric, metric.settled(records))) < 0.1
