"""What the search asks of one training run."""

from dataclasses import replace

from paddleline.config.train import TrainParams
from paddleline.data.cache import Cache
from paddleline.models.catalog import HUB_WEIGHTS
from paddleline.stored import Stored

PLAN_FILE, HINTS_FOLDER = "plan.json", "hints"


class Plan(Stored):
    network: str
    size: int
    epochs: int

    def applied(self, params: TrainParams, data: Cache) -> tuple[TrainParams, Cache]:
        own = {
            "model": self.network,
            "pretrained": HUB_WEIGHTS[self.network],
            "epochs": self.epochs,
        }
        return params.model_copy(update=own), replace(data, info=data.info.at_size(self.size))
