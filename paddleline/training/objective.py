"""What a training step lowers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from paddle import Tensor, nn

from paddleline.data.cache import Batch


class Update(NamedTuple):
    """One forward pass, one backward pass and one step of the optimizers."""

    losses: Callable[[Batch], dict[str, Tensor]]
    # Prefixes of the weights that it changes. Those under `loss.` are the objective's own.
    learns: tuple[str, ...] = ("model.", "loss.")


class BaseObjective(ABC):
    def __init__(self) -> None:
        self.own = nn.LayerDict()  # weights that only training needs

    @abstractmethod
    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Run the model on a batch. Each loss is a mean over its samples, times its weight."""

    def updates(self) -> list[Update]:
        """Those of each batch, in order. A GAN has two. The model's own loss is reported."""
        return [Update(self.losses)]

    def networks(self) -> list[nn.Layer]:
        """Those of `own` that are worth the fast CPU kernels, such as a GAN's critic."""
        return []

    def start_step(self) -> None:  # noqa: B027
        """Called once before each batch, however many parts that is taken in."""

    def folded_in(self) -> AbstractContextManager[None]:
        """Inside the block the model is scored and kept, so it may take in some of `own`."""
        return nullcontext()
