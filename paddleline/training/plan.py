"""What the search asks of one training run."""

from dataclasses import replace

from paddleline.config.stored import Stored
from paddleline.data.cache import Cache
from paddleline.training.params import BaseTrainParams

PLAN_FILE = "plan.json"
HINTS_FOLDER = "hints"


class Plan(Stored):
    network: str
    size: int
    epochs: int

    def applied(self, params: BaseTrainParams, data: Cache) -> tuple[BaseTrainParams, Cache]:
        planned = params.with_network(self.network).model_copy(update={"epochs": self.epochs})
        return planned, replace(data, info=data.info.at_size(self.size))
