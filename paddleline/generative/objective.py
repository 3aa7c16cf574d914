"""What generators learn from: a critic, or a teacher."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.data.cache import Batch
from paddleline.generative.augment import augmented
from paddleline.generative.critic import Critic
from paddleline.generative.losses import critic_loss, generator_loss, gradient_penalty
from paddleline.generative.pictures import as_planes
from paddleline.generative.pretrained import PretrainedMaps
from paddleline.models.device_tensors import floats, in_float32
from paddleline.training.objective import BaseObjective, Update

Losses = dict[str, Tensor]


class Contest(NamedTuple):
    """Real images and made ones, for one critic."""

    critic: Critic
    real: Tensor
    made: Tensor
    real_labels: Tensor | None = None  # a 0 or a 1 for each class
    made_labels: Tensor | None = None


class Adversarial(BaseObjective):
    """The generator learns first. The critics learn from the same images, which saves a pass."""

    has_one_label = True  # for each image, where there are labels

    def __init__(self, model: Any, params: Any) -> None:
        super().__init__()
        self.model = model
        self.params = params
        self._contests: dict[int, list[Contest]] = {}  # by the id of a part of the batch
        name, channels = params.critic_backbone, model.info.preprocessing.output_channels
        self._pretrained = PretrainedMaps(name, channels) if name else None
        self._random = np.random.default_rng(params.seed)
        self.add_critics()

    @abstractmethod
    def add_critics(self) -> None:
        """Call `add_critic` for each."""

    @abstractmethod
    def play(self, batch: Batch) -> tuple[list[Contest], Losses]:
        """Run the generator. Return what the critics are to judge, and its other losses."""

    def add_critic(self, name: str, channels: int, depth: int, **options: Any) -> None:
        params = self.params
        options["pretrained"] = self._pretrained
        self.own[name] = Critic(
            channels, params.critic_width, depth, params.spectral_norm, self._random, **options
        )

    def generated(self, *inputs: Tensor) -> Tensor:
        """From planes, and any conditions."""
        return in_float32([self.model.network(*inputs)])[0]

    def reconstruction(self, made: Tensor, wanted: Tensor) -> Tensor:
        return self.params.reconstruction * functional.l1_loss(made, wanted)

    def updates(self) -> list[Update]:
        return [Update(self.losses, ("model.",)), Update(self.critics_losses, ("loss.",))]

    def networks(self) -> list[nn.Layer]:
        heads = [head.convolutions for critic in self.own.values() for head in critic.heads]
        return [*heads, self._pretrained.backbone] if self._pretrained else heads

    def start_step(self) -> None:
        self._contests.clear()
        for critic in self.own.values():
            critic.iterate()

    def losses(self, batch: Batch) -> Losses:
        contests, losses = self.play(batch)
        kept = self._contests[id(batch)] = []
        for number, contest in enumerate(contests):
            made = self._augmented(contest.made, batch)
            kept.append(contest._replace(made=made.detach()))
            with _held(contest.critic):
                verdicts = contest.critic(made, self._projected(contest.made_labels))
            of_pixels, *of_maps = (
                generator_loss(self.params.gan_loss, realness)
                + self._classification(logits, contest.made_labels)
                for realness, logits in verdicts
            )
            losses[f"critic {number}"] = of_pixels + sum(own / len(of_maps) for own in of_maps)
        return losses

    def critics_losses(self, batch: Batch) -> Losses:
        contests = self._contests[id(batch)]
        return {str(number): self._critics_loss(own, batch) for number, own in enumerate(contests)}

    def _critics_loss(self, contest: Contest, batch: Batch) -> Tensor:
        critic, real, made, real_labels, made_labels = contest
        real = self._augmented(real, batch)
        labels = None if real_labels is None else paddle.concat([real_labels, made_labels])
        loss = sum(
            critic_loss(self.params.gan_loss, *realness.split(2))
            + self._classification(logits, real_labels)
            for realness, logits in critic(paddle.concat([real, made]), self._projected(labels))
        )
        if self.params.gan_loss == "gradient_penalty":
            scores = partial(critic.plain_realness, classes=self._projected(real_labels))
            loss += gradient_penalty(scores, real, made, floats(batch.targets["chances"][:, -1]))
        return loss

    def _augmented(self, images: Tensor, batch: Batch) -> Tensor:
        return augmented(images, batch.targets["chances"], self.params.critic_augment)

    def _projected(self, labels: Tensor | None) -> Tensor | None:
        return labels if self.has_one_label or labels is None else 2 * labels - 1

    def _classification(self, logits: Tensor | None, labels: Tensor) -> Tensor:
        """Of the first images, which `labels` are for."""
        if logits is None:
            return 0
        logits = logits[: len(labels)]
        if self.has_one_label:
            loss = -(functional.log_softmax(logits) * labels).sum(1).mean()
        else:
            loss = functional.binary_cross_entropy_with_logits(logits, labels)
        return self.params.classification * loss


class Distillation(BaseObjective):
    """A smaller generator learns to make its teacher's images, which needs no critic."""

    def __init__(self, model: Any, params: Any, teacher: Any) -> None:
        super().__init__()
        self.model = model
        self.params = params
        self.teacher = teacher

    def losses(self, batch: Batch) -> Losses:
        ours, theirs = self.model.outputs_for(batch.inputs), self.teacher.inferred(batch.inputs)
        return {"teacher": self.params.distillation * self.teacher.divergence(ours, theirs)}


def planes_of(pixels: np.ndarray) -> Tensor:
    return floats(as_planes(pixels))


@contextmanager
def _held(layer: nn.Layer) -> Iterator[None]:
    """Gradients pass through the layer, but none is computed for its weights."""
    for weight in layer.parameters():
        weight.stop_gradient = True
    try:
        yield
    finally:
        for weight in layer.parameters():
            weight.stop_gradient = False
