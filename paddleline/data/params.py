"""What the core reads of `preprocess`, and of how `train` draws its batches."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import Field

from paddleline.config.section import Section
from paddleline.data.tensors import Tensors, TensorSpec, stack


class BasePreprocessing(Section):
    """How a sample becomes a model's inputs. It travels with the model, into every bundle."""

    noun: ClassVar[str] = "sample"  # for messages and the report

    if TYPE_CHECKING:
        size: Any  # each task declares its own: pixels, frames or tokens

    @abstractmethod
    def inputs(self) -> dict[str, TensorSpec]:
        """The model's inputs, in the order in which it takes them."""

    @abstractmethod
    def example_inputs(self, count: int) -> Tensors:
        """A batch of plausible inputs that differ from each other, the same on every call."""

    def batch(self, samples: Sequence[Tensors]) -> Tensors:
        """The model's inputs for several samples. Override it where they are not stacked."""
        return stack(samples)

    @property
    def stacks_samples(self) -> bool:
        return all(spec.is_stacked for spec in self.inputs().values())

    @property
    def nominal_size(self) -> int:
        """The one number that the search and pruning turn down to make inputs cheaper."""
        return int(self.size)

    def at_size(self, size: int) -> Self:
        return self.model_copy(update={"size": size})

    def affordable(self, batch_size: int) -> int:
        """For inference: this many samples at a time, or fewer where a task's are large."""
        return batch_size

    def keys_unused_in_training(self) -> set[str]:
        """Those that change nothing in how a cache is learned, and so keep a checkpoint valid."""
        return set()

    def size_in_words(self) -> str:
        return f"size {self.size}"

    def network_inputs(self, graph: Any) -> list[str]:
        """The tensors of an exported ONNX graph at which normalization is done."""
        return list(self.inputs())

    def normalized(self, sample: Tensors) -> Tensors:
        """One sample's values at `network_inputs`, for formats that hold only the network."""
        return sample

    def with_found(self, found: Mapping[str, Any]) -> Self:
        """With what the prepare stage found in the data, for those of its keys that are open."""
        own = dict(self)
        taken = {key: value for key, value in found.items() if own.get(key) in ("auto", ())}
        return type(self)(**own | taken) if taken else self

    @property
    def preprocessing(self) -> "BasePreprocessing":
        """Of the `preprocess` section, the part that is stored with a model."""
        return self


class BatchParams(Section):
    epochs: int = Field(8, ge=0, le=100_000)
    """Passes over the training split. 0 keeps the starting weights."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seeds the first weights, the order of the samples and augmentation."""
    batch_size: int = Field(64, ge=2, le=1_000_000)
    """Samples in one step, over all devices."""

    def for_epoch(self, epoch: int) -> Self:
        """For a task whose augmentation changes as training goes on. Epochs count from 1."""
        return self
