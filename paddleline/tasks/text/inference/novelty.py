"""How unlike the training texts one is: how rare its tokens are in them, on average."""

from collections.abc import Sequence

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.deploy.novelty import Novelty
from paddleline.tasks.text.data.params import IDS

LEAST_TEXTS = 3  # that have a token. A rarer one, such as a name, is not written down.


class TextNovelty(Novelty):
    fitted_samples = 3000

    def sketch(self, inputs: Tensors) -> np.ndarray:
        ids = inputs[IDS]
        return ids[1:-1] if len(ids) > 2 else ids  # without the marks at its ends

    def fitted(self, sketches: Sequence[np.ndarray]) -> dict[str, int]:
        ids, counts = np.unique(np.concatenate(list(map(np.unique, sketches))), return_counts=True)
        pairs = zip(ids.tolist(), counts.tolist(), strict=True)
        return {str(id_): count for id_, count in pairs if count >= LEAST_TEXTS}

    def distances(self, usual: dict[str, int], sketches: Sequence[np.ndarray]) -> np.ndarray:
        counts = ([usual.get(str(id_), 1) for id_ in own.tolist()] for own in sketches)
        return np.array([-np.log(own).mean() for own in counts])
