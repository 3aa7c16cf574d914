from paddleline.classifiers.metrics import MeanAveragePrecision, TopOne
from paddleline.tasks.text import MULTI_LABEL, TASK

PART = {TASK: TopOne(), MULTI_LABEL: MeanAveragePrecision()}
