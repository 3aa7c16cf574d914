"""The tasks, by the names that models and bundles record."""

from paddleline.tasks.classification import Classification
from paddleline.tasks.multi_label import MultiLabel
from paddleline.tasks.retrieval import Retrieval
from paddleline.tasks.task import Task

TASKS: dict[str, Task] = {task.name: task for task in (Classification(), MultiLabel(), Retrieval())}


def task_for(multi_label: bool) -> str:
    return MultiLabel.name if multi_label else Classification.name
