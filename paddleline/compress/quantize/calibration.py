"""The samples whose activations set the INT8 ranges."""

from pathlib import Path

import numpy as np

from paddleline.console import warn
from paddleline.data.cache import BaseSplit, data_part
from paddleline.data.tensors import Tensors
from paddleline.errors import BadInput, UserError
from paddleline.models.info import BaseModelInfo
from paddleline.sources.source import open_source

BATCH_SIZE = 8


def calibration_inputs(
    train: BaseSplit, unlabelled: Path | None, info: BaseModelInfo, count: int
) -> list[Tensors]:
    """From a folder or an archive of unlabelled samples if one is given, else from train."""
    rules = info.preprocessing
    if not unlabelled:
        if not len(train):
            raise UserError(
                f"There are no training {rules.noun}s. Name others in quantize.calibration."
            )
        return train.sample_inputs(rules, count, BATCH_SIZE)

    part = data_part(info.task)
    source = open_source(unlabelled, samples=part.files)
    names = list(filter(part.files.may_be, source.names))
    chosen = [names[i] for i in np.random.default_rng(0).permutation(len(names))[:count]]
    examples = []
    for name in sorted(chosen, key=source.position):
        try:
            examples.append(part.example_of(source.read(name), rules))
        except (BadInput, OSError) as error:
            warn(f"quantize.calibration: {name} is left out: {error}")
    if not examples:
        raise UserError(f"quantize.calibration: {unlabelled} holds no usable {rules.noun}s.")
    return [rules.batch(examples[i : i + BATCH_SIZE]) for i in range(0, len(examples), BATCH_SIZE)]
