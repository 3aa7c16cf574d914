import json
from typing import Annotated

from rich import box
from rich.table import Table
from typer import Argument, Option

from paddleline.console import output
from paddleline.errors import UserError
from paddleline.tasks.classification.commands.figures import stored_figures


def models(
    part: Annotated[str, Argument(help="Only the names that contain this.")] = "",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the models, with their parameters and multiply-accumulates for 1,000 classes."""
    chosen = {name: row for name, row in stored_figures().items() if part.lower() in name.lower()}
    if not chosen:
        raise UserError(f"No model's name contains {part}.")
    if as_json:
        print(json.dumps([{"name": name, **row} for name, row in chosen.items()]))
        return
    table = Table("model", box=box.SIMPLE_HEAD)
    for heading in ("parameters", "MACs", "at"):
        table.add_column(heading, justify="right")
    for name, row in chosen.items():
        counts = (f"{row[key] / 1e6:,.1f} M" for key in ("params", "macs"))
        table.add_row(name, *counts, f"{row['size']} px")
    output.print(table)
