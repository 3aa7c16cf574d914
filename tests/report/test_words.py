import pytest

from paddleline.report import words


@pytest.mark.parametrize(
    ("change", "text"), [(0, "0.0"), (-1e-12, "0.0"), (-0.0002, "-0.02"), (0.0104, "+1.0")]
)
def test_only_no_change_reads_as_zero(change, text):
    assert words.points(change) == text


@pytest.mark.parametrize(("value", "text"), [(1.04, "1.04"), (1.004, "1.004"), (0.9996, "0.9996")])
def test_a_figure_shows_its_side_of_the_limit(value, text):
    assert words.apart_from(value, 1) == text


def test_a_ratio_below_one_is_turned_round():
    said = [words.speed(factor).replace(words.TIMES, "x") for factor in (2, 0.99, 0.9)]
    assert said == ["2.0x as fast", "about as fast", "1.1x slower"]
