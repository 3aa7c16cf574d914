"""One optimizer step, shared by training and by the measurement of its speed."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.optimizer import Optimizer

from paddleline.data.cache import Batch
from paddleline.data.tensors import Tensors, named, sample_count, take
from paddleline.errors import UserError
from paddleline.kernels.accelerate import kernels_for
from paddleline.models.model import Model, layer_of
from paddleline.training.objective import BaseObjective, Update
from paddleline.training.optimizers import make_optimizer, optimizer_state, without_decay
from paddleline.training.params import BaseFitParams
from paddleline.training.process_group import ALONE, ProcessGroup

FIRST_SCALE = 2.0**16
STEPS_BEFORE_GROWTH = 1000

warnings.filterwarnings("ignore", "When training, we now always track global mean and variance")


def mixed_precision(amp: str) -> AbstractContextManager[None]:
    enable = amp != "none" and paddle.get_device() != "cpu"
    dtype = "bfloat16" if amp == "bf16" else "float16"
    context: AbstractContextManager[None] = paddle.amp.auto_cast(enable, dtype=dtype)
    return context


class LossScaler:
    """Keeps fp16 gradients from vanishing. Paddle's own is off on a CPU, so it cannot be tested."""

    def __init__(self) -> None:
        self.scale = paddle.to_tensor(FIRST_SCALE)
        self.calm_steps = paddle.to_tensor(0, place="cpu")

    def unscale(self, parameters: list[Tensor]) -> bool:
        """Unscale the gradients, and return whether they are finite. If not, halve the scale."""
        gradients = [p.grad for p in parameters if p.grad is not None]
        _, found = paddle._C_ops.check_finite_and_unscale_(gradients, self.scale)
        overflowed = bool(found)  # the step's one wait for the device, which GradScaler has too
        self.calm_steps += 1
        if overflowed or self.calm_steps == STEPS_BEFORE_GROWTH:
            self.scale.scale_(0.5 if overflowed else 2)
            self.calm_steps.zero_()
        return not overflowed


class _Loss(nn.Layer):
    """From a batch to its loss, as one layer with all the weights, which DataParallel needs."""

    def __init__(self, layers: nn.Layer, update: Update, amp: str) -> None:
        super().__init__()
        self.layers = layers
        self._losses = update.losses
        self._amp = amp

    def forward(self, batch: Batch) -> Tensor:
        with mixed_precision(self._amp):
            losses = self._losses(batch)
        return sum(losses.values())


class _Phase(NamedTuple):
    loss: nn.Layer
    learned: list[Tensor]
    optimizers: list[Optimizer]


class TrainingStep:
    def __init__(
        self,
        model: Model,
        objective: BaseObjective,
        params: BaseFitParams,
        group: ProcessGroup = ALONE,
    ) -> None:
        self._model = model
        self._params = params
        self._group = group
        self._layers = nn.LayerDict({"model": model.network, "loss": objective.own})
        parameters = self._layers.named_parameters()
        self._learned = {key: tensor for key, tensor in parameters if not tensor.stop_gradient}
        if not self._learned:
            raise UserError("train.freeze leaves nothing to learn.")
        self._scaler = LossScaler() if params.amp == "fp16" else None
        weights = model.network.state_dict() if params.ema else {}
        self._averages = {key: tensor.detach().clone() for key, tensor in weights.items()}
        updates = objective.updates()
        # DataParallel reduces gradients during the backward pass. It cannot follow a PyLayer,
        # which recomputation and the oneDNN kernels are.
        is_plain = (
            not params.recompute and kernels_for(model.parameters(), params.kernels) == "stock"
        )
        self._overlaps = group.size > 1 and is_plain and len(updates) == 1
        self._phases = []
        for update in updates:
            loss = _Loss(self._layers, update, params.amp)
            own = {key: t for key, t in self._learned.items() if key.startswith(update.learns)}
            shared = paddle.DataParallel(loss) if self._overlaps else loss
            self._phases.append(_Phase(shared, list(own.values()), self.optimizers(own)))

    def optimizers(self, learned: dict[str, Tensor]) -> list[Optimizer]:
        """For the weights of one update. Each follows the schedule's rate."""
        params = self._params
        has_own_rate = params.head_lr or params.relative_lr
        head_layers = {f"model.{name}" for name in self._model.heads} if has_own_rate else set()
        heads = {key for key in learned if layer_of(key) in head_layers or key.startswith("loss.")}
        spared = without_decay(self._layers, params.no_decay)
        return [make_optimizer(learned, heads, spared, params)]

    def __call__(
        self,
        inputs: Tensors | np.ndarray,
        targets: Tensors | np.ndarray,
        lr: float,
        step: int,
        batch_size: int,
    ) -> float:
        """Learn from this process's part of a batch of `batch_size`, and return the mean loss."""
        return self.mean_loss([self.learn(inputs, targets, lr, step, batch_size)], lr)

    def learn(
        self,
        inputs: Tensors | np.ndarray,
        targets: Tensors | np.ndarray,
        lr: float,
        step: int,
        batch_size: int,
    ) -> Tensor:
        """Return this process's share of the loss. It stays on the device, so nothing waits."""
        # So dropout needs no state in a checkpoint.
        entropy = np.random.SeedSequence([self._params.seed, step, self._group.rank])
        paddle.seed(int(entropy.generate_state(1)[0]) // 2)
        batch = Batch(
            named(inputs, self._model.info.preprocessing.inputs()), named(targets, ["targets"])
        )
        parts = self._parts(batch)
        for phase in self._phases:
            shares = []
            for part, count in parts:
                is_held_back = self._overlaps and part is not parts[-1][0]
                with phase.loss.no_sync() if is_held_back else nullcontext():
                    loss = phase.loss(part) * (count / batch_size)
                    scale = self._scaler.scale if self._scaler else 1
                    (loss * self._group.size * scale).backward()
                shares.append(loss.detach())
            self._update(phase, lr * self.rate_factor())
        self._average(step)
        return sum(shares)

    def rate_factor(self) -> float:
        """For a model that needs another rate than the params give."""
        return 1

    def mean_loss(self, shares: list[Tensor], lr: float) -> float:
        """Of the steps that `learn` gave these for. Every process must call it.

        In fp16 a step may overflow, and is then skipped. That is no fault unless all of them do.
        """
        losses = self._group.total(paddle.stack(shares).numpy())
        finite = losses[np.isfinite(losses)]
        if len(finite) < (1 if self._scaler else len(losses)):
            raise UserError(
                f"The loss became {losses[~np.isfinite(losses)][0]} at a learning rate of "
                f"{lr:.2g}. Lower `lr`, lengthen `warmup` or set `clip.norm`."
            )
        return float(finite.mean(dtype=float))

    def state(self) -> dict[str, Tensor]:
        """Every tensor that the next step depends on."""
        scaler = vars(self._scaler) if self._scaler else {}
        parts = {
            "weights": self._layers.state_dict(),
            "optimizer": {
                key: tensor
                for phase in self._phases
                for optimizer in phase.optimizers
                for key, tensor in optimizer_state(optimizer, self._learned).items()
            },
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

    def _parts(self, batch: Batch) -> list[tuple[Batch, int]]:
        """With `accumulate`, there are several. Each comes with its number of samples."""
        if not self._model.info.preprocessing.stacks_samples:
            if self._params.accumulate > 1:
                raise UserError("train.accumulate must be 1: this task's batches cannot be split.")
            return [(batch, sample_count(batch.targets))]
        count = sample_count(batch.inputs)
        parts = np.array_split(range(count), min(self._params.accumulate, count))
        return [(Batch(*(take(side, rows) for side in batch)), len(rows)) for rows in parts]

    def _update(self, phase: _Phase, lr: float) -> None:
        if not self._overlaps:
            self._group.average_gradients(phase.learned)
        if not self._scaler or self._scaler.unscale(phase.learned):
            for optimizer in phase.optimizers:
                optimizer.set_lr(lr)
                optimizer.step()
        # One update's loss may have reached the weights of another.
        for optimizer in (own for each in self._phases for own in each.optimizers):
            optimizer.clear_grad(set_to_zero=False)

    def _average(self, step: int) -> None:
        if self._averages:
            # A short memory at first, or the random start would linger for thousands of steps.
            decay = min(self._params.ema, (1 + step) / (10 + step))
            share = paddle.to_tensor(1 - decay, "float32")  # or each `lerp_` would make it anew
            with paddle.no_grad():
                for key, tensor in self._model.network.state_dict().items():
                    self._averages[key].lerp_(tensor, share)
