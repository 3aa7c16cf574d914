"""What a user must know beside the verdict, which its one figure would hide."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from paddleline.data.names import some
from paddleline.labels.listing import LEAK, SAME_SCENE

BARELY_FOUND = 1 / 3  # a class's recall
LEAST_SAMPLES = 3  # of a class, to say so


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
    advice = "so the scores may be too high. See results/prepare/audit.json"
    if kinds[LEAK]:
        yield f"{noun.capitalize()}s that leak between splits: {kinds[LEAK]:,}, {advice}."
    if kinds[SAME_SCENE]:
        yield f"Held-out {noun}s of a scene that train has too: {kinds[SAME_SCENE]:,}, {advice}."
