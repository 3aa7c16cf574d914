"""What `paddleline compare` says of two bundles, on the same samples."""

from collections.abc import Iterator, Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
from rich import box
from rich.table import Table

from paddleline.data.names import class_finder, some
from paddleline.measure.evaluation import Scored, paired_figures
from paddleline.models.metric import Tally, Unit, metric_of
from paddleline.report.evidence import CONFIDENCE, least_reach
from paddleline.report.summary import change_in_words, paired_change
from paddleline.report.trial import ScoredBundle, Trial
from paddleline.report.words import points

MOST_CLASSES = 15  # in the terminal
_FIGURES = {
    "recall": "The recall of {name}",
    "precision": "The precision of {name}",
    "answered": "The share of the {noun}s with {name} in which any is found",
}

Ratio = tuple[np.ndarray, np.ndarray]  # each sample's part in the numerator and the denominator


def comparison(
    old: ScoredBundle, new: ScoredBundle, trial: Trial, max_drop: float
) -> dict[str, Any]:
    """A regression is a lost class, or a loss past `max_drop` beyond chance: overall or in one."""
    metric = metric_of(new.info.task)
    before, after = (
        paired_figures(metric, metric.settled(s.records), s.info) for s in trial.scored
    )
    change = paired_change(after, before, metric)
    _, most_gain = _gains(change, metric.unit)
    was_wrong, is_wrong = (set(scored.wrong_files()) for scored in trial.scored)
    old_lacks, new_lacks = set(old.unknown(trial.classes)), set(new.unknown(trial.classes))
    old_tallies, new_tallies = map(_tallies, (old, new), (trial, trial), trial.scored)
    worse = class_regressions(old_tallies, new_tallies, max_drop)
    return {
        "metric": metric.name,
        "old": before[metric.name],
        "new": after[metric.name],
        **change,
        "samples": after["samples"],
        "split": trial.split,
        "regression": bool(most_gain < -max_drop or new_lacks - old_lacks or worse),
        "worse_classes": worse,
        "lost_classes": sorted(new_lacks - old_lacks),
        "gained_classes": sorted(old_lacks - new_lacks),
        "unknown_classes": sorted(old_lacks & new_lacks),
        "left_out": trial.left_out,
        "trained_on": dict(zip(("old", "new"), trial.trained_on, strict=True)),
        "classes": _by_class(before.get("classes", {}), after.get("classes", {})),
        "fixed": sorted(was_wrong - is_wrong),
        "broken": sorted(is_wrong - was_wrong),
    }


def class_table(result: dict[str, Any], noun: str) -> Table:
    """The worst changes first."""
    table = Table("class", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in (f"{noun}s", "old recall", "new recall", "points"):
        table.add_column(heading, justify="right")
    rows = sorted(result["classes"].items(), key=lambda item: item[1]["change"])
    for name, row in rows[:MOST_CLASSES]:
        recalls = (f"{row[side]:.1%}" for side in ("old", "new"))
        table.add_row(name, f"{row['samples']:,}", *recalls, points(row["change"]))
    if len(rows) > MOST_CLASSES:
        table.caption = f"--json has all {len(rows):,} classes."
    return table


def conclusions(result: dict[str, Any], noun: str, unit: Unit) -> Iterator[str]:
    least_gain, most_gain = _gains(result, unit)
    for key in ("fixed", "broken"):
        examples = f": {some(result[key], 3)}" if result[key] else ""
        yield f"{len(result[key]):,} {key}{examples}"
    for key, who in (("gained", "only the new model"), ("unknown", "neither model")):
        if result[f"{key}_classes"]:
            yield f"Left out, as {who} has them: {some(result[f'{key}_classes'])}"
    for side, count in result["trained_on"].items():
        if count:
            yield f"Left out, as the {side} model was trained on them: {count:,} {noun}s"
        elif count is None:
            yield f"The {side} bundle does not record which {noun}s it was trained on."
    yield (
        f"{result['metric']} goes from {unit.text(result['old'])} to {unit.text(result['new'])} on "
        f"{result['samples']:,} {noun}s: {change_in_words(result, unit)}."
    )
    for own in result["worse_classes"]:
        figure = _FIGURES[own["figure"]].format(name=own["class"], noun=noun)
        yield f"{figure} falls from {own['old']:.1%} to {own['new']:.1%}."
    if result["lost_classes"]:
        yield f"A regression: the new model lacks {some(result['lost_classes'])}."
    elif result["worse_classes"] and most_gain >= 0:
        names = some([own["class"] for own in result["worse_classes"]])
        yield f"A regression: the new model's answers are worse for {names}, beyond chance."
    elif result["regression"]:
        yield "A regression: the new model is worse, beyond chance."
    elif least_gain > 0:
        yield "The new model is better, beyond chance."
    elif most_gain < 0:
        yield "The new model is worse, but perhaps by no more than --max-drop."
    else:
        yield f"These {noun}s do not tell the two apart."


def _gains(change: dict[str, Any], unit: Unit) -> list[float]:
    """The least and the most by which the new model may be better."""
    return sorted(unit.merit(change[end]) for end in ("change_low", "change_high"))


def _tallies(tested: ScoredBundle, trial: Trial, scored: Scored) -> dict[str, Tally]:
    """By the data's names for the classes."""
    names = {own: trial.classes[id_] for id_, own in tested.ids_for(trial.classes).items()}
    tallies = metric_of(scored.info.task).tallies(scored.records, scored.info)
    return {names[id_]: tally for id_, tally in enumerate(tallies) if id_ in names}


def _by_class(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    former_name = class_finder(list(before))
    rows = {}
    for name, figures in after.items():
        former = former_name(name)
        if former and figures["images"]:
            old, new = before[former]["recall"], figures["recall"]
            rows[name] = {"samples": figures["images"], "old": old, "new": new, "change": new - old}
    return rows


def class_regressions(
    old: Mapping[str, Tally], new: Mapping[str, Tally], max_drop: float
) -> list[dict[str, Any]]:
    """The worst figure of each class that has one. Both are by the classes' shared names."""
    names = [name for name in new if name in old and new[name].truths.any()]
    # Chance has a try at each class's recall and its precision (Bonferroni).
    errors = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / (2 * max(len(names), 1)))
    found = []
    for name in names:
        before, after = _ratios(old[name]), _ratios(new[name])
        # A model that gives up a little recall for much precision, or the reverse, is no worse.
        gain = _value(after.pop("f1")) - _value(before.pop("f1"))
        least = least_reach(int(np.count_nonzero(new[name].truths)))
        lost: list[dict[str, Any]] = []
        for figure in after:
            was, now = _value(before[figure]), _value(after[figure])
            reach = max(errors * _error(before[figure], after[figure]), least)
            is_real = was - now - reach > max_drop
            if is_real and gain < (was - now if figure != "precision" else 0):
                lost.append({"class": name, "figure": figure, "old": was, "new": now})
        found += sorted(lost, key=lambda own: own["new"] - own["old"])[:1]
    return found


def _ratios(tally: Tally) -> dict[str, Ratio]:
    hits, answers, truths = (own.astype(float) for own in tally)
    return {
        "recall": (hits, truths),
        "answered": (np.minimum(answers, truths).clip(max=1), truths.clip(max=1)),
        "precision": (hits, answers),
        "f1": (2 * hits, answers + truths),
    }


def _value(ratio: Ratio) -> float:
    return float(ratio[0].sum() / max(ratio[1].sum(), 1))


def _error(before: Ratio, after: Ratio) -> float:
    """Of the change, paired by sample, if the two models were really alike."""
    if not (before[1].any() and after[1].any()):
        return np.inf
    pooled = (before[0] + after[0]).sum() / (before[1] + after[1]).sum()
    first, second = ((top - pooled * bottom) / bottom.sum() for top, bottom in (before, after))
    return float(np.linalg.norm(second - first))
