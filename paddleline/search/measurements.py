"""Joins what the probes, the survey and the teacher found."""

from pathlib import Path
from typing import Any

from paddleline.config.stored import read_json
from paddleline.measure.params import LatencyOf
from paddleline.search.candidates.files import PROBE_FILE, TEACHER_FILE
from paddleline.search.choice import Candidate


def read_measurements(
    networks_dir: Path, survey_file: Path, hints: Path, latency_of: LatencyOf
) -> tuple[list[Candidate], dict[str, Any]]:
    """The candidates, and what holds for all of them."""
    teacher = read_json(hints / TEACHER_FILE)
    candidates = []
    survey = read_json(survey_file)
    around = survey["around_network_ms"].get(latency_of, {})
    for costs in survey["candidates"]:
        costs["around_ms"] = around.get(str(costs["size"]), 0)
        costs["latency_ms"] += costs["around_ms"]
        probe = read_json(networks_dir / costs["network"] / PROBE_FILE)
        by_form = {(row["size"], row["precision"]): row for row in probe["scores"]}
        scores = by_form[costs["size"], costs["precision"]]
        minutes = teacher["samples"] / costs.pop("samples_per_second") / 60
        quality = {"metric": scores["metric"], "score": scores["score"]}
        candidates.append(Candidate(**costs, **quality, epoch_minutes=minutes))
    return candidates, {"metric": probe["metric"], "samples": scores["samples"], "teacher": teacher}
