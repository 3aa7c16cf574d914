"""Time every candidate in the deployment runtime, and a training step of each network."""

from pathlib import Path
from typing import Literal

from paddleline.config.stored import write_json
from paddleline.data.cache import open_cache, timed_files
from paddleline.search.candidates.survey import around_network, survey
from paddleline.threads import available_cpus
from paddleline.training.devices import use_device


def run(
    networks: list[str],
    sizes: list[int],
    threads: int,
    device: Literal["auto", "cpu", "gpu"],
    networks_dir: Path,
    cache_dir: Path,
    originals: Path,
    out: Path,
) -> None:
    use_device(device)
    threads = min(threads, available_cpus())
    data = open_cache(cache_dir).info
    candidates = survey(networks_dir, networks, sizes, threads, data)
    around = around_network(timed_files(originals, data.task), sizes, data)
    write_json(out, {"candidates": candidates, "around_network_ms": around})
