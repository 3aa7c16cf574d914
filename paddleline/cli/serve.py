import os
from typing import Annotated

from typer import Option

from paddleline.cli.predict import BundlePath, RuntimeName
from paddleline.errors import UserError
from paddleline.threads import available_cpus

MOST_WORKERS = 8  # each holds a copy of the model, so further cores become threads


def serve(
    bundle: BundlePath,
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    host: Annotated[str, Option(help="0.0.0.0 opens it to the network.")] = "127.0.0.1",
    api_key: Annotated[
        str | None, Option(envvar="PADDLELINE_API_KEY", help="Callers must then send it.")
    ] = None,
    runtime: RuntimeName = None,
    workers: Annotated[
        int | None, Option(min=1, max=256, help="By default one per core, or per GPU.")
    ] = None,
    gpu: Annotated[list[int] | None, Option(min=0, help="For a GPU runtime; may repeat.")] = None,
    batch: Annotated[int, Option(min=1, max=64, help="The most samples in one model run.")] = 8,
    queue: Annotated[int, Option(min=1, help="Requests held at once; more get 503.")] = 128,
    max_body_mb: Annotated[float, Option(min=0.001, help="Of one request.")] = 20,
    max_megapixels: Annotated[float, Option(min=0.001, max=200, help="Of one image.")] = 50,
) -> None:
    """Serve a bundle over HTTP, with a page to try it at / and its API's docs at /docs."""
    # Typer takes an empty variable for none, as a secret that failed to load would leave it.
    given = os.environ.get("PADDLELINE_API_KEY") if api_key is None else api_key
    if given is not None and not given.strip():
        raise UserError("The API key is empty. Give one, or leave it unset to serve without.")
    from paddleline.deploy.predictor import Predictor
    from paddleline.server.app import create_app, run_server
    from paddleline.server.batching import Batcher
    from paddleline.server.gate import Limits

    count = workers or len(gpu or ()) or min(available_cpus(), MOST_WORKERS)
    gpus = gpu or [0]
    threads = max(1, available_cpus() // count)
    predictors = [Predictor(bundle, threads, runtime, gpus[i % len(gpus)]) for i in range(count)]
    batcher = Batcher(predictors, batch, int(max_megapixels * 1e6))
    limits = Limits(queue, int(max_body_mb * 1e6), api_key)
    run_server(create_app(batcher, limits, bundle.resolve().name), host, port)
