"""A video classifier's sections of the report, in which a mistake is a strip of its frames."""

import numpy as np

from paddleline.classifiers.report.galleries import BaseGalleries, Card
from paddleline.classifiers.report.part import ClassReport
from paddleline.tasks.video.data.part import decoding_of
from paddleline.vision.clips.reading import opened_clip
from paddleline.vision.images.pictures import thumbnail

STRIP_FRAMES = 4


class _Strips(BaseGalleries):
    def shown(self, row: int) -> Card:
        decoding = decoding_of(self._scored.info.preprocessing)
        with opened_clip(self._scored.samples.file(row), decoding) as clip:
            strip = clip.spread((np.arange(STRIP_FRAMES) + 0.5) / STRIP_FRAMES, thumbnail)
        return Card(self._scored.files[row], strip, {})


class VideoReport(ClassReport):
    galleries = _Strips


PART = VideoReport()
