"""The records of labelling tools, which nest their answers, as flat rows."""

from collections.abc import Iterator
from typing import Any

from paddleline.data.names import heading_key
from paddleline.labels.tables.columns import LIKELY_HEADINGS
from paddleline.labels.tables.subject import Record


def studio_answers(task: Record) -> list[list[Record]]:
    """The results of each finished annotation in Label Studio. The one that counts is last."""
    answers = task.get("annotations") or task.get("completions") or []
    finished = [own for own in _records(answers) if not own.get("was_cancelled")]
    finished.sort(key=lambda answer: bool(answer.get("ground_truth")))
    return [_records(answer.get("result")) for answer in finished]


def flat_answers(record: Record) -> Iterator[Record]:
    """A row for each distinct answer, so that the audit shows where annotators disagree."""
    if not isinstance(record.get("data"), dict):
        yield record
        return
    # What was imported with the task is not the annotators' answer.
    data = {k: v for k, v in record["data"].items() if heading_key(k) not in LIKELY_HEADINGS}
    answers: list[Record] = []
    for results in studio_answers(record):
        values = {own.get("from_name"): _records([own.get("value")]) for own in results}
        answer = {
            f"label {name}": {"choices": value.get("choices") or value.get("taxonomy")}
            for name, found in values.items()
            for value in found
            if value.get("choices") or value.get("taxonomy")
        }
        if answer and answer not in answers:
            answers.append(answer)
    is_annotated = "annotations" in record or "completions" in record
    yield from ((data if is_annotated else record["data"]) | own for own in answers or [{}])


def _records(values: Any) -> list[Record]:
    return [own for own in values if isinstance(own, dict)] if isinstance(values, list) else []
