import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddleline.config.report import ReportParams
from paddleline.measure.verdict import Standing, paired_interval, verdict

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


standing = st.builds(Standing, st.floats(0.8, 1), st.floats(0.3, 9), st.floats(1, 50))


@given(st.lists(standing, max_size=5), st.sampled_from(["fastest", "most_accurate"]))
def test_no_variant_that_breaks_the_goal_or_is_slower_is_recommended(others, goal):
    standings = {"base": Standing(0.9, 1, 40), **{str(i): s for i, s in enumerate(others)}}
    if name := verdict(standings, 10, ReportParams(goal=goal, max_size_mb=20))["recommended"]:
        val, speedup, size_mb = standings[name]
        assert (speedup >= 1, size_mb <= 20, goal != "fastest" or val > 0.8899) == (True,) * 3


@pytest.mark.parametrize("images", [50, 700])
def test_the_interval_covers_the_true_change_about_as_often_as_it_says(images):
    samples = np.random.default_rng(0).choice([-1, 0, 1], (1000, images), p=[0.06, 0.9, 0.04])
    intervals = np.array([paired_interval(changes, np.zeros(images)) for changes in samples])
    assert 0.93 < ((intervals[:, 0] < -0.02) & (intervals[:, 1] > -0.02)).mean() < 0.98
