"""Judges the labelled parts of images, such as boxes, by a pretrained backbone's features."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from paddleline.classifiers.model.disputes import LEAST_SAMPLES, Claim, doubted
from paddleline.console import progress
from paddleline.data.tensors import Floats
from paddleline.labels.doubts import Doubt
from paddleline.labels.params import BaseReviewParams
from paddleline.labels.review import NamedSplit, ReviewPart
from paddleline.quiet import quiet_imports
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.pictures import pixels_of

Maps = Callable[[np.ndarray], list[Floats]]  # from a batch of images to NCHW maps, finest first
Part = tuple[int, str, Floats]  # its class, its place as a correction names it, and its features


class PartReview(ReviewPart):
    side: int  # of the pictures that the backbone is given

    @abstractmethod
    def model(self, network: str, info: Any) -> Any:
        """A `DenseModel` on that pretrained backbone."""

    @abstractmethod
    def cached_image(self, split: Any, row: int) -> Pixels:
        """Of train. The other splits hold the user's own files."""

    @abstractmethod
    def parts(self, split: Any, row: int, image: Pixels, maps: Maps) -> Iterator[Part]: ...

    def suspects(
        self, params: BaseReviewParams, splits: Mapping[str, NamedSplit], info: Any, device: Any
    ) -> list[Doubt] | None:
        if not params.network or len(info.classes) < 2:
            return None
        with quiet_imports():  # only a review that runs needs Paddle
            import paddle

            from paddleline.kernels.accelerate import accelerated
            from paddleline.training.devices import use_device

        use_device(device)
        model = self.model(params.network, info.at_size(self.side))
        backbone = model.layers()[model.backbone_layer]
        model.eval()

        def maps(images: np.ndarray) -> list[Floats]:
            outputs = backbone(*model.normalized(paddle.to_tensor(images)))
            return [own.astype("float32").numpy() for own in outputs]

        claims, features = [], []
        total = sum(len(split.files) for split in splits.values())
        with accelerated(backbone), paddle.no_grad(), progress("judging", total) as advance:
            for name, (samples, files) in splits.items():
                for row, file in enumerate(files):
                    if name == "train":
                        image = self.cached_image(samples, row)
                    else:
                        image = pixels_of(samples.file(row), info.preprocessing)
                    for class_id, place, seen in self.parts(samples, row, image, maps):
                        claims.append(Claim(file, name, [class_id], place))
                        features.append(seen)
                    advance()
        if len(claims) < LEAST_SAMPLES:
            return None
        rows = np.stack(features)
        spread = rows.std(0)  # the maps have unlike scales
        return doubted(claims, rows / (spread + 0.1 * spread.mean() + 1e-9), info)
