"""What a training step lowers."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext

from paddle import Tensor, nn

from paddleline.data.cache import Batch


class BaseObjective(ABC):
    def __init__(self) -> None:
        self.own = nn.LayerDict()  # weights that only training needs

    @abstractmethod
    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Run the model on a batch. Each loss is a mean over its samples, times its weight."""

    def folded_in(self) -> AbstractContextManager[None]:
        """Inside the block the model is scored and kept, so it may take in some of `own`."""
        return nullcontext()
