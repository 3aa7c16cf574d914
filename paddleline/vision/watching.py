"""What the `inference` parts for boxes and masks share: they also answer a video, by frame."""

import json
import os
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import tee
from pathlib import Path, PurePosixPath
from typing import Any

from paddleline.console import console
from paddleline.deploy.part import Answer, Stream
from paddleline.errors import BadInput
from paddleline.outputs import OutputFolder
from paddleline.vision.clips.footage import STDIN, Footage, Still, is_footage, name_of, recording
from paddleline.vision.images.decode import Pixels
from paddleline.vision.inference import ImageInference


class FrameInference(ImageInference):
    @abstractmethod
    def drawn(self, pixels: Pixels, answer: Answer, info: Any) -> Pixels: ...

    def is_footage(self, sample: Any) -> bool:
        return isinstance(sample, str | os.PathLike) and is_footage(os.fspath(sample))

    def origin(self, sample: Any) -> dict[str, Any]:
        is_named = self.is_footage(sample)
        return {"file": name_of(os.fspath(sample))} if is_named else super().origin(sample)

    def watch(
        self, source: Any, info: Any, stream: Stream, is_sliced: bool, out: Path | None
    ) -> Iterator[Answer | BadInput]:
        rules = info.preprocessing
        can_reduce = rules.backend == "fast" and not is_sliced

        def sample_of(still: Still) -> Any:
            return still.reduced(rules.resized_shape) if can_reduce else still.pixels()

        faults: list[BadInput] = []
        try:
            footage = Footage(os.fspath(source))
        except BadInput as error:
            yield error
            return
        stills, shown = tee(_up_to_a_fault(footage, faults))
        samples = map(sample_of, stills)
        # A batch would keep a camera's answers waiting.
        answers = (next(stream([own])) for own in samples) if footage.is_live else stream(samples)
        with ExitStack() as files:
            save = out and self._saving_frames(files, footage.name, out, info)
            for answer in answers:
                still = next(shown)
                if not isinstance(answer, BadInput):
                    place = {"frame": still.number, "time": round(still.seconds, 3)}
                    answer = {"file": None} | place | answer | {"file": footage.name}
                    if save:
                        save(still, answer)
                yield answer
        yield from faults

    def _saving_frames(
        self, files: ExitStack, name: str, folder: Path, info: Any
    ) -> Callable[[Still, Answer], None]:
        out = OutputFolder(folder)
        stem = "stdin" if name == STDIN else re.sub(r"[^\w.-]", "_", PurePosixPath(name).stem)
        # A stream cannot be had again, and two videos may have one name, so nothing is replaced.
        video, lines = out.unused_names(stem, ".drawn.mp4", ".jsonl")
        files.callback(console.print, f"In {folder}: {video} and {lines}.")
        text = files.enter_context(files.enter_context(out.writing(lines)).open("w"))
        record = files.enter_context(recording(files.enter_context(out.writing(video))))

        def save(still: Still, answer: Answer) -> None:
            print(json.dumps(answer), file=text)
            record(self.drawn(still.pixels(), answer, info), still.seconds)

        return save


def _up_to_a_fault(footage: Footage, faults: list[BadInput]) -> Iterator[Still]:
    try:
        yield from footage
    except BadInput as error:
        faults.append(error)
