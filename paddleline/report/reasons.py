"""What each variant is, why one won, and why each other did not."""

from collections.abc import Mapping
from typing import Any

from paddleline.config.branches import BASE, INT8_SUFFIX
from paddleline.models.metric import Unit
from paddleline.report import words
from paddleline.report.verdict import AS_FAST
from paddleline.search.goal import ReportParams


def introduction(name: str, pruned: list[str], students: list[str]) -> str:
    if name.endswith(INT8_SUFFIX):
        return f"{name.removesuffix(INT8_SUFFIX)}, in 8-bit integers"
    if name in pruned:
        return "base with its least useful channels removed, and trained again"
    if name in students:
        return "a small network that base has taught"
    return "the main model, as trained" if name == BASE else "another finalist of the search"


def reasons(summary: Mapping[str, Any], goal: ReportParams, unit: Unit) -> dict[str, str]:
    """By variant: what follows "It" in a sentence."""
    chosen, rows = summary["recommended"], summary["variants"]
    found = dict(summary["ruled_out"])
    if not chosen:
        return found
    rivals = [name for name in rows if name not in found and name != chosen]
    found[chosen] = _won(goal, len(rivals))
    for name in rivals:
        gain = rows[chosen]["speedup"] / rows[name]["speedup"]
        lead = summary["estimated_drops"][name] - summary["estimated_drops"][chosen]
        if goal.goal == "fastest" and gain > AS_FAST:
            found[name] = f"meets the goal, but {chosen} is {words.speed(gain)}"
        elif lead > 0:
            behind = unit.difference(words.apart_from(unit.shown(lead), 0, digits=1))
            found[name] = f"meets the goal, but is an estimated {behind} behind {chosen} on val"
        else:
            found[name] = f"meets the goal, but is no more accurate than {chosen}, and no faster"
    return found


def _won(goal: ReportParams, rivals: int) -> str:
    if not rivals:
        return "is the only variant that meets the goal"
    among = f"of the {rivals + 1} variants that meet the goal"
    if goal.goal == "fastest":
        return f"is the fastest {among}, or the most accurate within a tenth of that speed"
    return f"has the best estimate on val {among}"


def seeming_better(summary: Mapping[str, Any], unit: Unit) -> list[str]:
    """Those that a reader may prefer: faster than the winner, and as good in some column."""
    rows, metric = summary["variants"], summary["metric"]
    own = rows.get(summary["recommended"])
    return [
        name
        for name, row in rows.items()
        if own
        and row["speedup"] > own["speedup"]
        and any(unit.merit(row[key] - own[key]) >= 0 for key in (metric, f"val_{metric}"))
    ]
