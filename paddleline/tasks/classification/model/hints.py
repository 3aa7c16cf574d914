"""Feature distillation from a teacher's cached features (after Romero et al., 2014).

A label says a few bits about an image, and a strong network's features say hundreds. Its feature
map says as much about each place, and can be cropped and flipped as the image was. So the teacher
sees each image once, and still has an answer for every augmented view.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import starmap

import numpy as np
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.classifiers.data import unit_length
from paddleline.classifiers.model.linear_probe import Ridge, linear_head
from paddleline.classifiers.model.teaching import HEAD_SAMPLES
from paddleline.data.tensors import Floats, Tensors
from paddleline.kernels.params import Kernels
from paddleline.models.device_tensors import upload
from paddleline.tasks.classification import SINGLE_LABEL
from paddleline.tasks.classification.data.split import PackedSplit
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.tasks.classification.model.features import by_place, last_maps, whole_features
from paddleline.vision.images.transforms import Window

IMAGES = 1000  # on which the projections are fitted
PLACES = 6000  # of those images' maps
LENGTH = 10  # of a projection's outputs at first. Adam's steps would soon upset shorter ones.


class Hints:
    """A student's linear projections to the teacher's features, and their losses."""

    def __init__(
        self, model: Classifier, images: PackedSplit, with_maps: bool, kernels: Kernels
    ) -> None:
        """They are fitted by least squares, since random ones would harm the backbone."""
        assert images.hints is not None
        random = np.random.default_rng(0)
        order = random.permutation(len(images)).tolist()
        rows = order[:IMAGES]
        batches, maps = zip(*whole_features(model, images, rows, kernels), strict=True)
        features = np.concatenate(batches)
        self.projections = {"hints": _solved(features, images.hints[rows])}
        if with_maps and images.maps is not None and maps[0] is not None:
            own = np.concatenate([by_place(batch).numpy() for batch in maps])
            whole = np.array([Window()] * len(rows))
            theirs = in_windows(images.maps[rows], whole, maps[0].shape[2:])
            places = random.permutation(len(own))[:PLACES]
            self.projections["maps"] = _solved(own[places], unit_length(theirs[places]))

        self._model = model
        self._teachers_head = None
        head = model.layers()[model.heads[0]]
        if model.info.task == SINGLE_LABEL and isinstance(head, nn.Linear):
            rows = order[:HEAD_SAMPLES]
            hints, labels = images.hints[rows].astype(float), images.labels[rows]
            solution = linear_head(hints, labels, model.info)
            length = float(self.projections["hints"](upload(features)).norm(axis=1).mean())
            self._teachers_head = solution.weight / (length or 1), solution.bias

    def losses(
        self, features: Tensor, hints: Tensor, maps: list[Tensor], targets: Tensors
    ) -> dict[str, Tensor]:
        """`maps` is what `recording_maps` collected."""
        pairs = {"hints": (features, hints)}
        if maps:
            theirs = in_windows(targets["maps"], targets["windows"], maps[0].shape[2:])
            pairs["maps"] = by_place(maps[0].astype("float32")), upload(theirs)
        return {
            name: 1 - functional.cosine_similarity(self.projections[name](own), wanted).mean()
            for name, (own, wanted) in pairs.items()
        }

    def recording_maps(self) -> AbstractContextManager[list[Tensor]]:
        return last_maps(self._model) if "maps" in self.projections else nullcontext([])

    @contextmanager
    def with_teachers_head(self) -> Iterator[None]:
        """Average the model's head with the teacher's, which reads the projected features.

        Both are linear, so the second opinion costs nothing. It has not overfitted the labels.
        """
        if self._teachers_head is None:
            yield
            return
        weight, bias = self._teachers_head
        projection = self.projections["hints"]
        name = self._model.heads[0]
        second = {
            f"{name}.weight": projection.weight.numpy() @ weight,
            f"{name}.bias": projection.bias.numpy() @ weight + bias,
        }
        state = self._model.network.state_dict()
        own = {key: state[key].numpy() for key in second}
        self._model.set_weights({k: ((own[k] + second[k]) / 2).astype(np.float32) for k in own})
        yield
        self._model.set_weights(own)


def in_windows(maps: np.ndarray, windows: np.ndarray, shape: Sequence[int]) -> Floats:
    """Resample each NHWC map within its `Window` to `shape`, and give a row for each place."""
    count, height, width, channels = maps.shape
    top, left, bottom, right = windows.T
    axes = (top, bottom, shape[0], height), (left, right, shape[1], width)
    down, across = starmap(_interpolation, axes)
    rows = down @ maps.astype(np.float32).reshape(count, height, -1)
    sampled: Floats = across[:, None] @ rows.reshape(count, -1, width, channels)
    return sampled.reshape(-1, channels)


def _interpolation(starts: np.ndarray, ends: np.ndarray, outputs: int, inputs: int) -> Floats:
    """For each stretch of an axis, the matrix of linear weights from its cells to the new ones."""
    centres = starts[:, None] + (ends - starts)[:, None] * (np.arange(outputs) + 0.5) / outputs
    cells = (centres * inputs - 0.5).clip(0, inputs - 1)
    weights: Floats = (1 - np.abs(cells[..., None] - np.arange(inputs))).clip(0).astype(np.float32)
    return weights


def _solved(features: np.ndarray, targets: np.ndarray) -> nn.Linear:
    solution = Ridge(features).regression(targets.astype(float)).scaled(LENGTH)
    projection = nn.Linear(*solution.weight.shape)
    projection.weight.set_value(solution.weight.astype(np.float32))
    projection.bias.set_value(solution.bias.astype(np.float32))
    return projection
