"""Time every candidate in its fastest runtime, and a training step of each network."""

from pathlib import Path
from tempfile import TemporaryDirectory

from paddleline.config.stored import write_json
from paddleline.data.cache import open_cache, timed_files
from paddleline.measure.kit import time_kit
from paddleline.search.candidates.kit import write_kit
from paddleline.search.candidates.part import search_part
from paddleline.training.devices import use_device
from paddleline.training.params import Device


def run(
    networks: list[str],
    frozen: list[str],
    threads: int,
    runtime: str,
    device: Device,
    networks_dir: Path,
    cache_dir: Path,
    originals: Path,
    out: Path,
) -> None:
    use_device(device)
    data = open_cache(cache_dir).info
    samples = timed_files(originals, data.task)
    with TemporaryDirectory() as scratch:
        kit = Path(scratch)
        size_bytes = write_kit(networks_dir, networks, threads, runtime, data, samples, kit)
        timings = time_kit(kit)
    survey = timings.model_dump(mode="json")
    for row, own in zip(survey["candidates"], timings.candidates, strict=True):
        rules = data.preprocessing.at_size(own.size)
        row["size_mb"] = size_bytes[own.key] / 1e6
        if own.network not in frozen:
            row["samples_per_second"] = search_part(data.task).training_speed(own.network, rules)
    write_json(out, survey)
