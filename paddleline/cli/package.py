from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from paddleline.cli.predict import BundlePath
from paddleline.console import console


def package(
    bundle: BundlePath,
    target: Annotated[
        Literal["python", "docker", "web"],
        Option(help="A script, a build context for the server, or a static page."),
    ],
    out: Annotated[Path, Option(help="A folder for it.")],
) -> None:
    """Make a folder that runs a bundle where Paddleline is not installed."""
    from paddleline.package.targets import write_package

    write_package(bundle, target, out)
    console.print(f"The package is in {out}. Its README.md says how to run it.")
