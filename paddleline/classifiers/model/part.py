"""What the model parts of classifiers share: a linear probe to start from, and cross-validation."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from paddle import nn

from paddleline.classifiers.data import DISTANCE, LabelledSplit
from paddleline.classifiers.distance import Distance, kept_rows
from paddleline.classifiers.model.linear_probe import Linear, linear_head
from paddleline.classifiers.model.rewind import best_share, between, rewind
from paddleline.console import console, headline
from paddleline.data.cache import Cache
from paddleline.data.samplers import NO_FOLD
from paddleline.data.tensors import Floats, Tensors
from paddleline.errors import UserError
from paddleline.models.metric import metric_of
from paddleline.models.model import Model, Weights
from paddleline.training.pace import epochs_of_fold
from paddleline.training.part import ModelPart


class ClassModelPart(ModelPart):
    """`train` has `solve_head`."""

    @abstractmethod
    def features(self, model: Any, split: Any, rows: Sequence[int], train: Any) -> Floats:
        """What the head is given for each of these rows."""

    @abstractmethod
    def rewind_shares(self, model: Any, train: Any) -> Sequence[float]:
        """To try after training. At 1 it is its linear probe again, so it never ends worse."""

    def solve_head(self, model: Model, split: LabelledSplit, train: Any) -> None:
        """A random head's first gradients would harm the backbone."""
        rows = np.random.default_rng(train.seed).permutation(len(split))[: train.solve_head]
        features = self.features(model, split, rows.tolist(), train)
        head = linear_head(features, split.labels[rows], model.info)
        model.set_weights(head.weights_of(model.heads[0]))

    def finish(self, model: Model, start: Weights, train: Any, data: Cache) -> None:
        shares = self.rewind_shares(model, train)
        if train.epochs and len(shares) > 1:
            rewind(model, start, data.val, train.kernels, shares)

    def cross_validated(
        self, model: Model, train: Any, data: Cache, fit: Callable[[Cache, int], None]
    ) -> Tensors:
        if not has_linear_head(model):
            raise UserError(
                "Cross-validation needs a classifier whose head is linear, with a bias. Set "
                "prepare.splits.folds to 0."
            )
        return _CrossValidation(self, model, train, data, fit).optimism()


def has_linear_head(model: Model) -> bool:
    head = model.layers()[model.heads[0]] if model.heads else None
    gives_logits = getattr(model.info, "embedding", None) is None
    return gives_logits and isinstance(head, nn.Linear) and head.bias is not None


class _CrossValidation:
    """Each fold's model starts as a linear probe, and is fine-tuned and averaged (WiSE-FT).

    The folds together choose how far to rewind. The last model then trains on all samples.
    """

    def __init__(
        self,
        part: ClassModelPart,
        model: Model,
        train: Any,
        data: Cache,
        fit: Callable[[Cache, int], None],
    ) -> None:
        assert data.folds is not None
        self._part = part
        self._model = model
        self._train = train
        self._data = data
        self._fit = fit
        self._folds = data.folds
        self._labels = data.train.labels[: len(data.folds)]
        self._val = np.flatnonzero(data.folds != NO_FOLD)
        self._pretrained = model.weights()
        self._frozen = part.features(model, data.train, range(len(data.folds)), train)

    def optimism(self) -> Tensors:
        """Leave the model trained on everything."""
        info = self._model.info
        count = self._folds.max() + 1
        runs = []
        for fold in range(count):
            console.print(f"fold {fold + 1} of {count}")
            runs.append(self._trained(self._data.without_fold(fold)))
        shares = self._part.rewind_shares(self._model, self._train) if self._train.epochs else [1]
        logits = {share: self._held_out(runs, share, self._logits) for share in shares}
        labels = self._labels[self._val]
        share = best_share(logits, labels, info)
        held_out = {"logits": logits[share], DISTANCE: self._held_out(runs, share, self._distances)}

        self._model.set_weights(between(*self._trained(self._data), share))
        fitted = {
            "logits": self._logits(self._val, share, None),
            DISTANCE: self._distances(self._val, share, None),
        }
        metric = metric_of(info.task)
        score = metric.score(metric.settled(metric.records(held_out, {"labels": labels}, info)))
        headline(f"{metric.name} {score:.1%} in cross-validation")
        return {name: (fitted[name] - held_out[name]).astype(np.float32) for name in fitted}

    def _trained(self, data: Cache) -> tuple[Weights, Weights]:
        """The weights after training, and before it."""
        rows = self._folds != data.held_out
        head = linear_head(self._frozen[rows], self._labels[rows], self._model.info)
        start = self._pretrained | head.weights_of(self._model.heads[0])
        epochs = self._train.epochs
        if not epochs:
            return start, start
        if data.held_out is not None:
            epochs = epochs_of_fold(epochs, len(data.train))
        self._model.set_weights(start)
        self._fit(data, epochs)
        return self._model.weights(), start

    def _held_out(
        self,
        runs: list[tuple[Weights, Weights]],
        share: float,
        output: Callable[[np.ndarray, float, int], np.ndarray],
    ) -> np.ndarray:
        """For each row of val, from the model that was trained without it."""
        parts = []
        for fold, (tuned, start) in enumerate(runs):
            self._model.set_weights(between(tuned, start, share))
            parts.append(output(np.flatnonzero(self._folds == fold), share, fold))
        by_fold = np.argsort(self._folds[self._val], kind="stable")
        return np.concatenate(parts)[np.argsort(by_fold)]

    def _features(self, rows: np.ndarray, share: float) -> Floats:
        if share == 1:
            return self._frozen[rows]
        return self._part.features(self._model, self._data.train, rows.tolist(), self._train)

    def _logits(self, rows: np.ndarray, share: float, fold: int | None) -> np.ndarray:
        head = self._model.layers()[self._model.heads[0]]
        return Linear(head.weight.numpy(), head.bias.numpy())(self._features(rows, share))

    def _distances(self, rows: np.ndarray, share: float, fold: int | None) -> np.ndarray:
        """As export would measure them, if the model had only the other folds' samples."""
        others = np.flatnonzero(self._folds != fold)
        kept = others[kept_rows(self._labels[others])]
        distance = Distance.to(self._features(kept, share), self._labels[kept])
        return distance(self._features(rows, share))
