"""Runs the one ONNX file of a package. It knows no task: the file says what it takes and gives."""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnxruntime

from paddleline.data.files import SampleFiles
from paddleline.errors import BadInput, exit_on_user_error
from paddleline.models.runtime import cpu_session
from paddleline.sources.walking import sample_files
from paddleline.terminal import escaped

Answer = dict[str, Any]


class Model:
    def __init__(self, file: Path | bytes) -> None:
        onnxruntime.disable_telemetry_events()
        self._session = cpu_session(file)
        stored = self._session.get_modelmeta().custom_metadata_map
        self.metadata = {key: _with_tuples(json.loads(text)) for key, text in stored.items()}
        self.preprocessing: Any = SimpleNamespace(**self.metadata.get("preprocessing", {}))

    def run(self, **inputs: Any) -> dict[str, np.ndarray]:
        feed = {own.name: np.asarray(inputs[own.name]) for own in self._session.get_inputs()}
        names = [own.name for own in self._session.get_outputs()]
        return dict(zip(names, self._session.run(names, feed), strict=True))

    def answer(self, **inputs: Any) -> Answer:
        """An output named `labels.name` is the column `name` of the list `labels`."""
        answer: Answer = {}
        for name, values in self.run(**inputs).items():
            key, _, field = name.partition(".")
            cells = values if name == "mask" else values.tolist()
            if name == "boxes.mask":
                size = list(inputs["size"])
                cells = [{"size": size, "counts": own} for own in bytes(cells).decode().split()]
            if field:
                rows = answer.setdefault(key, [{} for _ in cells])
                for row, cell in zip(rows, cells, strict=True):
                    row[field] = cell
            elif name != "truncated" or cells:
                answer[name] = cells
        if "areas" in answer:
            answer["areas"] = dict(zip(answer["classes"], answer["areas"], strict=True))
        return answer


def command_line() -> ArgumentParser:
    parser = ArgumentParser(description="Print each answer as a line of JSON.")
    parser.add_argument("paths", nargs="*", type=Path, help="files, and folders of them")
    parser.add_argument("--top", type=int, default=5, help="labels for each answer")
    return parser


def predict_files(predict: Callable[[Path, int], Answer], kind: SampleFiles) -> None:
    parser = command_line()
    options = parser.parse_args()
    if not options.paths:
        parser.error("name a file or a folder")
    with exit_on_user_error():
        files = sample_files(options.paths, kind)
    print_answers(((file, file) for file in files), lambda file: predict(file, options.top))


def print_answers(samples: Iterable[tuple[object, Any]], predict: Callable[[Any], Answer]) -> None:
    """Each sample comes after its name. A bad one is reported, and the rest go on."""
    status = 0
    for name, sample in samples:
        try:
            print(json.dumps(predict(sample)))
        except (BadInput, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            print(escaped(f"error: {name}: {cause}"), file=sys.stderr)
            status = 1
    sys.exit(status)


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(own) for key, own in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
