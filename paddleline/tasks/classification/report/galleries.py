"""The images worth looking at, each with what was said of it."""

from itertools import compress, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddleline.config.branches import BASE
from paddleline.data.cache import open_cache
from paddleline.data.loader import Loader
from paddleline.deploy.bundle import open_bundle
from paddleline.labels.doubts import NO_CLASS
from paddleline.measure.scored import Scored
from paddleline.models.info import ONNX_FILE
from paddleline.report.results import Results
from paddleline.tasks.classification.report.activation_maps import class_maps, overlaid
from paddleline.tasks.classification.report.outcomes import outcomes_of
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
    """Of one bundle. An INT8 graph no longer has its layers, so activation maps are `mapped`'s."""

    def __init__(self, scored: Scored, mapped: Path | None = None) -> None:
        self._scored = scored
        self._mapped = mapped or scored.bundle
        self._model: Any = open_bundle(self._mapped).model
        self.outcomes = outcomes_of(scored.outputs["logits"], scored.samples.labels, scored.info)

    def mistakes(self) -> list[Card]:
        outcomes = self.outcomes
        chosen = outcomes.by_confidence(outcomes.wrong)[:CARDS]
        views = np.array([self._view(outcomes.rows[i]) for i in chosen])
        has_maps = outcomes.neighbours is None and self._model.precision == "fp32"
        maps = class_maps(self._mapped / ONNX_FILE, views) if has_maps else None
        cards = [self._card(i, self._answer(i)) for i in chosen]
        for place, (i, card) in enumerate(zip(chosen, cards, strict=True)):
            if outcomes.neighbours is not None:
                card.pictures.extend(thumbnail(self._view(row)) for row in outcomes.neighbours[i])
            elif maps is not None:
                evidence = maps[place, ..., outcomes.focus[i]]
                card.pictures.append(thumbnail(overlaid(views[place], evidence)))
        return cards

    def changes(self, against: "Galleries") -> tuple[dict[str, int], list[Card]]:
        """Where its answer differs from base's: counts, and base's surest."""
        own, base = self.outcomes, against.outcomes
        differs = (own.answers != base.answers).any(1)
        variant = self._scored.bundle.name
        cards = []
        for i in base.by_confidence(differs)[:CARDS]:
            facts = {BASE: self._names(base.answers[i]), variant: self._names(own.answers[i])}
            cards.append(self._card(i, facts))
        masks = {
            "changed": differs,
            "lost": own.wrong & ~base.wrong,
            "won": base.wrong & ~own.wrong,
        }
        return {name: int(mask.sum()) for name, mask in masks.items()}, cards

    def _answer(self, i: int) -> dict[str, str]:
        info = self._scored.info
        answers, focus = self.outcomes.answers[i], self.outcomes.focus[i]
        sureness = f"{self.outcomes.confidence[i]:.0%}"
        if not info.thresholds:
            return {"answer": f"{self._names(answers)} ({sureness})"}
        verb = "adds" if answers[focus] else "misses"
        return {"answer": self._names(answers), verb: f"{info.classes[focus]} ({sureness} sure)"}

    def _card(self, i: int, facts: dict[str, str]) -> Card:
        row = self.outcomes.rows[i]
        label = {"label": self._names(self.outcomes.truth[i])}
        return Card(self._scored.files[row], [thumbnail(self._view(row))], label | facts)

    def _view(self, row: int) -> Pixels:
        return evaluation_view(decode(self._scored.samples.file(row)), self._model.preprocessing)

    def _names(self, mask: np.ndarray) -> str:
        return ", ".join(compress(self._scored.info.classes, mask)) or NO_CLASS


def suspect_cards(results: Results) -> list[Card]:
    splits = {"train": open_cache(results.preprocessed / "cache").train, **results.held_out}
    cards = []
    for doubt in results.suspects()[:CARDS]:
        files = results.file_names[doubt.split]
        pictures = []
        if doubt.file in files:  # a name that is not Unicode does not survive the table
            pictures.append(thumbnail(splits[doubt.split].image(files.index(doubt.file))))
        facts = {"label": doubt.label, "suggested": doubt.suggested, "split": doubt.split}
        cards.append(Card(doubt.file, pictures, facts))
    return cards


def augmented_samples(results: Results) -> list[str]:
    """From the real loader, in small batches so that several kinds of mixing show."""
    data = open_cache(results.preprocessed / "cache")
    recipe = read_recipe(results.models / BASE)
    if not len(data.train) or not recipe.epochs:
        return []
    small = recipe.model_copy(update={"batch_size": 4, "sampler": "shuffle"})
    batches = Loader(data.train, data.info.preprocessing, small, workers=1).epoch(1)
    images = (image for batch in batches for image in batch.inputs["images"])
    return [thumbnail(image) for image in islice(images, SAMPLES)]
