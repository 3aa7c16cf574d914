"""One optimizer step, shared by training and by the measurement of its speed."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.data.cache import Batch
from paddleline.data.tensors import Tensors, named, sample_count, take
from paddleline.errors import UserError
from paddleline.models.model import Model, layer_of
from paddleline.training.objective import BaseObjective
from paddleline.training.optimizers import make_optimizer, optimizer_state, without_decay
from paddleline.training.params import BaseFitParams
from paddleline.training.precision import LossScaler, mixed_precision
from paddleline.training.process_group import ALONE, ProcessGroup

warnings.filterwarnings("ignore", "When training, we now always track global mean and variance")


class TrainingStep:
    def __init__(
        self,
        model: Model,
        objective: BaseObjective,
        params: BaseFitParams,
        group: ProcessGroup = ALONE,
    ) -> None:
        self._model = model
        self._objective = objective
        self._params = params
        self._group = group
        self._layers = nn.LayerDict({"model": model.network, "loss": objective.own})
        parameters = self._layers.named_parameters()
        self._learned = {key: tensor for key, tensor in parameters if not tensor.stop_gradient}
        if not self._learned:
            raise UserError("train.freeze leaves nothing to learn.")
        has_own_rate = params.head_lr or params.relative_lr
        head_layers = {f"model.{name}" for name in model.heads} if has_own_rate else set()
        heads = {k for k in self._learned if layer_of(k) in head_layers or k.startswith("loss.")}
        spared = without_decay(self._layers, params.no_decay)
        self._optimizer = make_optimizer(self._learned, heads, spared, params)
        self._scaler = LossScaler() if params.amp == "fp16" else None
        weights = model.network.state_dict() if params.ema else {}
        self._averages = {key: tensor.detach().clone() for key, tensor in weights.items()}

    def __call__(
        self,
        inputs: Tensors | np.ndarray,
        targets: Tensors | np.ndarray,
        lr: float,
        step: int,
        batch_size: int,
    ) -> float:
        """Learn from this process's part of a batch of `batch_size`, and return the mean loss."""
        # So dropout needs no state in a checkpoint.
        entropy = np.random.SeedSequence([self._params.seed, step, self._group.rank])
        paddle.seed(int(entropy.generate_state(1)[0]) // 2)
        own_loss = np.zeros(1, np.float32)
        batch = Batch(
            named(inputs, self._model.info.preprocessing.inputs()), named(targets, ["targets"])
        )
        count = sample_count(batch.inputs)
        for rows in np.array_split(range(count), min(self._params.accumulate, count)):
            part = Batch(take(batch.inputs, rows), take(batch.targets, rows))
            with mixed_precision(self._params.amp):
                losses = self._objective.losses(part)
            loss: Tensor = sum(losses.values()) * (len(rows) / batch_size)
            own_loss += float(loss)
            (loss * self._group.size * (self._scaler.scale if self._scaler else 1)).backward()
        value: float = self._group.total(own_loss).item()
        if not math.isfinite(value):
            raise UserError(
                f"The loss became {value} at a learning rate of {lr:.2g}. Lower `lr`, lengthen "
                "`warmup` or set `clip.norm`."
            )
        self._update(lr, step)
        return value

    def state(self) -> dict[str, Tensor]:
        """Every tensor that the next step depends on."""
        scaler = vars(self._scaler) if self._scaler else {}
        parts = {
            "weights": self._layers.state_dict(),
            "optimizer": optimizer_state(self._optimizer, self._learned),
            "average": self._averages,
            "scaler": scaler,
        }
        return {f"{part}/{key}": t for part, state in parts.items() for key, t in state.items()}

    def share_statistics(self) -> None:
        """Each process has seen other samples, so its batch-norm statistics differ."""
        tensors = [*self._layers.state_dict().items(), *self._averages.items()]
        self._group.average(t for key, t in tensors if key.endswith(("._mean", "._variance")))

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """With `ema`, the model has its averaged weights inside the block."""
        current = self._model.weights() if self._averages else {}
        self._model.set_weights({key: tensor.numpy() for key, tensor in self._averages.items()})
        yield
        self._model.set_weights(current)

    def _update(self, lr: float, step: int) -> None:
        learned = list(self._learned.values())
        self._group.average_gradients(learned)
        if not self._scaler or self._scaler.unscale(learned):
            self._optimizer.set_lr(lr)
            self._optimizer.step()
        self._optimizer.clear_grad(set_to_zero=False)
        if self._averages:
            # A short memory at first, or the random start would linger for thousands of steps.
            decay = min(self._params.ema, (1 + step) / (10 + step))
            with paddle.no_grad():
                for key, tensor in self._model.network.state_dict().items():
                    self._averages[key].lerp_(tensor, 1 - decay)
