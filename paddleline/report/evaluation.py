"""What `paddleline evaluate` says of one bundle."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from paddleline.config.stored import write_json
from paddleline.console import console
from paddleline.data.names import some
from paddleline.data.tensors import sample_count, take
from paddleline.errors import UserError
from paddleline.labels.doubts import write_doubts
from paddleline.models.metric import Unit, metric_of
from paddleline.outputs import OutputFolder
from paddleline.report.part import report_part
from paddleline.report.rendering import write_page
from paddleline.report.trial import ScoredBundle, Trial

PAGE_FILE = "index.html"
FIGURES_FILE = "evaluation.json"


def evaluation(tested: ScoredBundle, trial: Trial) -> dict[str, Any]:
    (scored,) = trial.scored
    metric = metric_of(scored.info.task)
    records = metric.settled(scored.records)
    figures = metric.figures(records, scored.info)
    matched = set(tested.ids_for(trial.classes).values())
    result = {
        "metric": metric.name,
        **figures,
        "samples": sample_count(records),
        "split": trial.split,
        "new_classes": tested.unknown(trial.classes),
        "left_out": trial.left_out,
        "absent_classes": [
            name
            for id_, name in enumerate(tested.classes or ())
            if id_ not in matched or figures.get("classes", {}).get(name, {}).get("images") == 0
        ],
    }
    return result | _overlap(tested, trial)


def cautions(result: dict[str, Any], noun: str, unit: Unit) -> Iterator[str]:
    if result["new_classes"]:
        count = result["left_out"]
        outcome = f"Their {count:,} {noun}s are left out" if count else "They are not scored"
        yield f"New classes, which the model lacks: {some(result['new_classes'])}. {outcome}."
    if result["absent_classes"]:
        yield f"Absent classes, with no {noun}s here: {some(result['absent_classes'])}."
    if result["trained_on"] is None:
        yield f"The bundle does not record which {noun}s it was trained on."
    elif result["trained_on"] or result["validated_on"]:
        trained, validated = result["trained_on"], result["validated_on"]
        examples = f" ({some(trained, 3)})" if trained else ""
        yield (
            f"The model was trained on {len(trained):,} of these {noun}s{examples}, and "
            f"{len(validated):,} were its val, so the score flatters it."
        )
        unseen = result["unseen"]
        if unseen:
            score = unit.text(unseen[result["metric"]])
            yield f"On the other {unseen['samples']:,}, it scores {score}."


def write_evaluation(
    result: dict[str, Any], tested: ScoredBundle, trial: Trial, data: Path, out: OutputFolder
) -> Path:
    """Return the page. A file that the user has edited stays, and the new one goes beside it."""
    out.require_free(FIGURES_FILE)  # a script would not look beside it
    written: dict[str, Path] = {}
    with TemporaryDirectory() as scratch:
        _write_files(result, tested, trial, data, Path(scratch))
        files = filter(Path.is_file, sorted(Path(scratch).rglob("*")))
        for file in sorted(files, key=lambda file: file.name == PAGE_FILE):
            name, content = file.relative_to(scratch).as_posix(), file.read_bytes()
            for usual, own in written.items() if name == PAGE_FILE else ():
                link = own.relative_to(out.path).as_posix()
                old, new = (f'"{each}">{each}<'.encode() for each in (usual, link))
                content = content.replace(old, new)
            written[name] = out.write_beside(name, content)
            if written[name].name != file.name:
                console.print(f"{out.path / name} is kept. The new one is {written[name].name}.")
    return written[PAGE_FILE]


def _write_files(
    result: dict[str, Any], tested: ScoredBundle, trial: Trial, data: Path, out: Path
) -> None:
    (scored,) = trial.scored
    task = scored.info.task
    noun = scored.info.preprocessing.noun
    part, metric = report_part(task), metric_of(task)
    write_json(out / FIGURES_FILE, result)
    splits = {sample.file: sample.split for sample in trial.samples}
    mistakes = [mistake._replace(split=splits[mistake.file]) for mistake in part.mistakes(scored)]
    write_doubts(out / "mistakes.csv", mistakes)
    values = {
        "subject": tested.folder,
        "data": data,
        "split": "all of the data" if trial.split == "all" else trial.split,
        "bundle": tested.predictor.bundle,
        "metric": metric.title,
        "unit": metric.unit,
        "score": result[result["metric"]],
        "samples": result["samples"],
        "noun": noun,
        "listed_mistakes": Counter({trial.split: len(mistakes)}),
        "cautions": list(cautions(result, noun, metric.unit)),
    }
    values |= part.findings(scored, tested.folder, out / "plots")
    write_page("evaluation.html", values, part.templates, out / PAGE_FILE)


def _overlap(tested: ScoredBundle, trial: Trial) -> dict[str, Any]:
    """The files that the model has seen, and its score on the rest."""
    if tested.seen is None:
        return {"trained_on": None, "validated_on": None, "unseen": None}
    splits = {sample.file: tested.split_of(sample) for sample in trial.samples}
    (scored,) = trial.scored
    metric = metric_of(scored.info.task)
    rows = [row for row, sample in enumerate(trial.samples) if not splits[sample.file]]
    unseen = None
    if rows:
        with suppress(UserError):  # too few for the metric
            records = metric.settled(take(scored.records, rows), detailed=False)
            unseen = {metric.name: metric.score(records), "samples": sample_count(records)}
    return {
        "trained_on": [file for file, split in splits.items() if split == "train"],
        "validated_on": [file for file, split in splits.items() if split == "val"],
        "unseen": unseen,
    }
