import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paddleline.console import warn


def import_config(
    file: Annotated[Path, Argument(help="A PaddleClas training config.")],
    devices: Annotated[
        int, Option(min=1, max=4096, help="How many devices the config was meant for.")
    ] = 1,
) -> None:
    """Print the params.yaml for a PaddleClas config. Exits 1 if training would differ."""
    from paddleline.tasks.classification.paddleclas.importer import import_settings
    from paddleline.workspace.documents import write_document
    from paddleline.workspace.template import default_params_with

    settings, warnings = import_settings(file, devices)
    params = default_params_with(settings, f"{file.name}, once imported")
    for warning in warnings:
        warn(warning)
    print(
        f"# Imported from PaddleClas for {devices} device{'s' * (devices > 1)}. Its batch size is "
        "per device, and train.batch_size is the total.",
        flush=True,
    )
    write_document(params, sys.stdout.buffer)
