"""Images that a retrieval bundle has embedded, to be searched by cosine."""

import os
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Self, TypedDict

import numpy as np

from paddleline.data.tensors import Floats
from paddleline.deploy.predictor import Prediction, Predictor
from paddleline.errors import UserError
from paddleline.models.info import ONNX_FILE
from paddleline.outputs import write_file
from paddleline.tasks.classification import RETRIEVAL

FORMAT_VERSION = 1


class Match(TypedDict):
    file: str
    score: float


@dataclass(frozen=True)
class Gallery:
    model: str  # its checksum: another model's embeddings mean nothing here
    files: list[str]
    embeddings: Floats

    @classmethod
    def build(cls, predictor: Predictor, predictions: Iterable[Prediction]) -> Self:
        """Images that did not come as paths are named by their place."""
        model = _identity(predictor)
        files = []
        rows = []
        for place, prediction in enumerate(predictions):
            files.append(prediction["file"] or str(place))
            rows.append(np.array(prediction["embedding"], np.float32))
        if not rows:
            raise UserError("A gallery needs at least one usable image.")
        return cls(model, files, np.stack(rows))

    def search(self, query: Prediction, top: int = 5) -> list[Match]:
        scores = self.embeddings @ np.array(query["embedding"], np.float32)
        best = np.argsort(-scores, kind="stable")[:top]
        return [Match(file=self.files[i], score=float(scores[i])) for i in best]

    def save(self, path: str | os.PathLike[str]) -> None:
        file = BytesIO()
        np.savez_compressed(file, format_version=FORMAT_VERSION, **vars(self))
        write_file(Path(path), file.getvalue())

    @classmethod
    def load(cls, path: str | os.PathLike[str], predictor: Predictor) -> Self:
        try:
            with np.load(path) as stored:
                if stored["format_version"] > FORMAT_VERSION:
                    raise UserError(f"{path} has a newer format. Upgrade Paddleline.")
                gallery = cls(str(stored["model"]), stored["files"].tolist(), stored["embeddings"])
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(f"{path} is not a whole gallery ({error}).") from None
        if gallery.model != _identity(predictor):
            raise UserError(f"{path} was made with another model. Index the images again.")
        return gallery


def _identity(predictor: Predictor) -> str:
    if predictor.info.task != RETRIEVAL:
        raise UserError("A gallery needs a bundle that was trained with train.task: retrieval.")
    return predictor.bundle.checksums[ONNX_FILE]
