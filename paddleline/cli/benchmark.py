"""Times bundles on the machine that will run them. It needs only the deployment install."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from paddleline.console import output
from paddleline.errors import UserError
from paddleline.sources.walking import sample_files

if TYPE_CHECKING:
    from rich.table import Table

MOST_SAMPLES = 8


def benchmark(
    bundles: Annotated[
        list[Path], Argument(help="Speeds are given against the first. Or one kit.")
    ],
    runtime: Annotated[
        list[str] | None,
        Option(help="A further one to time; may repeat. By default, all installed."),
    ] = None,
    threads: Annotated[int, Option(min=1, max=1024, help="For the latency.")] = 1,
    seconds: Annotated[
        float, Option(min=0.01, max=3600, help="For latency, and as much again for throughput.")
    ] = 3,
    samples: Annotated[
        Path | None,
        Option(help="A file or folder of yours, to time whole answers. Else the network is."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print everything, as JSON.")] = False,
) -> None:
    """Time bundles, or a kit's candidates, on this machine and in turns."""
    from paddleline.deploy.predictor import Predictor
    from paddleline.measure.inference import measure_bundles, with_one_latency
    from paddleline.measure.kit import KIT_FILE
    from paddleline.measure.params import BenchmarkParams, LatencyOf

    if (bundles[0] / KIT_FILE).is_file():
        if len(bundles) > 1 or runtime or samples or threads > 1:
            raise UserError("A kit has its own runtimes, samples and threads. Time it by itself.")
        _time_kit(bundles[0], as_json)
        return
    # A fault is named here, and not from within another process.
    for name in (None, *(runtime or ())):
        predictors = [Predictor(bundle, 1, name) for bundle in bundles]
    infos = [predictor.info for predictor in predictors]
    if len({info.preprocessing.noun for info in infos}) > 1:
        raise UserError("These bundles take different kinds of input. Time each kind by itself.")
    inputs = _inputs(infos[0], samples)
    predictors[0].predict(inputs)

    params = BenchmarkParams(runtimes=runtime and tuple(runtime), threads=threads, seconds=seconds)
    measured = measure_bundles(bundles, bundles[0], inputs, params)
    first = measured[0]
    kind: LatencyOf = "file" if samples else "network"
    rows = []
    for bundle, own in zip(bundles, measured, strict=True):
        runtimes = {
            name: with_one_latency(timing, first["base_latencies_ms"], kind, first["threads"])
            for name, timing in own["runtimes"].items()
        }
        usual = {
            key: runtimes[own["runtime"]][key] for key in ("latency_ms", "network_ms", "speedup")
        }
        rows.append({"bundle": str(bundle), **usual, "runtimes": runtimes})
    result = {
        "bundles": rows,
        "latency_of": kind,
        "threads": first["threads"],
        "hardware": first["hardware"],
    }
    if as_json:
        print(json.dumps(result))
        return
    output.print(_as_table(rows, with_files=bool(samples)), soft_wrap=False)
    processor = first["hardware"]["processor"]
    what = "from the input to the answer" if samples else "of the network alone"
    output.print(
        f"Milliseconds {what}, for one {infos[0].preprocessing.noun} on {processor}.", end=" "
    )
    output.print(f"Threads: {first['threads']}.")


def _time_kit(folder: Path, as_json: bool) -> None:
    from rich import box
    from rich.table import Table

    from paddleline.measure.kit import time_kit

    timings = time_kit(folder)
    if as_json:
        print(timings.model_dump_json(indent=2))
        return
    table = Table("network", "size", "precision", "runtime", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("network, ms", "answer, ms"):
        table.add_column(heading, justify="right")
    for own in timings.candidates:
        whole = own.network_ms + timings.around_network_ms["file"][own.size]
        names = own.network, str(own.size), own.precision, timings.runtimes[own.precision]
        table.add_row(*names, f"{own.network_ms:.2f}", f"{whole:.2f}")
    output.print(table, soft_wrap=False)
    output.print("For search.timings, add `--json > timings.json`.")


def _inputs(info: Any, samples: Path | None) -> list[Any]:
    from paddleline.data.cache import data_part
    from paddleline.data.tensors import first_of
    from paddleline.deploy.part import inference_part
    from paddleline.deploy.tables import table_rows
    from paddleline.labels.tables.table import TABLE_SUFFIXES

    if samples:
        if samples.suffix.lower() in TABLE_SUFFIXES:
            return [row.sample for row in table_rows(samples, info)[:MOST_SAMPLES]]
        files = sample_files([samples], data_part(info.task).files)
        found = inference_part(info.task).samples_in(samples) if files == [samples] else files
        return found[:MOST_SAMPLES]
    return list(first_of(info.preprocessing.example_inputs(MOST_SAMPLES)))


def _as_table(rows: list[dict[str, Any]], with_files: bool) -> "Table":
    from rich import box
    from rich.table import Table

    from paddleline.report.words import speed

    times = {"p50": "latency_ms", "p99": "p99_ms"}
    if with_files:
        times |= {"decoding": "decoding_ms", "network": "network_ms"}
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("bundle", overflow="fold")
    table.add_column("runtime")
    for heading in (*times, "against the first", "MB"):
        table.add_column(heading, justify="right")
    for row in rows:
        for name, timing in row["runtimes"].items():
            cells = [f"{timing[key]:.2f}" for key in times.values()]
            against = speed(timing["speedup"]) if table.row_count else ""
            table.add_row(row["bundle"], name, *cells, against, f"{timing['size_bytes'] / 1e6:.2f}")
    return table
