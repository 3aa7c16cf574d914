"""The size and the epochs follow from the objects, as for a detector."""

from paddleline.tasks.detection.recipes import DetectionRecipes
from paddleline.tasks.instances import TASK
from paddleline.tasks.instances.labels.part import PART as LABELS


class InstanceRecipes(DetectionRecipes):
    task = TASK
    labels = LABELS
    starts_from_coco = False


PART = InstanceRecipes()
