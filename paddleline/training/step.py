"""One optimizer step, shared by training and by the measurement of its speed."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.optimizer import Optimizer

from paddleline.data.cache import Batch
from paddleline.data.tensors import Tensors, named, sample_count
from paddleline.errors import UserError
from paddleline.kernels.accelerate import kernels_for
from paddleline.models.model import Model, assign, layer_of
from paddleline.training.layers import statistics_held
from paddleline.training.objective import BaseObjective, Update
from paddleline.training.optimizers import make_optimizer, optimizer_state, without_decay
from paddleline.training.params import BaseFitParams
from paddleline.training.pieces import Piece, cut, rehearsed
from paddleline.training.pipeline import MICRO_BATCHES, PipelineStage
from paddleline.training.precision import LossScaler, mixed_precision
from paddleline.training.process_group import ALONE, ProcessGroup

STAGE_BUCKET = 8  # gradients
BUCKETS = 6  # of gradients. Only the last one's reduction does not overlap the backward pass.
LARGEST_BUCKET = 25  # megabytes, which is DataParallel's default

warnings.filterwarnings("ignore", "When training, we now always track global mean and variance")


class _Loss(nn.Layer):
    """From a piece of a batch to its share of the loss, as the layer that DataParallel needs."""

    def __init__(self, layers: nn.Layer, update: Update, amp: str) -> None:
        super().__init__()
        self.layers = layers
        self._losses = update.losses
        self._amp = amp

    def forward(self, piece: Piece) -> Tensor:
        with mixed_precision(self._amp), piece.part.as_current():
            losses = self._losses(piece.batch)
        return sum(losses.values()) * piece.part.share


class _Phase(NamedTuple):
    loss: nn.Layer
    learned: list[Tensor]
    optimizers: list[Optimizer]
    is_reported: bool


class TrainingStep:
    def __init__(
        self,
        model: Model,
        objective: BaseObjective,
        params: BaseFitParams,
        group: ProcessGroup = ALONE,
        stage: PipelineStage | None = None,
    ) -> None:
        """`group` shares out each batch. With a `stage`, it holds only a part of the model."""
        self._model = model
        self._objective = objective
        self._params = params
        self._group = group
        self._stage = stage
        self._stages = stage.group if stage else ALONE
        self._own = stage.own if stage else dict
        self._layers = nn.LayerDict({"model": model.network, "loss": objective.own})
        parameters = self._layers.named_parameters()
        learned = {key: tensor for key, tensor in parameters if not tensor.stop_gradient}
        self._learned = self._own(learned)
        if not self._learned:
            raise UserError(f"train.freeze leaves {'a stage ' if stage else ''}nothing to learn.")
        self._scaler = LossScaler() if params.amp == "fp16" else None
        self._tracked = self._own(model.network.state_dict()) if params.ema else {}
        self._averages = {key: tensor.detach().clone() for key, tensor in self._tracked.items()}
        self._piece_count = params.accumulate * (MICRO_BATCHES * stage.group.size if stage else 1)
        if self._piece_count > 1 and not model.info.preprocessing.stacks_samples:
            raise UserError("train.accumulate must be 1: this task's batches cannot be split.")
        self._without_sums: set[nn.Layer] = set()  # losses that ask nothing of other parts
        updates = objective.updates()
        # DataParallel reduces gradients during the backward pass. It cannot follow a PyLayer,
        # which recomputation and the oneDNN kernels are.
        is_plain = (
            not params.recompute and kernels_for(model.parameters(), params.kernels) == "stock"
        )
        self._overlaps = group.size > 1 and is_plain and len(updates) == 1 and not stage
        self._phases = []
        for update in updates:
            loss = _Loss(self._layers, update, params.amp)
            updated = {key: t for key, t in learned.items() if key.startswith(update.learns)}
            shared = self._overlapping(loss) if self._overlaps else loss
            own = list(self._own(updated).values())
            is_reported = any(prefix.startswith("model.") for prefix in update.learns)
            self._phases.append(_Phase(shared, own, self.optimizers(updated), is_reported))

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
        rank = self._group.rank * self._stages.size + self._stages.rank
        entropy = np.random.SeedSequence([self._params.seed, step, rank])
        seeds = entropy.generate_state(len(self._phases)) // 2
        rules = self._model.info.preprocessing
        batch = Batch(named(inputs, rules.inputs()), named(targets, ["targets"]))
        samples = sample_count(batch.inputs if rules.stacks_samples else batch.targets)
        pieces = cut(batch, samples, self._piece_count, batch_size, self._group)
        self._objective.start_step()
        for phase, seed in zip(self._phases, seeds.tolist(), strict=True):
            informed = self._with_sums(phase.loss, pieces, seed)
            paddle.seed(seed)
            loss = self._backward(phase.loss, informed)
            self._update(phase, lr * self.rate_factor())
            if phase.is_reported:
                reported = loss
        self._average(step)
        return reported

    def rate_factor(self) -> float:
        """For a model that needs another rate than the params give."""
        return 1

    def mean_loss(self, shares: list[Tensor], lr: float) -> float:
        """Of the steps that `learn` gave these for. Every process must call it.

        In fp16 a step may overflow, and is then skipped. That is no fault unless all of them do.
        """
        losses = self._stages.sum(self._group.sum(paddle.stack(shares))).numpy()
        finite = losses[np.isfinite(losses)]
        if len(finite) < (1 if self._scaler else len(losses)):
            raise UserError(
                f"The loss became {losses[~np.isfinite(losses)][0]} at a learning rate of "
                f"{lr:.2g}. Lower `lr`, lengthen `warmup` or set `clip.norm`."
            )
        return float(finite.mean(dtype=float))

    def state(self) -> dict[str, Tensor]:
        """Every tensor of this process that the next step depends on."""
        scaler = vars(self._scaler) if self._scaler else {}
        parts = {
            "weights": self._own(self._layers.state_dict()),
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

    def whole_state(self) -> Tensors:
        """With the other stages'. Every process must call it."""
        return self._stages.merged(self.state())

    def synchronize(self) -> None:
        """Give all processes one model. Their batch-norm statistics differ, and so do stages."""
        weights = self._layers.state_dict()
        tensors = [*weights.items(), *self._averages.items()]
        self._group.average(t for key, t in tensors if key.endswith(("._mean", "._variance")))
        if self._stage:
            assign(weights, self._stages.merged(self._own(weights)))

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """With `ema`, the model has its averaged weights inside the block."""
        current = self._model.weights() if self._averages else {}
        self._model.set_weights(self._stages.merged(self._averages))
        yield
        self._model.set_weights(current)

    def _overlapping(self, loss: _Loss) -> nn.Layer:
        megabytes = sum(tensor.size for tensor in self._learned.values()) * 4 / 2**20
        bucket = int(np.clip(megabytes / BUCKETS, 1, LARGEST_BUCKET))
        return paddle.DataParallel(loss, comm_buffer_size=bucket, group=self._group.handle)

    def _with_sums(self, loss: nn.Layer, pieces: list[Piece], seed: int) -> list[Piece]:
        """Give each piece its way to sums over the whole batch."""
        if self._piece_count == 1:
            return [pieces[0].adding(self._group.sum)] if self._group.size > 1 else pieces
        if loss in self._without_sums:
            return pieces
        paddle.seed(seed)
        with paddle.no_grad(), statistics_held(self._layers):
            informed = rehearsed(pieces, loss, self._group)
        if not informed:
            self._without_sums.add(loss)
        return informed or pieces

    def _backward(self, loss: nn.Layer, pieces: list[Piece]) -> Tensor:
        shares = [paddle.zeros([])]

        def scaled_loss(number: int) -> Tensor:
            share = loss(pieces[number])
            shares.append(share.detach())
            # The gradients are then averaged over the group.
            return share * self._group.size * (self._scaler.scale if self._scaler else 1)

        if self._stage:
            self._stage.backward([piece.batch for piece in pieces], scaled_loss, self._params.amp)
        else:
            for number in range(len(pieces)):
                is_held_back = self._overlaps and number < len(pieces) - 1
                with loss.no_sync() if is_held_back else nullcontext():
                    scaled_loss(number).backward()
        return sum(shares)

    def _update(self, phase: _Phase, lr: float) -> None:
        if self._stage:  # whose device is nearly full, so only a few are copied at once
            gradients = [own.grad for own in phase.learned if own.grad is not None]
            for start in range(0, len(gradients), STAGE_BUCKET):
                self._group.average(gradients[start : start + STAGE_BUCKET])
        elif not self._overlaps:
            self._group.average_gradients(phase.learned)
        if not self._scaler or self._scaler.unscale(phase.learned, self._stages):
            clip = self._params.clip
            if self._stage and clip.norm and not clip.per_tensor:
                self._stage.clip(phase.learned, clip.norm)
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
            share = paddle.full([], 1 - decay)  # or each `lerp_` would make it anew
            with paddle.no_grad():
                for key, tensor in self._tracked.items():
                    self._averages[key].lerp_(tensor, share)
