"""A model from an image to one logit per class, or to an embedding."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self

from paddle import Tensor, nn

from paddleline.classifiers.model import losses
from paddleline.models.own_code import OwnCode
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL, SINGLE_LABEL
from paddleline.tasks.classification.data.part import ImageClassifierInfo
from paddleline.vision.backbones.image_model import ImageModel

DIVERGENCE_TEMPERATURE = 2
DISTILLATION = {
    SINGLE_LABEL: losses.distillation,
    MULTI_LABEL: losses.binary_distillation,
    RETRIEVAL: losses.similarity_distillation,
}


class Classifier(ImageModel):
    info: ImageClassifierInfo
    has_new_classes = False  # whose rows the head that it inherits lacked

    def __init__(
        self, info: ImageClassifierInfo, seed: int = 0, code: OwnCode | None = None
    ) -> None:
        super().__init__(info, seed, code)
        if info.embedding == 0 and self.heads:
            self.remove_layer(self.heads[0])

    def head_width(self) -> int:
        return self.info.embedding or len(self.info.classes)

    def distillation(
        self, outputs: Tensor, teacher: Tensor, temperature: float, symmetric: bool
    ) -> Tensor:
        return DISTILLATION[self.info.task](outputs, teacher, temperature, symmetric)

    def divergence(self, outputs: Sequence[Tensor], teacher: Sequence[Tensor]) -> Tensor:
        return self.distillation(outputs[0], teacher[0], DIVERGENCE_TEMPERATURE, symmetric=False)

    def with_network(self, architecture: str, options: dict[str, Any]) -> Self:
        changes = {"architecture": architecture, "options": options, "removed": []}
        if self.info.embedding == 0:  # the other network has no head left to remove
            changes["embedding"] = self.probe().shape[1]
        return type(self)(self.info.model_copy(update=changes))


def head_inputs(model: Classifier) -> AbstractContextManager[list[Tensor]]:
    """Collects a classifier's features, which are what its head is given."""
    return inputs_of([model.layers()[model.heads[0]]])


@contextmanager
def inputs_of(layers: list[nn.Layer]) -> Iterator[list[Tensor]]:
    seen: list[Tensor] = []
    hooks = [own.register_forward_pre_hook(lambda _, x: seen.append(x[0])) for own in layers]
    try:
        yield seen
    finally:
        for hook in hooks:
            hook.remove()
