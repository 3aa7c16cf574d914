"""What the core asks of a task, to tell how unlike the training samples an input is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddleline.data.tensors import Tensors


class Novelty(ABC):
    fitted_samples: int  # the most of train that are worth reading

    @abstractmethod
    def sketch(self, inputs: Tensors) -> np.ndarray:
        """A small form of one sample. A server makes it for each, so it must be quick."""

    @abstractmethod
    def fitted(self, sketches: Sequence[np.ndarray]) -> Any:
        """What is usual, as JSON can hold it. It ships, so no sample may be read from it."""

    @abstractmethod
    def distances(self, usual: Any, sketches: Sequence[np.ndarray]) -> np.ndarray: ...
