from paddleline.classes.metric.multi_label import MeanAveragePrecision
from paddleline.classes.metric.single_label import TopOne
from paddleline.tasks.video import MULTI_LABEL, TASK

PART = {TASK: TopOne(), MULTI_LABEL: MeanAveragePrecision()}
