import json
from typing import Annotated, Any

from typer import Option

from paddleline.cli.reading import DataPath, Root, parse_flags, with_reading_flags
from paddleline.config.tasks import DEFAULT_TASK
from paddleline.console import output
from paddleline.errors import UserError


@with_reading_flags
def check(
    path: DataPath,
    root: Root = None,
    max_unusable: Annotated[
        float, Option(min=0, max=1, help="The share of samples that may be unusable.")
    ] = 0.05,
    as_json: Annotated[bool, Option("--json", help="Print every problem, as JSON.")] = False,
    reading: dict[str, Any] | None = None,
) -> None:
    """Audit a data set. Exits 0 if it can be trained on, else 1."""
    from paddleline.labels.part import labels_part, recognised_task
    from paddleline.sources.source import source_and_labels

    task = DEFAULT_TASK
    try:
        source, labels = source_and_labels(path, root)
        task = recognised_task(source, labels)
    except UserError as error:
        audit = labels_part(task).refused(error)
    else:
        paths = {"source": source} | ({"labels": labels} if labels else {})
        params = parse_flags(task, (reading or {}) | paths | {"max_unusable": max_unusable})
        try:
            audit = labels_part(task).audit(params)
        except UserError as error:
            audit = labels_part(task).refused(error)
    document = audit.as_json()
    if as_json:
        print(json.dumps(document, indent=2))
    elif document["classes"]:
        output.print("\n".join(audit.summary()))
    if audit.blockers:
        raise UserError(audit.blockers[0])
