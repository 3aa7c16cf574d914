"""A clip is decoded once, into a few frames that are spread over its length."""

from collections.abc import Iterable
from functools import partial
from io import BytesIO
from pathlib import Path
from random import Random
from typing import ClassVar
from zipfile import ZipFile

import cv2
import numpy as np

from paddleline.classifiers.data import ClassDataPart, ClassInfo, LabelledSplit
from paddleline.data.cache import BaseCacheInfo, Batch
from paddleline.data.files import zipped
from paddleline.data.pack import Record
from paddleline.data.tensors import Tensors
from paddleline.extras import task_library
from paddleline.tasks.video.data.params import Preprocessing, PreprocessParams, SamplingParams
from paddleline.vision.clips.files import CLIP_FILES
from paddleline.vision.clips.reading import Clip, Decoding, opened_clip
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.packing import DECODER_VERSIONS
from paddleline.vision.images.resize import evaluation_view, shrink
from paddleline.vision.images.transforms import color_jitter, random_resized_crop

RATIOS = (0.75, 1.33)  # by which a crop may be stretched


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class VideoClassifierInfo(ClassInfo):
    whole_outputs: ClassVar[tuple[str, ...]] = ("logits",)  # a long video takes further runs

    preprocessing: Preprocessing


def decoding_of(rules: Preprocessing) -> Decoding:
    return Decoding(rules.value_range, rules.tone_map, rules.by_time, rules.backend == "fast")


def frames_of(clip: Clip, rules: Preprocessing) -> np.ndarray:
    """The model's input. These are the frames that the cache would give."""
    places = rules.chosen_places()
    return np.stack(clip.spread(places, partial(evaluation_view, rules=rules)))


class ClipSplit(LabelledSplit):
    def example(self, row: int, rules: Preprocessing) -> Tensors:
        frames = self._frames(row, rules.chosen())
        return {"frames": np.stack([evaluation_view(frame, rules) for frame in frames])}

    def training_example(
        self, row: int, rules: Preprocessing, params: SamplingParams, random: Random
    ) -> Batch:
        augment = params.augment
        within = np.array([random.random() for _ in range(rules.frames)])
        seed = random.random()  # so that each frame gets the same crop
        frames = self._frames(row, rules.chosen(within))
        if rules.fit == "letterbox":  # training must see the bars that prediction will
            frames = [evaluation_view(frame, rules) for frame in frames]
        crops = [
            random_resized_crop(f, rules.shape, augment.area, RATIOS, Random(seed)) for f in frames
        ]
        strip = color_jitter(np.concatenate(crops), augment.jitter, random)
        if random.random() < augment.flip:
            strip = strip[:, ::-1]
        return Batch({"frames": strip.reshape(-1, *rules.shape, 3)}, self.targets([row]))

    def _frames(self, row: int, numbers: Iterable[int]) -> list[Pixels]:
        with ZipFile(BytesIO(self.file(row))) as stored:
            files = [np.frombuffer(stored.read(str(number)), np.uint8) for number in numbers]
        return [cv2.imdecode(file, cv2.IMREAD_COLOR_RGB) for file in files]


class ClipData(ClassDataPart):
    files = CLIP_FILES
    cache_info = CacheInfo
    model_info = VideoClassifierInfo

    def pack(self, params: PreprocessParams, split: str, data: bytes) -> Record:
        # val loses nothing, so that training scores it on the pixels that `predict` sees.
        quality = params.jpeg_quality if split == "train" else None
        suffix, options = (".jpg", [cv2.IMWRITE_JPEG_QUALITY, quality]) if quality else (".png", [])

        def stored(frame: Pixels) -> bytes:
            small = cv2.cvtColor(shrink(frame, params), cv2.COLOR_RGB2BGR)
            return bytes(cv2.imencode(suffix, small, options)[1])

        with opened_clip(data, decoding_of(params)) as clip:
            files = clip.spread(params.stored_places(), stored)
        return Record(zipped({str(number): file for number, file in enumerate(files)}))

    def pack_settings(self, params: PreprocessParams, split: str) -> str:
        return f"{params!r} {DECODER_VERSIONS} {task_library('av').__version__}"

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> ClipSplit:
        return ClipSplit(stem)

    def example_of(self, data: bytes | np.ndarray, rules: Preprocessing) -> Tensors:
        if isinstance(data, np.ndarray):
            return {"frames": np.stack([evaluation_view(frame, rules) for frame in data])}
        with opened_clip(data, decoding_of(rules)) as clip:
            return {"frames": frames_of(clip, rules)}

    def as_array(self, data: bytes, rules: Preprocessing) -> np.ndarray:
        """As many frames as the model takes. Which they are does not change the time."""
        with opened_clip(data, decoding_of(rules)) as clip:
            return np.stack([clip.first_frame()] * rules.frames)


PART = ClipData()
