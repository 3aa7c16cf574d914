import json
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated, Any

from typer import Option

from paddleline.cli.reading import DataPath, Root, parse_flags, with_reading_flags
from paddleline.config.tasks import DEFAULT_TASK
from paddleline.console import console, output
from paddleline.errors import UserError
from paddleline.outputs import write_file


@with_reading_flags
def check(
    path: DataPath,
    root: Root = None,
    max_unusable: Annotated[
        float, Option(min=0, max=1, help="The share of samples that may be unusable.")
    ] = 0.05,
    as_json: Annotated[bool, Option("--json", help="Print every problem, as JSON.")] = False,
    out: Annotated[
        Path | None,
        Option(help="The JPEG file for a sheet of labelled samples. By default, a temporary one."),
    ] = None,
    reading: dict[str, Any] | None = None,
) -> None:
    """Audit a data set. Exits 0 if it can be trained on, else 1."""
    from paddleline.labels.part import labels_part, recognised_task
    from paddleline.sources.source import source_and_labels

    task = None
    try:
        source, labels = source_and_labels(path, root)
        task = recognised_task(source, labels, reading)
    except UserError as error:
        audit = labels_part(DEFAULT_TASK).refused(error)
    else:
        paths = {"source": source} | ({"labels": labels} if labels else {})
        params = parse_flags(task, (reading or {}) | paths | {"max_unusable": max_unusable})
        try:
            audit = labels_part(task).audit(params)
        except UserError as error:
            audit = labels_part(task).refused(error)
    document = audit.as_json() | ({} if task else {"task": None})
    if as_json:
        print(json.dumps(document, indent=2))
    elif document["classes"] or document["splits"]:
        output.print("\n".join(audit.summary()))
    sheet = audit.sheet() if out or not as_json else None
    if sheet:
        file = out or Path(mkdtemp(prefix="paddleline-"), "samples.jpg")
        write_file(file, sheet)
        console.print(f"See that these samples were read correctly: {file}")
    if audit.blockers:
        raise UserError(audit.blockers[0])
