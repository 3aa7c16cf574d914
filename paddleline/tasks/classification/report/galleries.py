"""The images worth looking at, with activation maps or their nearest neighbours."""

from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from paddleline.classifiers.data import Labels
from paddleline.classifiers.report import outcomes
from paddleline.classifiers.report.galleries import CARDS, BaseGalleries, Card
from paddleline.classifiers.report.outcomes import Outcomes
from paddleline.config.branches import BASE
from paddleline.data.cache import open_cache
from paddleline.data.loader import Loader
from paddleline.data.tensors import Floats
from paddleline.deploy.bundle import open_bundle
from paddleline.models.info import ONNX_FILE
from paddleline.report.results import Results
from paddleline.tasks.classification import RETRIEVAL
from paddleline.tasks.classification.data.part import ImageClassifierInfo
from paddleline.tasks.classification.metric import searches
from paddleline.tasks.classification.report.activation_maps import class_maps
from paddleline.training.recipe import read_recipe
from paddleline.vision.drawing import heated
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.pictures import reduced, thumbnail
from paddleline.vision.images.resize import evaluation_view

NEIGHBOURS = 3

SAMPLES = 24


def outcomes_of(outputs: Floats, labels: Labels, info: ImageClassifierInfo) -> outcomes.Outcomes:
    """In retrieval, an image's answer is the class of its nearest."""
    if info.task != RETRIEVAL:
        return outcomes.outcomes_of(outputs, labels, info)
    parts = []
    for rows, near, _ in searches(outputs, labels):
        nearest = np.argsort(-near, axis=1, kind="stable")[:, : min(NEIGHBOURS, len(labels) - 1)]
        parts.append((rows, nearest.copy(), near.max(1)))
    rows, nearest, cosines = map(np.concatenate, zip(*parts, strict=True))
    truth, found = labels[rows, 0], labels[nearest[:, 0], 0]
    return outcomes.with_one_answer(rows, truth, found, cosines, len(info.classes), nearest)


class Galleries(BaseGalleries):
    def shown(self, row: int) -> Card:
        return Card(self._scored.files[row], [thumbnail(self._view(row))], {})

    def mistakes(self) -> list[Card]:
        outcomes = self.outcomes
        chosen = self.surest_mistakes()
        views = np.array([self._view(outcomes.rows[i]) for i in chosen])
        has_maps = outcomes.neighbours is None and self._model.precision == "fp32"
        maps = class_maps(self._in_float / ONNX_FILE, views) if has_maps else None
        cards = super().mistakes()
        for place, (i, card) in enumerate(zip(chosen, cards, strict=True)):
            if outcomes.neighbours is not None:
                card.pictures.extend(thumbnail(self._view(row)) for row in outcomes.neighbours[i])
            elif maps is not None:
                evidence = maps[place, ..., outcomes.focus[i]]
                card.pictures.append(thumbnail(heated(views[place], evidence)))
        return cards

    @cached_property
    def _model(self) -> Any:
        return open_bundle(self._in_float).model

    def _outcomes(self) -> Outcomes:
        scored = self._scored
        return outcomes_of(scored.outputs["logits"], scored.samples.labels, scored.info)

    def _view(self, row: int) -> Pixels:
        rules = self._model.preprocessing
        return evaluation_view(reduced(self._scored.samples.file(row), rules), rules)


def suspect_cards(results: Results) -> list[Card]:
    splits = {"train": open_cache(results.preprocessed / "cache").train, **results.held_out}
    cards = []
    for doubt in (results.suspects() or [])[:CARDS]:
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
