import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imports import ROOT
from scipy.special import expit, ndtr

from paddleline.classifiers.inference import best_temperature
from paddleline.classifiers.metrics import TopOne
from paddleline.measure.latency import latency_figures
from paddleline.report.evidence import drops, paired_interval, share
from paddleline.report.summary import Variant, summarize
from paddleline.report.verdict import Evidence, Standing, fast_alternative, verdict
from paddleline.search.goal import ReportParams

STANDINGS = {
    "base": Standing(0.92, 1, 40),
    "int8": Standing(0.915, 3, 10),
    "half": Standing(0.91, 2, 20),
    "tiny": Standing(0.85, 9, 1),
    "slow": Standing(0.95, 0.8, 10),
}


@pytest.mark.parametrize(
    ("goal", "recommended", "nearest"),
    [
        ({}, "int8", None),
        ({"max_drop": 0.1}, "tiny", None),
        ({"goal": "most_accurate", "max_size_mb": 25}, "int8", None),
        ({"goal": "most_accurate", "max_latency_ms": 2}, "tiny", None),
        ({"goal": "most_accurate", "max_latency_ms": 1}, None, "tiny"),
        ({"max_drop": 0.004}, "base", "int8"),
    ],
)
def test_the_goal_decides(goal, recommended, nearest):
    result = verdict(STANDINGS, 12, ReportParams(**goal))
    assert (result["recommended"], result["nearest"]) == (recommended, nearest)
    assert result["pareto"] == ["slow", "base", "int8", "tiny"]


def test_a_variant_with_a_flaw_never_ships():
    collapsed = {name: own._replace(flaw="has collapsed") for name, own in STANDINGS.items()}
    one = STANDINGS | {"int8": collapsed["int8"]}
    assert verdict(one, 12, ReportParams())["recommended"] == "half"
    assert verdict(collapsed, 12, ReportParams())["recommended"] is None


# Base has 0.9, and the default goal allows a drop of 0.01.
accuracies = st.sampled_from([0.8, 0.889, 0.891, 0.9, 0.95])
standing = st.builds(Standing, accuracies, st.floats(0.3, 9), st.floats(1, 50), st.none())


@given(st.lists(standing, max_size=5), st.sampled_from(["fastest", "most_accurate"]))
def test_the_best_variant_that_meets_the_goal_and_is_no_slower_is_recommended(others, goal):
    standings = {"base": Standing(0.9, 1, 40), **{str(i): s for i, s in enumerate(others)}}
    name = verdict(standings, 10, ReportParams(goal=goal, max_size_mb=20))["recommended"]
    allowed = [s for s in others if s.speedup >= 1 and s.size_mb <= 20]
    if goal == "fastest":
        near = [s for s in allowed if s.val > 0.89]
        merits = {s: s.val for s in near if all(1.1 * s.speedup >= o.speedup for o in near)}
    else:
        merits = {s: s.val for s in allowed}
    if merits:
        assert merits.get(standings.get(name)) == max(merits.values())
    else:
        assert name is None


@pytest.mark.parametrize("images", [50, 700])
def test_the_interval_covers_the_true_change_about_as_often_as_it_says(images):
    samples = np.random.default_rng(0).choice([-1, 0, 1], (1000, images), p=[0.06, 0.9, 0.04])
    intervals = np.array([paired_interval(changes, np.zeros(images)) for changes in samples])
    assert 0.93 < ((intervals[:, 0] < -0.02) & (intervals[:, 1] > -0.02)).mean() < 0.98


def two_models(random, images, gap, **goal):
    """Their top-1 and their verdict. Margins of the right class are normal, and calibrated."""
    means = np.array([[5], [5 - gap]])
    margins = means + random.normal(0, 3, images) + random.normal(0, 1, (2, images))
    top1, soft_scores = (margins > 0).mean(1), expit(margins * 2 * means / 10)
    standings = {"base": Standing(top1[0], 1, 1), "small": Standing(top1[1], 2, 1)}
    evidence = dict(zip(standings, map(Evidence, soft_scores), strict=True))
    return top1, verdict(standings, 1, ReportParams(**goal), evidence=evidence)


def true_drop(gap):
    return ndtr((gap - 5) / 10**0.5) - ndtr(-5 / 10**0.5)


@pytest.mark.parametrize("gap", [0, 0.6])
def test_soft_scores_estimate_a_drop_without_bias_and_with_far_less_noise(gap):
    random = np.random.default_rng(0)
    runs = [two_models(random, 300, gap) for _ in range(300)]
    estimated = [result["estimated_drops"]["small"] for _, result in runs]
    assert np.mean(estimated) == pytest.approx(true_drop(gap), abs=0.004)
    assert np.std(estimated) < np.std([base - small for (base, small), _ in runs]) / 2


def test_the_stated_risk_is_about_how_often_the_goal_is_really_missed():
    random, risks, misses = np.random.default_rng(0), [], []
    for gap in random.uniform(-0.2, 0.8, 1500):
        _, result = two_models(random, 300, gap)
        if result["recommended"] == "small":
            risks.append(result["risk"])
            misses.append(true_drop(gap) > 0.01)
    assert 0.05 < np.mean(misses) == pytest.approx(np.mean(risks), abs=0.06)


def calibrated_on_val(margins):
    logits = np.stack([margins, np.zeros_like(margins)], axis=1)
    return expit(margins / best_temperature(logits, np.zeros((len(margins), 1), int)))


def test_a_drops_error_allows_for_temperatures_fitted_to_the_same_samples():
    random, estimates = np.random.default_rng(0), []
    for _ in range(300):
        margins = random.normal(0.7, 1, 200) + random.normal(0, 0.5, (2, 200))
        metrics = dict(zip("ab", (margins > 0).mean(1), strict=True))
        soft_scores = dict(zip("ab", map(calibrated_on_val, margins), strict=True))
        estimates.append(drops("a", metrics, soft_scores, are_chances=True)["b"])
    values, errors = np.transpose(estimates)
    assert errors.mean() == pytest.approx(values.std(), rel=0.15)


def test_int8_that_changes_many_answers_is_not_recommended_for_its_luck_on_a_small_val():
    random = np.random.default_rng(0)
    assert ndtr(0.5) - ndtr(0.5 / 2**0.5) > 0.05  # the true drop
    for _ in range(100):
        base = random.normal(0.5, 1, 32)
        both = {"base": (base, 1), "base-int8": (base + random.normal(0, 1, 32), 2)}
        standings = {n: Standing((own > 0).mean(), speed, 1) for n, (own, speed) in both.items()}
        evidence = {
            n: Evidence(calibrated_on_val(own), are_chances=True) for n, (own, _) in both.items()
        }
        result = verdict(standings, 1, ReportParams(against="best"), evidence=evidence)
        assert result["recommended"] == "base"


@pytest.mark.parametrize(("speedup", "recommended"), [(1.05, "base"), (1.15, "other")])
def test_accuracy_is_given_up_only_for_a_clear_gain_in_speed(speedup, recommended):
    standings = {"base": Standing(0.9, 1, 1), "other": Standing(0.895, speedup, 1)}
    assert verdict(standings, 1, ReportParams())["recommended"] == recommended


def test_a_search_seldom_recommends_a_variant_that_is_just_over_a_point_behind():
    random = np.random.default_rng(0)
    assert 0.01 < true_drop(0.3) < 0.012
    results = [two_models(random, 300, 0.3, against="best")[1] for _ in range(300)]
    assert np.mean([result["recommended"] == "small" for result in results]) < 0.25
    assert any("with a risk of" in result["ruled_out"].get("small", "") for result in results)


def test_against_the_best_a_variant_that_beats_base_sets_the_bar():
    result = verdict(STANDINGS, 12, ReportParams(against="best"))
    assert (result["recommended"], result["reference"]) == ("slow", "slow")
    assert "3.00 points against slow" in result["ruled_out"]["base"]


def test_the_variant_that_looks_best_may_really_be_over_a_point_behind_another():
    random, risks, misses = np.random.default_rng(0), [], []
    for gap in random.uniform(0, 0.6, 1500):
        _, result = two_models(random, 40, gap, against="best")
        if result["recommended"] == result["reference"] == "small":
            risks.append(result["risk"])
            misses.append(true_drop(gap) > 0.01)
    assert 0.15 < np.mean(misses) == pytest.approx(np.mean(risks), abs=0.15)


def test_floors_on_accuracy_and_on_a_class_rule_variants_out():
    recalls = {"base": 0.99, "int8": 0.8, "half": 0.96, "tiny": 0.99, "slow": 0.99}
    evidence = {name: Evidence(recalls={"7": share(own, 50)}) for name, own in recalls.items()}
    goal = ReportParams(max_drop=1, min_accuracy=0.9, min_recall={7: 0.95})
    result = verdict(STANDINGS, 12, goal, evidence=evidence)
    assert result["recommended"] == "half"
    assert result["ruled_out"]["int8"] == "recalls only 80.0% of 7 on val"
    assert result["ruled_out"]["tiny"] == "reaches only 85.0% on val"
    assert 0.3 < result["risk"] < 0.5


def test_a_model_that_only_matches_the_commonest_class_is_never_shipped():
    guessing = TopOne().guessing({"labels": np.array([[1]] * 19 + [[0]])})
    result = verdict(STANDINGS, 12, ReportParams(), guessing)
    assert (guessing, result["recommended"], result["training_failed"]) == (0.95, None, True)


def timed_variant(own_median, speedup, decoding=0):
    def figures(before):
        base, own = (
            np.full((5, 3), own_median * speedup + before),
            np.full((5, 3), own_median + before),
        )
        return latency_figures(base, own) | {"decoding_ms": before}

    befores = {"file": decoding, "array": decoding / 10, "network": 0}
    timing = {"latencies": {kind: figures(own) for kind, own in befores.items()}, "throughput": []}
    benchmark = {
        "runtime": "r",
        "runtimes": {"r": timing},
        "base_latencies_ms": {kind: own_median * speedup + own for kind, own in befores.items()},
        "threads": 1,
        "hardware": 0,
    }
    scores = {"val": {"top1": 0.9, "images": [1] * 9 + [0]}, "soft_scores": [0.9] * 10}
    bundle = ROOT / "tests/stored/v1/bundle"
    return Variant(bundle, scores | {"metric": "top1", "guessing": 0.5}, benchmark)


def test_a_variant_is_shown_with_the_latency_that_it_is_judged_by():
    # The machine had slowed down by the time that small was timed.
    variants = {"base": timed_variant(13, 1), "small": timed_variant(8.5, 2)}
    result = summarize(variants, ReportParams(max_latency_ms=8))
    row = result["variants"]["small"]
    assert result["recommended"] == "small"
    assert {row["latency_ms"], row["runtimes"]["r"]["latency_ms"]} == {7.5}


@pytest.mark.parametrize(
    ("kind", "latency", "recommended"),
    [("file", 23, None), ("array", 5, "small"), ("network", 3, "small")],
)
def test_a_budget_covers_what_latency_of_says(kind, latency, recommended):
    variants = {"base": timed_variant(9, 1, 20), "small": timed_variant(3, 3, 20)}
    result = summarize(variants, ReportParams(max_latency_ms=8, latency_of=kind))
    row = result["variants"]["small"]
    assert result["recommended"] == recommended
    parts = [row[f"{own}_ms"] for own in ("latency", "decoding", "network", "rest")]
    assert parts == pytest.approx([latency, latency - 3, 3, 0])


def test_the_risk_of_most_accurate_counts_the_resamples_that_another_variant_wins():
    standings = {"base": Standing(0.8, 1, 9), "other": Standing(0.78, 2, 3)}
    evidence = {
        "base": Evidence(resampled=[0.8] * 100),
        "other": Evidence(resampled=[0.76] * 75 + [0.84] * 25),
    }
    result = verdict(
        standings, 10, ReportParams(goal="most_accurate", max_size_mb=10), evidence=evidence
    )
    assert (result["recommended"], result["risk"]) == ("base", pytest.approx(0.25))


def test_the_risk_of_most_accurate_follows_the_lead_in_soft_scores():
    random = np.random.default_rng(0)
    own = random.uniform(0.6, 0.9, 20)
    noise = random.normal(0, 0.05, 20)

    def risk(lead):
        standings = {"base": Standing(0.8, 1, 9), "other": Standing(0.8, 2, 3)}
        evidence = {"base": Evidence(own), "other": Evidence(own + noise - noise.mean() - lead)}
        return verdict(
            standings, 10, ReportParams(goal="most_accurate", max_size_mb=10), evidence=evidence
        )["risk"]

    # A lead of 0.67 standard errors is lost in a quarter of the resamples.
    assert risk(0.674 * noise.std() / np.sqrt(20)) == pytest.approx(0.25, abs=0.06)
    assert risk(0.1) == 0


@pytest.mark.parametrize(
    ("chosen", "int8", "offered"),
    [("base", 0.84, "fast-int8"), ("base", 0.6, "fast"), ("fast-int8", 0.84, None)],
)
def test_the_fast_alternative_is_the_best_of_the_fastest_sound_variants(chosen, int8, offered):
    standings = {
        "base": Standing(0.95, 1, 90),
        "base-int8": Standing(0.94, 1.7, 22),
        "fast": Standing(0.85, 27, 17),
        "fast-int8": Standing(int8, 50, 5),
    }
    assert fast_alternative(standings, chosen, guessing=0.2) == offered
