from paddleline.classifiers.metrics import MeanAveragePrecision, TopOne
from paddleline.tasks.video import MULTI_LABEL, TASK

PART = {TASK: TopOne(), MULTI_LABEL: MeanAveragePrecision()}
