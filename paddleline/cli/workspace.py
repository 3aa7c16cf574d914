import os
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from paddleline.cli.reading import Root, check_flags, with_reading_flags
from paddleline.console import console

USUAL_UNSURE = "10%"


@with_reading_flags
def init(
    folder: Annotated[Path, Argument(help="The workspace to make.")],
    data: Annotated[
        str | None, Option(help="A folder, archive, label file or URL. By default, the sample.")
    ] = None,
    recipe: Annotated[
        str,
        Option(help="A name, such as search or finetune, or a YAML file."),
    ] = "auto",
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key of params.yaml.")
    ] = None,
    git: Annotated[bool, Option(help="Make it a git repository, if git is installed.")] = True,
    max_latency_ms: Annotated[
        float | None, Option(help="For one answer, on one thread of this machine.")
    ] = None,
    latency_of: Annotated[
        Literal["file", "array", "network"] | None,
        Option(
            metavar="WHAT", help="file: from a file's bytes, the default. Or array, or network."
        ),
    ] = None,
    max_size_mb: Annotated[float | None, Option(help="Of the model's file.")] = None,
    min_accuracy: Annotated[
        str | None, Option(metavar="SHARE", help="On val, as 0.9 or 90%.")
    ] = None,
    minutes: Annotated[
        float | None, Option(help="Roughly how long the whole run may take.")
    ] = None,
    weights: Annotated[
        Path | None,
        Option(help="A model to start from: .onnx, .pth, or an earlier model or bundle."),
    ] = None,
    unlabelled: Annotated[
        Path | None, Option(help="More samples, without labels, for the best model to label.")
    ] = None,
    unsure: Annotated[
        str | None,
        Option(metavar="SHARE", help="Mark what is out of scope as unsure, and this share of val."),
    ] = None,
    out_of_scope: Annotated[
        Path | None, Option(help="Examples of what the model should be unsure of.")
    ] = None,
    classes: Annotated[
        str | None,
        Option(metavar="NAMES", help="In the order of its outputs: a,b,c or a file of lines."),
    ] = None,
    root: Root = None,
    reading: dict[str, Any] | None = None,
) -> None:
    """Make a workspace in which `snakemake --cores 8` and `dvc repro` run."""
    from paddleline.workspace.create import create_workspace
    from paddleline.workspace.recipes import budget_settings, parse_settings, share_in

    budget = budget_settings(max_latency_ms, max_size_mb, min_accuracy, minutes)
    chosen = parse_settings(settings or [])
    reading = reading or {}
    if reading:  # so that a fault is named by its flag
        check_flags(reading)
    flags = budget | {f"prepare.{key}": value for key, value in reading.items()}
    if latency_of:
        flags["report.latency_of"] = latency_of
    if weights:
        flags["train.weights"] = weights
    if unlabelled:
        flags["search.unlabelled"] = unlabelled
    if unsure or out_of_scope:
        flags["export.unsure"] = share_in("--unsure", unsure or USUAL_UNSURE)
    if out_of_scope:
        flags["export.out_of_scope"] = out_of_scope
    if classes:
        flags["prepare.classes"] = _class_names(classes)
    create_workspace(folder, data, flags | chosen, recipe, git, root)
    console.print(f"Ready. Next: cd {shlex.quote(str(folder))} && snakemake --cores 8")


def _class_names(given: str) -> list[str]:
    from paddleline.sources.text import guess_encoding, tidy
    from paddleline.workspace.documents import read_limited

    if "," in given and not os.path.isfile(given):
        return [tidy(name) for name in given.split(",")]
    data = read_limited(Path(given))
    text = data.decode(guess_encoding(data)).removeprefix("\ufeff")
    return [tidy(line) for line in text.splitlines() if line.strip()]


def sync(
    folder: Annotated[Path, Argument(help="The workspace.")] = Path(),
    force: Annotated[bool, Option("--force", help="Overwrite your edits to its graph.")] = False,
) -> None:
    """Refresh a workspace's graph and its pinned version, from the installed Paddleline."""
    from paddleline.workspace import code

    code.require_workspace(folder)
    console.print(f"Files refreshed: {len(code.sync(folder, force))}.")


def kit(
    folder: Annotated[Path, Argument(help="The workspace.")] = Path(),
    out: Annotated[Path, Option(help="The kit's folder.")] = Path("kit"),
) -> None:
    """Write the search's candidates into a folder, to time them on another device."""
    from paddleline.workspace.kit import make_kit

    count = make_kit(folder, out)
    console.print(
        f"{count} candidates are in {out}. Copy that to the device, and run there:",
        f"  paddleline benchmark {shlex.quote(out.resolve().name)} --json > timings.json",
        "Copy timings.json into the workspace, and name it in params.yaml as search.timings.",
        sep="\n",
    )
