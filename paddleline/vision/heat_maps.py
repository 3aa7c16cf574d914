"""For `predict --out` of a classifier: where in an image, or a clip, its answer comes from."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from paddleline.classifiers.occlusion import explained_classes, falls
from paddleline.console import console
from paddleline.deploy.part import Answer, Encoded, InferencePart, Run, Save
from paddleline.outputs import IMAGES, OutputFolder, names_of_copies
from paddleline.vision.drawing import contact_sheet, heated, with_legend

FOLDER = "heat_maps"
CELLS = 7  # along each side
HIDDEN = 3  # cells along each side of the square that is hidden at once
SIDE = 448  # of a picture
SHOWN_FRAMES = 4


def heat_maps(sample: Encoded, names: list[str], info: Any, run: Run) -> np.ndarray:
    """By class, row and column: the mean fall over all squares that hide that cell."""
    ((key, pixels),) = sample.inputs.items()
    height, width = pixels.shape[-3:-1]
    corners = product(range(1 - HIDDEN, CELLS), repeat=2)
    squares = np.zeros(((CELLS + HIDDEN - 1) ** 2, CELLS, CELLS), np.uint8)
    for square, (top, left) in zip(squares, corners, strict=True):
        square[max(top, 0) : top + HIDDEN, max(left, 0) : left + HIDDEN] = 1
    blank = np.array(info.preprocessing.mean_colour, np.uint8)

    def hiding(square: np.ndarray) -> Encoded:
        mask = cv2.resize(square, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        return Encoded({key: np.where(mask[..., None], blank, pixels)})

    fallen = falls(sample, map(hiding, squares), names, info, run)
    maps: np.ndarray = np.einsum("sc,syx->cyx", fallen, squares) / HIDDEN**2
    return maps


@contextmanager
def saving_heat_maps(
    part: InferencePart, folder: Path, files: list[Path], info: Any, run: Run
) -> Iterator[Save]:
    out = OutputFolder(folder)
    copies = dict(zip(map(str, files), names_of_copies(files), strict=True))

    def save(_: Any, answer: Answer) -> None:
        names = explained_classes(answer, info)
        if not names:
            return
        sample = part.encode(answer["file"], info)
        (pixels,) = sample.inputs.values()
        frames = pixels.reshape(-1, *pixels.shape[-3:])
        scale = SIDE / max(frames.shape[1:3])
        shown = [
            cv2.resize(frame, None, None, scale, scale, cv2.INTER_CUBIC)
            for frame in frames[:: max(1, len(frames) // SHOWN_FRAMES)][:SHOWN_FRAMES]
        ]
        pictures = shown if len(shown) == 1 else []
        for name, heat in zip(names, heat_maps(sample, names, info, run), strict=True):
            legend = [(name, (255, 255, 255))]
            pictures = pictures + [with_legend(heated(own, heat.clip(0)), legend) for own in shown]
        name = copies[answer["file"]].replace(IMAGES, FOLDER, 1)
        out.write_beside(f"{name}.jpg", contact_sheet(pictures))

    yield save
    console.print(f"In {folder / FOLDER}: a heat map of each answer.")
