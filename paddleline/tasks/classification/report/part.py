"""An image classifier's sections of the report."""

from typing import Any

from paddleline.classifiers.report.part import ClassReport
from paddleline.report.part import Subject
from paddleline.report.results import Results
from paddleline.tasks.classification.report.galleries import (
    Galleries,
    augmented_samples,
    suspect_cards,
)


class ClassificationReport(ClassReport):
    galleries = Galleries

    def evidence(self, results: Results, subject: Subject) -> dict[str, Any]:
        own = {"suspect_cards": suspect_cards(results), "augmented": augmented_samples(results)}
        return super().evidence(results, subject) | own


PART = ClassificationReport()
