"""Joins what the probes, the survey and the teacher found."""

from pathlib import Path
from typing import Any

from paddleline.search.choice import Candidate
from paddleline.stored import read_json

PROBE_FILE, TEACHER_FILE = "probe.json", "teacher.json"


def read_measurements(
    networks_dir: Path, survey_file: Path, hints: Path
) -> tuple[list[Candidate], dict[str, Any]]:
    """The candidates, and what holds for all of them."""
    survey, teacher = read_json(survey_file), read_json(hints / TEACHER_FILE)
    rates = survey["pixels_per_second"]
    probes = {network: read_json(networks_dir / network / PROBE_FILE) for network in rates}
    scores = {
        (network, row["size"], row["precision"]): row
        for network, probe in probes.items()
        for row in probe["scores"]
    }
    candidates = [
        Candidate(
            **row | scores[row["network"], row["size"], row["precision"]],
            epoch_minutes=teacher["images"] * row["size"] ** 2 / rates[row["network"]] / 60,
        )
        for row in survey["candidates"]
    ]
    probe = next(iter(probes.values()))
    return candidates, {"metric": probe["metric"], "images": probe["images"], "teacher": teacher}
