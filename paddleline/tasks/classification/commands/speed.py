import json
from typing import Annotated, Literal

from typer import Option

from paddleline.errors import UserError
from paddleline.models.catalog import canonical_name
from paddleline.quiet import quiet_imports
from paddleline.threads import limit_threads, thread_limit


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
    limit_threads(threads := thread_limit())

    with quiet_imports():
        from paddleline.config.preprocess import Preprocessing
        from paddleline.config.train import TrainParams
        from paddleline.kernels.accelerate import choose_kernels
        from paddleline.measure.training_speed import training_speed
        from paddleline.training.devices import use_device

    used = choose_kernels(kernels) if (device := use_device("auto")) == "cpu" else "stock"
    params = TrainParams(model=model, batch_size=batch, kernels=kernels)
    rate = training_speed(params, Preprocessing(size=size), seconds)
    result = {"images_per_second": rate, "device": device, "kernels": used, "threads": threads}
    text = f"{rate:,.1f} images per second ({device}, {used} kernels, {threads} threads)"
    print(json.dumps(result) if as_json else text)
