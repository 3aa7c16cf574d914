"""The images worth looking at, each with what was said of it."""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from paddleline.config.branches import BASE
from paddleline.data.cache import open_cache
from paddleline.data.loader import Loader
from paddleline.models.info import ONNX_FILE
from paddleline.report.results import Results
from paddleline.tasks.classification.report.activation_maps import class_maps, overlaid
from paddleline.tasks.classification.report.outcomes import Outcomes, outcomes_of
from paddleline.training.recipe import read_recipe
from paddleline.vision.images.decode import Pixels, decode
from paddleline.vision.images.resize import evaluation_view
from paddleline.vision.images.thumbnails import thumbnail

CARDS = 12
SAMPLES = 24


class Card(NamedTuple):
    file: str
    pictures: list[str]
    facts: dict[str, str]


class Galleries:
    """Of one variant. An INT8 graph no longer has its layers, so activation maps are `mapped`'s."""

    def __init__(self, results: Results, variant: str, split: str, mapped: str = BASE) -> None:
        self._results = results
        self._split = split
        self._variant = variant
        self._mapped = mapped
        self._info: Any = results.bundle(mapped).model
        self.outcomes = self._outcomes(variant, split)

    def mistakes(self) -> list[Card]:
        chosen = self.outcomes.by_confidence(self.outcomes.wrong)[:CARDS]
        return self._explained([(self._split, self.outcomes, i) for i in chosen])

    def doubted_labels(self) -> tuple[int, list[Card]]:
        """In all held-out splits, where base agrees: their number, and the surest."""
        found = []
        for split in self._results.held_out:
            own, base = (self._outcomes(name, split) for name in (self._variant, BASE))
            agreed = own.doubted & base.doubted & (own.focus == base.focus)
            found += [(split, own, i) for i in np.flatnonzero(agreed).tolist()]
        found.sort(key=lambda case: -case[1].confidence[case[2]])
        return len(found), self._explained(found[:CARDS])

    def changes(self, variant: str) -> tuple[dict[str, int], list[Card]]:
        """Where its answer differs from base's: counts, and base's surest."""
        own, base = (self._outcomes(name, self._split) for name in (variant, BASE))
        differs = (own.answers != base.answers).any(1)
        cards = []
        for i in base.by_confidence(differs)[:CARDS]:
            facts = {BASE: self._names(base.answers[i]), variant: self._names(own.answers[i])}
            cards.append(self._card(self._split, own, i, facts))
        masks = {
            "changed": differs,
            "lost": own.wrong & ~base.wrong,
            "won": base.wrong & ~own.wrong,
        }
        return {name: int(mask.sum()) for name, mask in masks.items()}, cards

    def _outcomes(self, variant: str, split: str) -> Outcomes:
        outputs = self._results.outputs(variant, split)
        info: Any = self._results.bundle(variant).model
        return outcomes_of(outputs, self._results.held_out[split].labels, info)

    def _explained(self, cases: list[tuple[str, Outcomes, int]]) -> list[Card]:
        views = np.array([self._view(split, outcomes.rows[i]) for split, outcomes, i in cases])
        model = self._results.bundles / self._mapped / ONNX_FILE
        maps = class_maps(model, views) if self.outcomes.neighbours is None else None
        cards = []
        for place, (split, outcomes, i) in enumerate(cases):
            focus = outcomes.focus[i]
            sureness = f"{outcomes.confidence[i]:.0%}"
            facts = {"answer": self._names(outcomes.answers[i])}
            if self._info.thresholds:
                verb = "adds" if outcomes.answers[i, focus] else "misses"
                facts[verb] = f"{self._info.classes[focus]} ({sureness} sure)"
            else:
                facts["answer"] += f" ({sureness})"
            card = self._card(split, outcomes, i, facts)
            cards.append(card)
            if outcomes.neighbours is not None:
                card.pictures.extend(
                    thumbnail(self._view(split, n)) for n in outcomes.neighbours[i]
                )
            elif maps is not None:
                card.pictures.append(thumbnail(overlaid(views[place], maps[place, ..., focus])))
        return cards

    def _card(self, split: str, outcomes: Outcomes, i: int, facts: dict[str, str]) -> Card:
        row = outcomes.rows[i]
        label = {"label": self._names(outcomes.truth[i])}
        picture = thumbnail(self._view(split, row))
        return Card(self._results.file_names[split][row], [picture], label | facts)

    def _view(self, split: str, row: int) -> Pixels:
        pixels = decode(self._results.held_out[split].file(row))
        return evaluation_view(pixels, self._info.preprocessing)

    def _names(self, mask: np.ndarray) -> str:
        return ", ".join(self._info.classes[id_] for id_ in np.flatnonzero(mask)) or "(none)"


def augmented_samples(results: Results) -> list[str]:
    """From the real loader, in small batches so that several kinds of mixing show."""
    data = open_cache(results.preprocessed / "cache")
    recipe = read_recipe(results.models / BASE)
    if not len(data.train) or not recipe.epochs:
        return []
    small = recipe.model_copy(update={"batch_size": 4, "sampler": "shuffle"})
    batches = Loader(data.train, data.info.preprocessing, small, workers=1).epoch(1)
    images = (image for batch in batches for image in batch.inputs["images"])
    return [thumbnail(image.clip(0, 255).astype(np.uint8)) for image in islice(images, SAMPLES)]
