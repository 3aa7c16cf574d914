"""What the core asks of a task's `model` part."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paddleline.config.tasks import load_part
from paddleline.data.cache import Cache
from paddleline.data.tensors import Tensors
from paddleline.errors import UserError
from paddleline.models.imported import ImportedModel
from paddleline.models.model import Model, Weights
from paddleline.training.augmentation import Augmentation
from paddleline.training.objective import BaseObjective
from paddleline.training.step import TrainingStep


class ModelPart(ABC):
    """`train` is the task's section of that name, and `params` are its `FitParams`."""

    model_class: type[Model]
    step_class: type[TrainingStep] = TrainingStep  # a subclass may bring its own `optimizers`

    @abstractmethod
    def start(self, train: Any, data: Cache) -> tuple[Model, Model | None]:
        """The model that training starts from, and any teacher."""

    def augmentation(self, model: Any, train: Any, data: Cache) -> Augmentation:
        """Test which of `train.augment` keep the labels true. `model` is the starting one."""
        return Augmentation()

    def snapshot(self, model: Any, data: Cache) -> str | None:
        """A picture of what the model makes, as a data URL. It is taken whenever val is scored."""
        return None

    def finish(self, model: Any, start: Weights, train: Any, data: Cache) -> None:  # noqa: B027
        """A last change to a model that was trained from the weights `start`."""

    def cross_validated(
        self, model: Any, train: Any, data: Cache, fit: Callable[[Cache, int], None]
    ) -> Tensors:
        """Train the model on data that has folds, and return its optimism on val.

        `fit` trains it, from the weights that it has, on some data for some epochs.
        """
        raise UserError(f"{data.info.task} has no cross-validation. Set prepare.splits.folds to 0.")

    def imported(self, file: Path, data: Cache) -> ImportedModel:
        """A user's ONNX model, with the inputs and outputs that the task's own have."""
        raise UserError(f"train.weights is {file}, but {data.info.task} takes no ONNX model.")

    def distilled(self, model: Any, data: Cache, params: Any, recipe: Any, folder: Path) -> Model:
        """A smaller network of another kind, for a task whose params have a `distill` section."""
        raise NotImplementedError

    @abstractmethod
    def objective(self, model: Any, params: Any, data: Cache, teacher: Any) -> BaseObjective:
        """After pruning, and in quantization-aware training, the teacher is the former model."""


def model_part(task: str) -> ModelPart:
    return load_part(task, "model", ModelPart)
