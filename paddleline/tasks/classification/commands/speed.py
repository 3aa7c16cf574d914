import json
from typing import Annotated, Literal

from typer import Option

from paddleline.errors import UserError
from paddleline.quiet import quiet_imports
from paddleline.threads import limit_threads, thread_limit
from paddleline.vision.backbones.catalog import canonical_name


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
