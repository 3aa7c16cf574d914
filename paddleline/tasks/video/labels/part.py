"""Reads a data set of labelled clips, for `init`, `check` and the prepare stage."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import ClassVar

from paddleline.errors import UserError
from paddleline.image_labels.audit import ImageAudit
from paddleline.image_labels.layouts.reading import ClassLabels
from paddleline.labels.listing import Listing, Problem
from paddleline.labels.problems import scene_leaks
from paddleline.sources.gathered import Gathered
from paddleline.sources.source import open_source
from paddleline.tasks.video import MULTI_LABEL, TASK
from paddleline.tasks.video.labels.inspection import inspect_clips
from paddleline.vision.clips.files import CLIP_FILES, frame_number
from paddleline.vision.clips.reading import Decoding, opened_clip
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.files import has_image_suffix, has_video_suffix

LEAST_FOLDERS = 10  # of frames, to be taken for clips without being told


@dataclass
class ClipAudit(ImageAudit):
    task: ClassVar[str] = TASK
    multi_label_task: ClassVar[str] = MULTI_LABEL
    noun: ClassVar[str] = "clip"
    copies_share: ClassVar[tuple[str, str]] = "file", "footage"
    scenes_leak: ClassVar[bool] = True

    def leaks_and_copies(self) -> Iterable[Problem]:
        return chain(super().leaks_and_copies(), scene_leaks(self.usable))

    def picture_of(self, data: bytes) -> Pixels:
        with opened_clip(data, Decoding(self.value_range)) as clip:
            return clip.first_frame()


class ClipLabels(ClassLabels):
    audit_class = ClipAudit
    samples = CLIP_FILES

    def recognises(self, source: Path, labels: Path | None) -> bool:
        try:
            files = open_source(source, samples=CLIP_FILES)
            videos, images = (
                sum(map(own, files.names)) for own in (has_video_suffix, has_image_suffix)
            )
        except UserError:
            return False
        if videos or not images:
            return videos >= max(2, images)
        return _are_extracted_frames(Gathered(files).folders, images)

    def inspected(self, listing: Listing, params: object, memo_dir: Path | None) -> ClipAudit:
        return ClipAudit(listing, inspect_clips(listing))


def _are_extracted_frames(folders: dict[str, list[str]], images: int) -> bool:
    """Many folders within others, each counting from 0 or 1 under a name such as img_00001."""

    def is_extracted(folder: str, files: list[str]) -> bool:
        frames = [file.rpartition("/")[2] for file in files if has_image_suffix(file)]
        first = min(frames, key=frame_number)
        is_named_so = re.match(r"(img|image|frame)?[_-]?0+1?\.", first, re.IGNORECASE)
        return bool("/" in folder and is_named_so and len(frames) >= 4)

    clips = [files for folder, files in folders.items() if is_extracted(folder, files)]
    return len(clips) >= LEAST_FOLDERS and sum(map(len, clips)) > 0.9 * images


PART = ClipLabels()
