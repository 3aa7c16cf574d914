from pathlib import Path

from paddleline.report.part import ReportPart


class Report(ReportPart):
    templates = Path(__file__).parent
    sections = ("means",)

    def findings(self, scored, in_float, plots):
        return {"mean": 10 * scored.outputs["mean"].mean()}


PART = Report()
