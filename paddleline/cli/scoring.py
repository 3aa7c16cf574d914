"""The commands that score bundles on labelled data."""

import json
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Exit, Option

from paddleline.cli.predict import BundlePath, RuntimeName
from paddleline.cli.reading import DataPath, Root, parse_flags, with_reading_flags
from paddleline.config.tasks import folder_of
from paddleline.console import console, output
from paddleline.errors import UserError
from paddleline.outputs import OutputFolder

if TYPE_CHECKING:
    from paddleline.report.trial import ScoredBundle, Trial

REGRESSION_STATUS = 3  # 1 is any error, and 2 a wrong command line
REPORT_FOLDER = Path("paddleline-evaluation")

Split = Annotated[
    Literal["auto", "test", "val", "train", "all", "unseen"],
    Option(
        metavar="NAME",
        help="test, val, train or all; or unseen, for what no model has met. "
        "auto is the data's own test split, or else its val, or else all.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print everything, as JSON.")]


@with_reading_flags
def evaluate(
    bundle: BundlePath,
    data: DataPath,
    split: Split = "auto",
    out: Annotated[
        Path | None,
        Option(help=f"The report's folder. By default {REPORT_FOLDER}, or none with --json."),
    ] = None,
    as_json: AsJson = False,
    runtime: RuntimeName = None,
    root: Root = None,
    reading: dict[str, Any] | None = None,
) -> None:
    """Score a bundle on any labelled data, and write a report."""
    from paddleline.models.metric import metric_of
    from paddleline.report.evaluation import cautions, evaluation, write_evaluation
    from paddleline.report.trial import ScoredBundle

    tested = ScoredBundle(bundle, runtime)
    out = out or (None if as_json else REPORT_FOLDER)
    with _trial([tested], data, root, reading or {}, split) as trial:
        result = evaluation(tested, trial)
        page = out and write_evaluation(result, tested, trial, data, OutputFolder(out))
    noun, unit = tested.info.preprocessing.noun, metric_of(tested.info.task).unit
    for caution in cautions(result, noun, unit):
        console.print(caution, style="yellow")
    if as_json:
        print(json.dumps(result))
        return
    score = f"{result['metric']} {unit.text(result[result['metric']])}"
    output.print(f"{score} on {result['samples']:,} {noun}s ({trial.split})")
    output.print(f"The evidence: {page}")


@with_reading_flags
def compare(
    old: Annotated[Path, Argument(help="The bundle in use.")],
    new: Annotated[Path, Argument(help="The one that may replace it.")],
    data: DataPath,
    split: Split = "auto",
    max_drop: Annotated[
        float, Option(min=0, help="A loss to put up with, in the metric's unit: 0.01 is one point.")
    ] = 0,
    as_json: AsJson = False,
    runtime: RuntimeName = None,
    root: Root = None,
    reading: dict[str, Any] | None = None,
) -> None:
    """Say whether a new bundle is better than an old one. Exits 3 on a real regression."""
    from paddleline.models.metric import metric_of
    from paddleline.report.comparison import class_table, comparison, conclusions
    from paddleline.report.trial import ScoredBundle

    before, after = ScoredBundle(old, runtime), ScoredBundle(new, runtime)
    if before.info.task != after.info.task:
        raise UserError(f"{old} is for {before.info.task}, but {new} is for {after.info.task}.")
    unit = metric_of(after.info.task).unit
    if unit.is_fraction and max_drop > 1:
        raise BadParameter("it is a fraction, so 0.01 is one point.", param_hint="--max-drop")
    with _trial([before, after], data, root, reading or {}, split) as trial:
        result = comparison(before, after, trial, max_drop)
    noun = after.info.preprocessing.noun
    if as_json:
        print(json.dumps(result))
    else:
        if result["classes"]:
            output.print(class_table(result, noun), soft_wrap=False)
        output.print(*conclusions(result, noun, unit), sep="\n")
    raise Exit(REGRESSION_STATUS if result["regression"] else 0)


def _trial(
    bundles: list["ScoredBundle"],
    data: Path,
    root: Path | None,
    reading: dict[str, Any],
    split: Any,
) -> AbstractContextManager["Trial"]:
    from paddleline.labels.part import labels_part
    from paddleline.report.trial import tried
    from paddleline.sources.source import source_and_labels

    task = folder_of(bundles[0].info.task)
    source, labels = source_and_labels(data, root)
    paths = {"source": source} | ({"labels": labels} if labels else {})
    manifest, remarks = labels_part(task).labelled(parse_flags(task, reading | paths))
    for remark in remarks:
        console.print(remark)
    return tried(bundles, manifest, source, split)
