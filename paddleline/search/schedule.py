"""How much of `search.minutes` is left for training, from how long the earlier stages took."""

from pathlib import Path

from paddleline.console import Status

BEFORE_TRAINING = ("prepare", "preprocess", "probe@*", "teach@*", "survey@*", "review")
START_SECONDS = 2  # that an engine spends on a stage, before the stage's own clock runs
# A trained model is then quantized, exported, scored and timed, which takes as long as this many
# of the quickest probe. Several cores share only part of that.
PROBES_FOR_EACH_MODEL = 4.5
SHARE_ON_SEVERAL_CORES = 0.7
PRUNING_COST = 0.75  # of base's training, for each pruned or distilled variant
LEAST_SHARE = 0.15  # of the minutes


def minutes_to_train(minutes: float, models: int, pruned: int, cores: int, logs: Path) -> float:
    """For all the search's finalists together. `models` is their number."""
    spans = {pattern: _spans(logs, pattern) for pattern in BEFORE_TRAINING}
    probe = min((end - start for start, end in spans["probe@*"]), default=0)
    later = PROBES_FOR_EACH_MODEL * probe * (models + pruned)
    later *= SHARE_ON_SEVERAL_CORES if cores > 1 else 1
    spent = _length_of_union([span for own in spans.values() for span in own])
    left = max(minutes - (spent + later) / 60, LEAST_SHARE * minutes)
    return left / (1 + PRUNING_COST * pruned)


def _spans(logs: Path, pattern: str) -> list[tuple[float, float]]:
    statuses = filter(None, map(Status.read, logs.glob(f"{pattern}.json")))
    return [(own.started - START_SECONDS, own.ended) for own in statuses if own.ended]


def _length_of_union(spans: list[tuple[float, float]]) -> float:
    """Stages that ran side by side count once."""
    length = reached = 0.0
    for start, end in sorted(spans):
        length += max(0, end - max(start, reached))
        reached = max(reached, end)
    return length
