"""What /metrics tells Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from paddleline.data.tensors import Tensors
from paddleline.deploy.drift import DriftMonitor
from paddleline.deploy.part import Answer
from paddleline.deploy.predictor import Predictor

REQUESTS = Counter("paddleline_requests", "Inference requests, by status.", ["status"])
HELD = Gauge("paddleline_requests_held", "Requests being read, waiting or running.")
SECONDS = Histogram("paddleline_request_seconds", "From admission to the answer.")
BATCH_IMAGES = Histogram(
    "paddleline_batch_images", "Images in one model run.", buckets=(1, 2, 4, 8, 16, 32, 64)
)
SCORE_BUCKETS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class ModelMetrics:
    """Of what a model is given, and of what it answers."""

    def __init__(self, predictor: Predictor) -> None:
        self.registry = registry = CollectorRegistry()
        self._part = predictor.part
        self._answers = Counter("paddleline_answers", "Samples answered.", registry=registry)
        self._unsure = Counter("paddleline_unsure", "Answers that are unsure.", registry=registry)
        self._classes = Counter(
            "paddleline_classes", "Labels, boxes or spans given.", ["class"], registry=registry
        )
        self._scores = Histogram(
            "paddleline_scores", "Their scores.", buckets=SCORE_BUCKETS, registry=registry
        )
        self._count = self._unsure_count = 0
        self._gauge("unsure_share", "Of all answers so far.").set_function(
            lambda: self._unsure_count / max(self._count, 1)
        )
        bundle = predictor.bundle, predictor.folder
        self._drift = DriftMonitor(*bundle) if DriftMonitor.is_possible(*bundle) else None
        if self._drift:
            about = "How unlike val's the latest inputs are, from 0 to 1."
            self._gauge("drift", about).set_function(self._drift.figure)
            about = "Drift past this is no chance."
            self._gauge("drift_threshold", about).set_function(self._drift.threshold)

    def saw(self, inputs: Tensors) -> None:
        if self._drift:
            self._drift.add(inputs)

    def answered(self, answer: Answer) -> None:
        is_unsure = bool(answer.get("unsure"))
        self._answers.inc()
        self._unsure.inc(is_unsure)
        self._count += 1
        self._unsure_count += is_unsure
        for name in self._part.classes_in(answer):
            self._classes.labels(name).inc()
        for score in self._part.scores_in(answer):
            self._scores.observe(score)

    def _gauge(self, name: str, about: str) -> Gauge:
        return Gauge(f"paddleline_{name}", about, registry=self.registry)
