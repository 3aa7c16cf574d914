"""What every task reads of `train`. It needs no Paddle."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from paddleline.config.section import NO_INPUT, InputPath, Section, Share
from paddleline.config.tasks import task_module
from paddleline.data.params import BatchParams
from paddleline.kernels.params import Kernels
from paddleline.models.own_code import module_file

PROBED_SAMPLES = 20_000  # a linear head gains little from more

Decay = Annotated[float, Field(ge=0, lt=1)]
Device = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
Adaptable = Literal["batch_size", "lr", "epochs", "amp"]


class ScheduleParams(Section):
    """The rate's course after the warm-up. Rates here are shares of the peak."""

    kind: Literal["cosine", "linear", "step", "piecewise", "constant"] = "cosine"
    """The shape of the curve."""
    start: Share = 0
    """The rate at which the warm-up starts."""
    end: Share = 0
    """The last rate, for cosine and linear."""
    power: PositiveFloat = 1
    """The exponent, for linear."""
    every: PositiveFloat = 30
    """The epochs between cuts, for step."""
    gamma: PositiveFloat = 0.1
    """What a cut multiplies the rate by, for step and piecewise."""
    milestones: tuple[NonNegativeFloat, ...] = ()
    """The epochs of the cuts, for piecewise."""
    factors: tuple[NonNegativeFloat, ...] = ()
    """The rate after each of those cuts, in place of gamma."""

    @model_validator(mode="after")
    def _milestones_fit(self) -> Self:
        if (self.kind == "piecewise") != bool(self.milestones):
            raise ValueError("must have milestones if, and only if, its kind is piecewise")
        if list(self.milestones) != sorted(self.milestones):
            raise ValueError("must have its milestones in rising order")
        if self.factors and len(self.factors) != len(self.milestones):
            raise ValueError("must have as many factors as milestones")
        return self


class ClipParams(Section):
    norm: PositiveFloat | None = None
    """Scale the gradient down to this norm."""
    per_tensor: bool = False
    """Clip each tensor's gradient by itself."""


class OptimizerParams(Section):
    optimizer: Literal["adamw", "adam", "momentum", "rmsprop", "muon"] = "adamw"
    momentum: Decay = 0.9
    """The momentum of the optimizers momentum, rmsprop and muon."""
    nesterov: bool = False
    """Use Nesterov's form of the optimizer momentum."""
    betas: tuple[Decay, Decay] = (0.9, 0.999)
    """The decay rates of the moments, for adam, adamw and muon."""
    rho: Decay = 0.95
    """The decay rate of rmsprop."""
    epsilon: PositiveFloat = 1e-8
    lr: PositiveFloat = 6e-3
    """The peak learning rate, reached after the warm-up."""
    relative_lr: bool = False
    """Scale lr by the size of this network's weights, taking 0.1 as usual."""
    head_lr: PositiveFloat | None = None
    """The peak rate of the layers that are not pretrained. Null is as `lr`."""
    warmup: Share = 0.15
    """The share of all steps over which the rate rises."""
    schedule: ScheduleParams = ScheduleParams()
    weight_decay: NonNegativeFloat = 0.05
    regularizer: Literal["l2", "l1"] = "l2"
    no_decay: tuple[str, ...] = ("norm", "bias", "pos_embed", "cls_token")
    """Parameters without weight decay: `norm`, `bias`, or parts of names."""
    freeze: tuple[str, ...] = ()
    """Layers that are not trained. `front` is up to stride 4, `backbone` all but the head."""
    clip: ClipParams = ClipParams()
    ema: Decay = 0
    """The decay of a moving average of the weights, which is then the result."""

    @property
    def decouples_decay(self) -> bool:
        return self.optimizer in ("adamw", "muon")

    @model_validator(mode="after")
    def _has_the_regularizer(self) -> Self:
        if self.decouples_decay and self.regularizer == "l1":
            raise ValueError(f"has regularizer l1, which {self.optimizer} lacks. Use adam")
        return self


class BaseFitParams(OptimizerParams, BatchParams):
    """How to fit a model. Stored with it, so that fine-tuning after pruning can follow suit."""

    # What quantization-aware training takes over from the model's own training.
    kept_for_int8: ClassVar[set[str]] = {
        "seed", "batch_size", "device", "adapt", "processes", "hosts", "accumulate"
    }  # fmt: skip

    patience: int | None = Field(None, ge=1)
    """Stop after this many evaluations without a better score."""
    evaluate_every: int = Field(1, ge=1)
    """Epochs between evaluations on val."""
    save_every: int = Field(1, ge=1)
    """Epochs between checkpoints."""

    device: Device = "auto"
    """cpu, gpu, or any other kind that Paddle has, such as xpu or npu. `auto` prefers those."""
    adapt: tuple[Adaptable, ...] = ()
    """What a probe may change on an accelerator, so remove a key to keep your own value."""
    processes: Literal["auto"] | Annotated[int, Field(ge=1, le=256)] = "auto"
    """Processes on each host. `auto` is one for each accelerator, or one on a CPU."""
    hosts: int = Field(1, ge=1, le=1024)
    """Machines to train on."""
    pipeline_stages: int = Field(1, ge=1, le=64)
    """Cut a text encoder or a ViT that is too large for one device over this many."""
    sync_batch_norm: bool = False
    """Share batch statistics across GPUs."""
    accumulate: int = Field(1, ge=1)
    """Take each batch in this many parts, to save memory."""
    recompute: bool = False
    """Compute activations again in the backward pass, to save memory."""
    amp: Literal["none", "fp16", "bf16"] = "none"
    """Mixed precision, on an accelerator."""
    kernels: Kernels = "auto"
    """On a CPU, `auto` is oneDNN, in bf16 where the processor has it. `stock` is Paddle's own."""

    @model_validator(mode="after")
    def _batch_can_be_shared(self) -> Self:
        processes = self.pipeline_stages if self.processes == "auto" else self.processes
        if processes % self.pipeline_stages:
            raise ValueError("must have processes as a multiple of pipeline_stages")
        parts = self.accumulate * self.hosts * processes // self.pipeline_stages
        if self.batch_size < parts:
            raise ValueError(f"splits each batch {parts} ways, so batch_size must be at least that")
        return self

    @property
    def keeps_last_epoch(self) -> bool:
        """In place of the best on val, where the metric misses what training is after."""
        return False

    def rules_for_epoch(self, rules: Any, epoch: int) -> Any:
        """The preprocessing that an epoch trains with. Epochs count from 1."""
        return rules

    def for_recovery(self, task: str, distillation: float, feature_distillation: float) -> Self:
        """With the task's own settings as they suit a pruned model, given its teacher's weights."""
        return self

    def for_int8(self, **settings: Any) -> Self:
        """For quantization-aware training, in which the float model teaches."""
        return type(self)(**self.model_dump(include=self.kept_for_int8), **settings)


class TaughtFitParams(BaseFitParams):
    """For a task that weighs its own losses against what a teacher says."""

    label_weight: NonNegativeFloat = 1
    """The weight of the losses against the labels."""
    distillation: NonNegativeFloat = 1
    """The weight of the loss against a teacher's outputs."""

    def for_recovery(self, task: str, distillation: float, feature_distillation: float) -> Self:
        return self.model_copy(update={"distillation": distillation})

    def for_int8(self, **settings: Any) -> Self:
        return super().for_int8(label_weight=0, **settings)


class BaseTeacherParams(Section):
    weights: InputPath = NO_INPUT
    """An earlier model to distil from."""


class BaseTrainParams(Section):
    """Where training starts. dvc.yaml reads these paths. A task's section adds its `FitParams`."""

    model: str
    model_options: dict[str, Any] = Field(default_factory=dict)
    """Further arguments for the network."""
    code: InputPath = NO_INPUT
    """The file or folder of a network of your own."""
    weights: InputPath = NO_INPUT
    """Local weights to start from, or an earlier model or bundle."""
    teacher: BaseTeacherParams = BaseTeacherParams()
    minutes: PositiveFloat | None = None
    """A time for training, which then sets the epochs, up to four times `epochs`."""

    chosen_by_search: ClassVar[tuple[str, ...]] = ("model", "model_options", "weights", "code")

    @property
    def is_onnx(self) -> bool:
        return self.weights.suffix.lower() == ".onnx"

    def refused_formats(self) -> dict[str, str]:
        """Those of `export.formats` that cannot hold this network, each with the reason."""
        return {"paddle_lite": "train.weights is an ONNX model"} if self.is_onnx else {}

    def with_network(self, network: str) -> Self:
        """To start from a network that the search chose."""
        return self.model_copy(update={"model": network})

    def as_linear_probe(self) -> Self:
        """For a finalist that is not fine-tuned."""
        return self.model_copy(update={"solve_head": PROBED_SAMPLES})

    def without_hints(self) -> Self:
        """For a finalist that the search's teacher has nothing to teach."""
        return self

    @model_validator(mode="after")
    def _own_code_is_declared(self) -> Self:
        file = module_file(self.model, Path())
        if file and self.code == NO_INPUT:
            raise ValueError(f"has a model of your own, so it needs `code: {file}` to track it")
        return self


def fit_params_class(task: str) -> type[BaseFitParams]:
    found: type[BaseFitParams] = task_module(task, "model.params").FitParams
    return found


def fit_params_of(params: Section, task: str) -> BaseFitParams:
    """The part of the `train` section that is stored with a model."""
    own = fit_params_class(task)
    return own(**params.model_dump(include=set(own.model_fields)))
