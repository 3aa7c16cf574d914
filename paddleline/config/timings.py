"""What the search's candidates took on one machine."""

from typing import Any

from pydantic import BaseModel, NonNegativeFloat, PositiveFloat

from paddleline.config.stored import Stored


class CandidateName(BaseModel):
    network: str
    size: int
    precision: str
    input_shape: tuple[int, ...]  # which tells one workspace's candidates from another's

    @property
    def key(self) -> tuple[object, ...]:
        return self.network, self.size, self.precision, self.input_shape


class TimedCandidate(CandidateName):
    network_ms: PositiveFloat


class Timings(Stored):
    task: str
    hardware: dict[str, Any]
    threads: int
    runtimes: dict[str, str]  # the fastest, by precision
    candidates: list[TimedCandidate]
    # By kind of latency and by size: the milliseconds of an answer, apart from its network.
    around_network_ms: dict[str, dict[int, NonNegativeFloat]]
