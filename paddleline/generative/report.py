"""What the reports on generators have in common."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paddleline.config.branches import BASE
from paddleline.generative.features import NETWORK
from paddleline.generative.pictures import with_channels
from paddleline.measure.evaluation import Scored
from paddleline.models.metric import Records, metric_of
from paddleline.report.evidence import Bin
from paddleline.report.part import ReportPart, Subject
from paddleline.report.results import Results
from paddleline.spreadsheet import write_csv
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.pictures import thumbnail

PICTURE_SIDE = 384
# By figure: its title and its format.
_FIGURES = {
    "psnr": ("PSNR, dB", "{:.2f}"),
    "ssim": ("SSIM", "{:.4f}"),
    "kid": ("KID", "{:.1f}"),
    "variety": ("Variety, against real images", "{:.0%}"),
    "changed": ("The classifier sees the change", "{:.1%}"),
    "recognised": ("The classifier sees the class", "{:.1%}"),
    "kept": ("It sees the other attributes as before", "{:.1%}"),
    "moved": ("Mean change of a pixel, of 255", "{:.1f}"),
}
_DVC_PLOTS = {
    "classes": ("class", "f1"),
    "confusion": ("label", "answer"),
    "calibration": Bin._fields,
}


class GeneratorReport(ReportPart):
    """Its templates are shared too. A task gives `galleries`: a title, a note and rows for each."""

    templates = Path(__file__).with_name("templates")
    sections = ("scores", "images")

    def galleries(self, scored: Scored, records: Records) -> Iterator[dict[str, Any]]:
        """`records` are settled."""
        yield from ()

    def findings(self, scored: Scored, in_float: Path, plots: Path) -> dict[str, Any]:
        for name, headings in _DVC_PLOTS.items():  # dvc.yaml names them for every task
            write_csv(plots / f"{name}.csv", headings, [])
        metric = metric_of(scored.info.task)
        records = metric.settled(scored.records)
        figures = metric.figures(records, scored.info)
        return {
            "scores": [_row(name, figures) for name in _FIGURES if name in figures],
            "judge": NETWORK if "kid" in figures else None,
            "galleries": list(self.galleries(scored, records)),
        }

    def evidence(self, results: Results, subject: Subject) -> dict[str, Any]:
        epochs = results.epochs(BASE)
        return {"snapshots": {own["number"]: own["picture"] for own in epochs if "picture" in own}}


def picture(pixels: Pixels) -> str:
    return thumbnail(with_channels(pixels, 3), PICTURE_SIDE)


def _row(name: str, figures: dict[str, Any]) -> list[str]:
    title, form = _FIGURES[name]
    unchanged = figures.get(f"input_{name}")
    interval = " to ".join(map(form.format, figures["intervals"][name]))
    baseline = "" if unchanged is None else form.format(unchanged)
    return [title, form.format(figures[name]), interval, baseline]
