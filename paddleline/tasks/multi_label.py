"""Any number of classes per image."""

from typing import Any

import numpy as np

from paddleline.tasks.task import Floats, Labels, Task, per_class


class MultiLabel(Task):
    name = "multi_label"
    metric = "map"

    def scores(self, logits: Floats) -> Floats:
        scores: Floats = np.exp(-np.logaddexp(0, -logits))  # a sigmoid that cannot overflow
        return scores

    def measure(self, logits: Floats, labels: Labels) -> float:
        """Mean average precision over the classes that occur."""
        from sklearn.metrics import average_precision_score  # deployments go without it

        truth = self.targets(labels, logits.shape[1])
        occurring = truth.any(0)
        return float(average_precision_score(truth[:, occurring], logits[:, occurring]))

    def evaluate(self, logits: Floats, labels: Labels, classes: list[str]) -> dict[str, Any]:
        return {
            "map": self.measure(logits, labels),
            "classes": per_class(self.targets(labels, len(classes)), logits > 0, classes),
        }
