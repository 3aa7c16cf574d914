"""From a seed to a generator's inputs."""

from typing import NamedTuple

import numpy as np

NOISE = 64  # numbers


class Seeded(NamedTuple):
    seed: int
    class_id: int | None = None

    def class_among(self, classes: int) -> int:
        """Unless one is asked for, they take turns."""
        return self.seed % classes if self.class_id is None else self.class_id

    def described(self, classes: list[str]) -> dict[str, int | str]:
        """As keys of an answer."""
        named = {"class": classes[self.class_among(len(classes))]} if classes else {}
        return {"seed": self.seed, **named}


def inputs_for(sample: Seeded, classes: int) -> dict[str, np.ndarray]:
    # NumPy promises that this generator's stream never changes, so a seed keeps its image.
    random = np.random.RandomState(divmod(sample.seed, 2**32))
    inputs = {"noise": random.standard_normal(NOISE).astype(np.float32)}
    if classes:
        inputs["conditions"] = np.eye(1, classes, sample.class_among(classes), np.float32)[0]
    return inputs
