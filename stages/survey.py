"""Time every candidate in the deployment runtime, and a training step of each network."""

from pathlib import Path
from typing import Literal

from paddleline.search.survey import survey, training_rates
from paddleline.stored import write_json
from paddleline.threads import available_cpus
from paddleline.training.devices import use_device


def run(
    networks: list[str],
    sizes: list[int],
    threads: int,
    device: Literal["auto", "cpu", "gpu"],
    networks_dir: Path,
    out: Path,
) -> None:
    use_device(device)
    candidates = survey(networks_dir, networks, sizes, min(threads, available_cpus()))
    write_json(out, {"candidates": candidates, "pixels_per_second": training_rates(networks)})
