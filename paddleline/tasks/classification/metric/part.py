"""The metric of each kind of classification."""

from paddleline.classes.metric.multi_label import MeanAveragePrecision
from paddleline.classes.metric.single_label import TopOne
from paddleline.models.metric import Metric
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL, SINGLE_LABEL
from paddleline.tasks.classification.metric.retrieval import RecallAtOne

PART: dict[str, Metric] = {
    SINGLE_LABEL: TopOne(),
    MULTI_LABEL: MeanAveragePrecision(),
    RETRIEVAL: RecallAtOne(),
}
