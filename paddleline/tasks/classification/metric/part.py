"""The metric of each kind of classification."""

from paddleline.models.metric import Metric
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL, SINGLE_LABEL
from paddleline.tasks.classification.metric.multi_label import MeanAveragePrecision
from paddleline.tasks.classification.metric.retrieval import RecallAtOne
from paddleline.tasks.classification.metric.single_label import TopOne

PART: dict[str, Metric] = {
    SINGLE_LABEL: TopOne(),
    MULTI_LABEL: MeanAveragePrecision(),
    RETRIEVAL: RecallAtOne(),
}
