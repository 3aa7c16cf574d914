"""What a user must know beside the verdict, and the times that come from the search."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from paddleline.config.branches import BASE, INT8_SUFFIX
from paddleline.data.names import some
from paddleline.labels.listing import LEAK, SAME_SCENE

BARELY_FOUND = 1 / 3  # a class's recall
LEAST_SAMPLES = 3  # of a class, to say so

DISAGREEMENT = 1.5  # between two timings of one network
Rows = Mapping[str, dict[str, Any]]


def cautions(
    summary: dict[str, Any], evaluation: dict[str, Any], audit: dict[str, Any]
) -> Iterator[str]:
    """`evaluation` is that of the variant which the verdict names."""
    split, noun = summary["split"], summary["noun"]
    recalls = {
        name: own["recall"]
        for name, own in evaluation[split].get("classes", {}).items()
        if own.get("objects", own["images"]) >= LEAST_SAMPLES and own["recall"] < BARELY_FOUND
    }
    if recalls:
        weakest = [
            f"{recalls[name]:.1%} of {name}" for name in sorted(recalls, key=recalls.__getitem__)
        ]
        yield f"On {split}, it finds only {some(weakest)}."
    kinds = Counter(problem["kind"] for problem in audit["problems"])
    advice = "so the scores may be too high. See results/report/audit.json"
    if kinds[LEAK]:
        yield f"{noun.capitalize()}s that leak between splits: {kinds[LEAK]:,}, {advice}."
    if kinds[SAME_SCENE]:
        yield f"Held-out {noun}s of a scene that train has too: {kinds[SAME_SCENE]:,}, {advice}."


def on_device(rows: Rows, search: dict[str, Any]) -> dict[str, dict[str, float]]:
    """What replaces this machine's times, by variant.

    A variant that was no candidate, such as a pruned one, slows down as base does.
    """
    timed = _candidates_ms(search)
    estimates = {}
    for name, row in rows.items():
        similar = (name, BASE + INT8_SUFFIX * name.endswith(INT8_SUFFIX), BASE)
        like = next(own for own in similar if own in timed and own in rows)
        ratio = timed[like] / rows[like]["network_ms"]
        around = search["device"]["decoding_ratio"] or ratio
        parts = {
            "decoding_ms": row["decoding_ms"] * around,
            "network_ms": row["network_ms"] * ratio,
            "rest_ms": row["rest_ms"] * around,
        }
        estimates[name] = parts | {"latency_ms": sum(parts.values())}
    for own in estimates.values():
        own["speedup"] = estimates[BASE]["latency_ms"] / own["latency_ms"]
    return estimates


def disagreement(rows: Rows, search: dict[str, Any]) -> Iterator[str]:
    """If the machine had another speed in the search, its choice rests on wrong times."""
    timed = _candidates_ms(search)
    ratios = [row["network_ms"] / timed[name] for name, row in rows.items() if name in timed]
    if min(ratios) > DISAGREEMENT or max(ratios) < 1 / DISAGREEMENT:
        busy = "benchmark" if ratios[0] > 1 else "survey@base"
        yield (
            f"Base's network took {timed[BASE]:.2f} ms in the search, and "
            f"{rows[BASE]['network_ms']:.2f} ms as a bundle, so the machine was probably busy. "
            f"When it is idle, run `dvc repro --force --single-item {busy}` and the pipeline again."
        )


def _candidates_ms(search: dict[str, Any]) -> dict[str, float]:
    return {own["became"]: own["network_ms"] for own in search["candidates"] if "became" in own}
