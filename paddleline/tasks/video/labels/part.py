"""Reads a data set of labelled clips, for `init`, `check` and the prepare stage."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from paddleline.config.section import given
from paddleline.errors import UserError
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Listing, Problem
from paddleline.sources.gathered import Gathered, gathered
from paddleline.sources.source import Source, open_source
from paddleline.tasks.classification.labels.locate import read_listing
from paddleline.tasks.classification.labels.params import PrepareParams
from paddleline.tasks.classification.labels.part import ImageLabels, SourceAudit
from paddleline.tasks.video import MULTI_LABEL, TASK
from paddleline.tasks.video.labels.inspection import inspect_clips
from paddleline.vision.clips.files import CLIP_FILES, frame_number
from paddleline.vision.clips.reading import Decoding, opened_clip
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.depth import ValueRange
from paddleline.vision.images.files import has_image_suffix, has_video_suffix

LEAST_FOLDERS = 10  # of frames, to be taken for clips without being told


@dataclass(frozen=True, kw_only=True)
class ClipAudit(SourceAudit):
    task: ClassVar[str] = TASK
    noun: ClassVar[str] = "clip"
    kinds: ClassVar[tuple[str, str]] = TASK, MULTI_LABEL


class ClipLabels(ImageLabels):
    audit_class = ClipAudit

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

    def listed(self, params: PrepareParams) -> tuple[Source, Listing]:
        encoding = params.name_encoding or params.encoding
        source = gathered(open_source(params.source, encoding, CLIP_FILES))
        return source, read_listing(source, given(params.labels), params.lists, params)

    def inspected(
        self, listing: Listing, source: Source, memo_dir: Path | None
    ) -> tuple[list[Inspected], list[Problem]]:
        return inspect_clips(listing.entries, source, listing.remarks)

    def picture_of(self, value_range: ValueRange, data: bytes) -> Pixels:
        with opened_clip(data, Decoding(value_range)) as clip:
            return clip.first_frame()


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
