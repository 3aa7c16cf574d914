"""A text classifier's sections of the report, in which a mistake is quoted."""

from paddleline.classifiers.report.galleries import BaseGalleries, Card
from paddleline.classifiers.report.part import ClassReport
from paddleline.tasks.text import PAIR_MARK


class _Quotations(BaseGalleries):
    def shown(self, row: int) -> Card:
        texts = self._scored.samples.text(row).split(PAIR_MARK)
        return Card(self._scored.files[row], [], {}, texts)


class TextReport(ClassReport):
    galleries = _Quotations


PART = TextReport()
