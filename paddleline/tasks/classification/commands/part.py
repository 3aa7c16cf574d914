"""What this task adds to the `paddleline` command. Each imports its work only when it is called."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from rich import box
from rich.table import Table
from typer import Argument, Exit, Option

from paddleline.cli.predict import AsJson, BundlePath, PredictionRun, RuntimeName, SamplePaths
from paddleline.console import console, output, warn
from paddleline.errors import UserError
from paddleline.quiet import quiet_imports
from paddleline.tasks.classification.commands.figures import stored_figures
from paddleline.threads import limit_threads, thread_limit
from paddleline.vision.backbones.catalog import canonical_name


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


def index(
    bundle: BundlePath,
    paths: SamplePaths,
    out: Annotated[Path, Option(help="The gallery file to write.")] = Path("gallery.npz"),
    runtime: RuntimeName = None,
) -> None:
    """Embed images with a retrieval bundle, for `search`."""
    from paddleline.tasks.classification.commands.gallery import Gallery

    run = PredictionRun(bundle, paths, runtime)
    gallery = Gallery.build(run.predictor, run.predictions())
    gallery.save(out)
    console.print(f"{out} holds {len(gallery.files):,} images.")
    raise Exit(run.status)


def search(
    bundle: BundlePath,
    gallery: Annotated[Path, Argument(help="A file that `index` wrote.")],
    paths: SamplePaths,
    top: Annotated[int, Option(min=1, help="Matches per image.")] = 5,
    as_json: AsJson = False,
    runtime: RuntimeName = None,
) -> None:
    """Find each image's nearest in a gallery."""
    from paddleline.tasks.classification.commands.gallery import Gallery

    run = PredictionRun(bundle, paths, runtime)
    known = Gallery.load(gallery, run.predictor)
    for query in run.predictions():
        matches = known.search(query, top)
        if as_json:
            print(json.dumps({"file": query["file"], "matches": matches}))
        else:
            lines = [f"  {match['score']:.3f}  {match['file']}" for match in matches]
            output.print(query["file"], *lines, sep="\n")
    raise Exit(run.status)


def speed(
    model: Annotated[str, Option(help="An architecture, as in train.model.")] = "ResNet18",
    size: Annotated[int, Option(min=8, max=4096, help="The images' side, in pixels.")] = 64,
    batch: Annotated[int, Option(min=2, max=65536, help="Images per step.")] = 64,
    kernels: Annotated[
        Literal["auto", "fp32", "stock"], Option(help="As in train.kernels.")
    ] = "auto",
    seconds: Annotated[float, Option(min=0, max=3600, help="How long to measure for.")] = 5,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure full training steps on this machine."""
    try:
        model = canonical_name(model)
    except ValueError as error:
        raise UserError(f"{model} {error}") from None
    threads = thread_limit()
    limit_threads(threads)

    with quiet_imports():
        from paddleline.kernels.accelerate import choose_kernels
        from paddleline.tasks.classification.model.params import TrainParams
        from paddleline.tasks.classification.model.training_speed import training_speed
        from paddleline.training.devices import use_device
        from paddleline.vision.images.params import Preprocessing

    device = use_device("auto")
    used = choose_kernels(kernels) if device == "cpu" else "stock"
    params = TrainParams(model=model, batch_size=batch, kernels=kernels)
    rate = training_speed(params, Preprocessing(size=size), seconds)
    result = {"images_per_second": rate, "device": device, "kernels": used, "threads": threads}
    text = f"{rate:,.1f} images per second ({device}, {used} kernels, {threads} threads)"
    print(json.dumps(result) if as_json else text)


PART = (models, import_config, index, search, speed)
