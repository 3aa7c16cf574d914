"""Sets the variants side by side."""

import math
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from rich import box
from rich.table import Table

from paddleline.config.branches import BASE
from paddleline.deploy.bundle import open_bundle
from paddleline.errors import UserError
from paddleline.measure.inference import with_one_latency
from paddleline.measure.params import LatencyOf
from paddleline.models.metric import Metric, Unit, metric_of
from paddleline.report import words
from paddleline.report.cautions import on_device
from paddleline.report.evidence import CONFIDENCE, bootstrap_interval, paired_interval, share
from paddleline.report.reasons import reasons
from paddleline.report.verdict import Evidence, Standing, fast_alternative, verdict
from paddleline.search.goal import ReportParams

FAILED_TRAINING = (
    "Training failed: no variant does better than giving every {noun} the same answer. Check the "
    "labels with `paddleline check`. If they are right, try a lower train.lr, more train.epochs, "
    "or pretrained weights."
)
_PARTS = "latency", "decoding", "network", "rest"
_SPANS = {
    "file": "from one {} to its answer",
    "array": "from one decoded {} to its answer",
    "network": "in the network, for one {}",
}
_ERRORS_IN_INTERVAL = 3.92  # standard errors across a 95% interval


@dataclass(frozen=True)
class Variant:
    bundle: Path
    evaluation: dict[str, Any]
    benchmark: dict[str, Any]


def summarize(
    variants: dict[str, Variant], goal: ReportParams, search: dict[str, Any] | None = None
) -> dict[str, Any]:
    """`search` is the search's account, if there was one."""
    base = variants[BASE]
    model = open_bundle(base.bundle).model
    metric = metric_of(model.task)
    unit = metric.unit
    split = "test" if "test" in base.evaluation else "val"
    # Base was timed beside every variant, so one slow minute does not set the scale for all.
    timed = [each.benchmark["base_latencies_ms"] for each in variants.values()]
    base_ms = {kind: median(own[kind] for own in timed) for kind in timed[0]}
    rows = {
        name: _row(variant, base, split, metric)
        | _speed(variant.benchmark, base_ms, goal.latency_of)
        for name, variant in variants.items()
    }
    device = search and search.get("device")
    if search and device:
        for name, estimates in on_device(rows, search).items():
            rows[name] |= estimates | {"fastest_runtime": rows[name]["runtime"]}
    base_latency_ms = rows[BASE]["latency_ms"]
    standings = {
        name: Standing(
            unit.merit(row[f"val_{metric.name}"]),
            row["speedup"],
            row["size_bytes"] / 1e6,
            metric.flaw(variants[name].evaluation["val"], base.evaluation["val"]),
        )
        for name, row in rows.items()
    }
    evidence = {name: _evidence(variants[name], row, goal, metric) for name, row in rows.items()}
    noun = model.preprocessing.noun
    baseline = base.evaluation["guessing"]
    guessing = -math.inf if baseline is None else unit.merit(baseline)
    decided = verdict(standings, base_latency_ms, goal, guessing, evidence, noun, unit)
    best = rows[decided["reference"]][f"val_{metric.name}"]
    for name, drop in decided["estimated_drops"].items():
        rows[name]["estimate"] = best - unit.merit(drop)
    decided["reasons"] = reasons(decided | {"variants": rows}, goal, unit)
    chosen = decided["recommended"]
    fast = chosen and fast_alternative(standings, chosen, guessing, unit)
    if fast:
        own, usual = (variants[name].evaluation[split] for name in (fast, chosen))
        gain = rows[fast]["speedup"] / rows[chosen]["speedup"]
        decided["fast"] = {"variant": fast, "speedup": gain, **paired_change(own, usual, metric)}
    return {
        "split": split,
        "cross_validated": base.evaluation.get("cross_validated", False),
        "task": model.task,
        "metric": metric.name,
        "noun": noun,
        "latency_of": goal.latency_of,
        "fast": None,
        **decided,
        "variants": rows,
        "threads": base.benchmark["threads"],
        "hardware": base.benchmark["hardware"],
        "device": device and device["hardware"],
    }


def _row(variant: Variant, base: Variant, split: str, metric: Metric) -> dict[str, Any]:
    model = open_bundle(variant.bundle).model
    scores = variant.evaluation[split]
    change = {} if variant is base else paired_change(scores, base.evaluation[split], metric)
    return {
        **{key: value for key, value in scores.items() if isinstance(value, float)},
        **change,
        f"val_{metric.name}": variant.evaluation["val"][metric.name],
        "network": model.architecture,
        "macs": model.macs,
        "params": model.params,
        f"{model.preprocessing.noun}_size": model.preprocessing.size,
        "size_bytes": sum((variant.bundle / name).stat().st_size for name in model.onnx_files),
        "bundle": variant.bundle.as_posix(),
    }


def paired_change(ours: dict[str, Any], base: dict[str, Any], metric: Metric) -> dict[str, float]:
    change = ours[metric.name] - base[metric.name]
    if "resampled" in ours:
        low, high = bootstrap_interval(
            change, ours["resampled"], base["resampled"], ours["samples"], metric.unit
        )
    else:
        low, high = paired_interval(ours["images"], base["images"])
    return {"change": change, "change_low": low, "change_high": high}


def _speed(benchmark: dict[str, Any], base_ms: dict[str, float], kind: LatencyOf) -> dict[str, Any]:
    """A variant has one latency: base's, over the speed-up that was measured in turns with it.

    Its own clock readings are from another minute, when the machine may have had another speed.
    """
    runtimes = {
        name: with_one_latency(timing, base_ms, kind, benchmark["threads"])
        for name, timing in benchmark["runtimes"].items()
    }
    usual = runtimes[benchmark["runtime"]]
    fastest = max(runtimes, key=lambda name: runtimes[name]["speedup"])
    is_clearly_faster = runtimes[fastest]["speedup_low"] > usual["speedup_high"]
    return {
        **{
            key: usual[key]
            for key in ("latency_ms", "decoding_ms", "network_ms", "rest_ms", "speedup")
        },
        "runtime": benchmark["runtime"],
        "fastest_runtime": fastest if is_clearly_faster else benchmark["runtime"],
        "runtimes": runtimes,
    }


def _evidence(
    variant: Variant, row: dict[str, Any], goal: ReportParams, metric: Metric
) -> Evidence:
    val = variant.evaluation["val"]
    timing = row["runtimes"][row["runtime"]]
    relative_error = (timing["speedup_high"] - timing["speedup_low"]) / timing["speedup"]
    classes = val.get("classes", {})
    for name in goal.min_recall:
        if not classes.get(name, {}).get("images"):
            known = ", ".join(name for name, figures in classes.items() if figures["images"])
            raise UserError(
                f"report.min_recall: val has no class {name} to measure. It has {known or 'none'}."
            )
    return Evidence(
        soft_scores=variant.evaluation["soft_scores"],
        recalls={n: share(classes[n]["recall"], classes[n]["images"]) for n in goal.min_recall},
        speedup_error=row["speedup"] * relative_error / _ERRORS_IN_INTERVAL,
        resampled=list(map(metric.unit.merit, val.get("resampled", ()))),
        are_chances=metric.gives_chances,
    )


def unit_of(summary: dict[str, Any]) -> Unit:
    return metric_of(summary["task"]).unit


def dvc_metrics(summary: dict[str, Any]) -> dict[str, Any]:
    """Each becomes a column of `dvc exp show`, so they are few."""
    metric, rows = summary["metric"], summary["variants"]
    own = rows.get(summary["recommended"], {})
    return {
        "recommended": summary["recommended"],
        **{key: own.get(key) for key in (metric, "latency_ms", "size_bytes")},
        "variants": {name: {metric: row[metric]} for name, row in rows.items()},
    }


def as_table(summary: dict[str, Any]) -> Table:
    split = summary["split"]
    metric = summary["metric"]
    table = Table("variant", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in (f"{split} {metric}", "MACs", "size", "latency", "against base"):
        table.add_column(heading, justify="right")
    for name, row in summary["variants"].items():
        table.add_row(
            name + " *" * (name in summary["pareto"]),
            unit_of(summary).text(row[metric]),
            f"{row['macs'] / 1e6:,.1f} M",
            f"{row['size_bytes'] / 1e6:,.2f} MB",
            f"{row['latency_ms']:.2f} ms",
            "" if name == BASE else words.speed(row["speedup"]),
            style="bold" if name == summary["recommended"] else None,
        )
    return table


def as_risk(chance: float) -> str:
    return "under 1%" if chance < 0.01 else f"about {chance:.0%}"


def change_in_words(figures: dict[str, Any], unit: Unit) -> str:
    ends = ("change", "change_low", "change_high")
    change, low, high = (words.points(figures[end], unit) for end in ends)
    return f"{unit.difference(change)} ({CONFIDENCE:.0%} interval: {low} to {high})"


def what_is_timed(summary: dict[str, Any]) -> str:
    return _SPANS[summary["latency_of"]].format(summary["noun"])


def latency_in_words(row: dict[str, Any], summary: dict[str, Any]) -> str:
    whole, before, network, rest = (f"{row[f'{own}_ms']:.2f}" for own in _PARTS)
    device = summary.get("device")
    takes = f"On {device['processor']}, it should take" if device else "It takes"
    sentence = f"{takes} {whole} ms {what_is_timed(summary)}, in {row['runtime']}"
    if summary["latency_of"] == "network":
        return f"{sentence}."
    first = "decode" if summary["latency_of"] == "file" else "resize"
    return f"{sentence}: {before} to {first}, {network} in the network and {rest} for the rest."


def fast_in_words(summary: dict[str, Any]) -> str | None:
    fast = summary.get("fast")
    if not fast:
        return None
    row = summary["variants"][fast["variant"]]
    speed = f"{row['latency_ms']:.2f} ms, {words.speed(fast['speedup'])}"
    change = f"Its {summary['metric']} differs by {change_in_words(fast, unit_of(summary))}"
    return f"For speed: {row['bundle']} takes {speed}. {change}."


def source_of_figures(summary: dict[str, Any]) -> str | None:
    """Where there is no test split."""
    noun = summary["noun"]
    if summary["split"] == "test":
        return None
    if summary.get("cross_validated"):
        return (
            f"These figures are from cross-validation: each {noun} was scored by a model that was "
            f"trained without it. The bundles have learned from all the {noun}s."
        )
    return (
        "There is no test split. These figures are from val, which guided the choices, so expect "
        f"a little less on new {noun}s."
    )


def conclusions(summary: dict[str, Any]) -> list[str]:
    lines = ["* On the Pareto front of estimated val accuracy, speed and size."]
    best = summary["recommended"]
    nearest = summary["nearest"]
    if best:
        row = summary["variants"][best]
        lines.append(f"Recommended: {row['bundle']}")
        lines.append(f"It {summary['reasons'][best]}.")
        if "change" in row:
            change = change_in_words(row, unit_of(summary))
            lines.append(f"Its {summary['metric']} differs from base's by {change}.")
        lines.append(f"The risk that it is really outside the goal is {as_risk(summary['risk'])}.")
        lines.append(latency_in_words(row, summary))
        runtime = row["fastest_runtime"]
        if runtime != row["runtime"]:
            latency = row["runtimes"][runtime]["latency_ms"]
            lines.append(f"With `--runtime {runtime}` it takes {latency:.2f} ms.")
    if summary["training_failed"]:
        lines.append(FAILED_TRAINING.format(noun=summary["noun"]))
    elif nearest:
        lacking = "No other variant" if best else "No variant"
        cause = summary["ruled_out"][nearest]
        lines.append(f"{lacking} does better within the goal. Nearest is {nearest}, which {cause}.")
    lines += filter(None, (fast_in_words(summary), source_of_figures(summary)))
    return [*lines, *summary.get("cautions", ()), *summary.get("augmentation", ())]
