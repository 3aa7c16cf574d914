"""Measured latencies, stored so that a search which rests on them can be replayed exactly."""

from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from paddleline.compress.prune.params import Precision
from paddleline.config.stored import Stored


class Measurement(BaseModel):
    costs: list[float]  # as `Budget.costs` gives them
    latency_ms: dict[Precision, float]


class Profile(Stored):
    hardware: dict[str, Any] = Field(default_factory=dict)
    measurements: list[Measurement] = Field(default_factory=list)

    def rates(self, precision: Precision) -> list[float]:
        """Milliseconds for each unit of cost, with the least relative error."""
        from scipy.optimize import nnls  # slow to import

        rows = np.array([np.divide(m.costs, m.latency_ms[precision]) for m in self.measurements])
        scale = rows.max(0)
        return list(nnls(rows / scale, np.ones(len(rows)))[0] / scale)
