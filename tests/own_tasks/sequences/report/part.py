from pathlib import Path

from paddleline.report.part import ReportPart


class Report(ReportPart):
    templates = Path(__file__).parent
    sections = ("means",)

    def evidence(self, results, subject, plots):
        return {"mean": 10 * results.outputs(subject.variant, subject.split, "mean").mean()}


PART = Report()
