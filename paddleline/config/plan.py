"""What the search asks of one training run."""

from paddleline.config.stored import Stored

PLAN_FILE = "plan.json"
HINTS_FOLDER = "hints"


class Plan(Stored):
    network: str
    size: int
    epochs: int
    minutes: float | None = None  # for training, which then set the epochs
    taught: bool = True  # whether it learns the teacher's features
