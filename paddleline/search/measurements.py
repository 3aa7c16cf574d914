"""Joins what the probes, the survey and the teacher found, and any timings from another device."""

from pathlib import Path
from typing import Any

from paddleline.config.stored import read_json
from paddleline.config.timings import Timings
from paddleline.errors import UserError
from paddleline.measure.params import LatencyOf
from paddleline.search.candidates.files import PROBE_FILE, TEACHER_FILE
from paddleline.search.choice import Candidate

_TOO_SHORT_TO_COMPARE_MS = 0.05


def read_measurements(
    networks_dir: Path,
    survey_file: Path,
    hints: Path,
    latency_of: LatencyOf,
    device_file: Path | None = None,
) -> tuple[list[Candidate], dict[str, Any]]:
    """The candidates, and what holds for all of them."""
    teacher = read_json(hints / TEACHER_FILE)
    survey = read_json(survey_file)
    here = Timings.model_validate(survey)
    judged = _of_device(device_file, here) if device_file else here
    network_ms = {own.key: own.network_ms for own in judged.candidates}
    around_ms = judged.around_network_ms.get(latency_of, {})
    candidates = []
    for own, costs in zip(here.candidates, survey["candidates"], strict=True):
        probe = read_json(networks_dir / own.network / PROBE_FILE)
        by_form = {(row["size"], row["precision"]): row for row in probe["scores"]}
        scores = by_form[own.size, own.precision]
        rate = costs.get("samples_per_second")  # a frozen network is never trained
        candidates.append(
            Candidate(
                network=own.network,
                size=own.size,
                precision=own.precision,
                network_ms=network_ms[own.key],
                around_ms=around_ms.get(own.size, 0),
                size_mb=costs["size_mb"],
                metric=scores["metric"],
                score=scores["score"],
                epoch_minutes=teacher["samples"] / rate / 60 if rate else 0,
            )
        )
    about = {"metric": probe["metric"], "samples": scores["samples"], "teacher": teacher}
    about["runtimes"] = judged.runtimes
    if device_file:
        about["device"] = {"hardware": judged.hardware, "decoding_ratio": _decoding(judged, here)}
    return candidates, about


def _of_device(file: Path, here: Timings) -> Timings:
    device = Timings.read(file)
    timed = {own.key for own in device.candidates}
    missing = [own for own in here.candidates if own.key not in timed]
    if missing or device.task != here.task:
        lacking = (missing or here.candidates)[0]
        raise UserError(
            f"{file} has no time for {lacking.network} at {lacking.size}, for this data. "
            "Make a new kit with `paddleline kit`, and time it on the device."
        )
    return device


def _decoding(device: Timings, here: Timings) -> float | None:
    """How many times as long the work around a network takes on the device."""
    sizes = here.around_network_ms["file"]
    on_device = sum(device.around_network_ms["file"][size] for size in sizes)
    own = sum(sizes.values())
    return on_device / own if own > _TOO_SHORT_TO_COMPARE_MS else None
