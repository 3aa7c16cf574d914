import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from paddleline.cli.reading import with_reading_flags
from paddleline.console import output
from paddleline.errors import UserError


@with_reading_flags
def check(
    path: Annotated[Path, Argument(help="A folder, an archive or a label file.")],
    root: Annotated[
        Path | None, Option(help="Where a label file's image paths start. By default, its folder.")
    ] = None,
    max_unusable: Annotated[
        float, Option(min=0, max=1, help="The share of images that may be unusable.")
    ] = 0.05,
    as_json: Annotated[bool, Option("--json", help="Print every problem, as JSON.")] = False,
    reading: dict[str, Any] | None = None,
) -> None:
    """Audit a data set. Exits 0 if it can be trained on, else 1."""
    from paddleline.config.prepare import SplitParams
    from paddleline.config.reading import parse_reading
    from paddleline.data.audit import Audit, audit_dataset
    from paddleline.data.locate import open_dataset, source_and_labels

    params = parse_reading(reading or {})
    try:
        source, listing = open_dataset(*source_and_labels(path, root), params=params)
        audit = audit_dataset(source, listing, SplitParams(), max_unusable)
    except UserError as error:
        audit = Audit.refused(error)
    if as_json:
        print(json.dumps(audit.as_json(), indent=2))
    elif audit.classes:
        output.print("\n".join(audit.summary()))
    if audit.blockers:
        raise UserError(audit.blockers[0])
