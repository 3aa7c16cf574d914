"""The `train` section, for video. It needs no Paddle."""

from typing import Annotated

from pydantic import Field

from paddleline.config.section import Share
from paddleline.tasks.video.data.params import SamplingParams
from paddleline.vision.backbones.dense_params import (
    USUAL_BACKBONE,
    DenseFitParams,
    DenseTrainParams,
    of_families,
)

FAMILIES = ("tsm", "tsn", "nextvlad")


class FitParams(DenseFitParams, SamplingParams):
    label_smoothing: Share = 0.1


class TrainParams(FitParams, DenseTrainParams):
    model: Annotated[str, of_families(FAMILIES)] = f"{FAMILIES[0]}-{USUAL_BACKBONE}"
    """tsm, tsn or nextvlad. A backbone may follow, as in `tsm-ResNet18`."""
    solve_head: int = Field(0, ge=0, le=100_000)
    """For tsm and tsn, first fit a new head as a linear probe, on this many clips."""
    rewind: bool = False
    """At the end, average the weights with the first ones, unless val loses clearly."""
