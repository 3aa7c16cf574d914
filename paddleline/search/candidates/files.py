"""What the probes and the teacher leave for the choice."""

from pathlib import Path

from paddleline.config.stored import read_json

PROBE_FILE = "probe.json"
TEACHER_FILE = "teacher.json"


def probed_forms(network_dir: Path) -> list[tuple[int, str]]:
    """Each size and precision in which the network is a candidate."""
    return [
        (row["size"], row["precision"]) for row in read_json(network_dir / PROBE_FILE)["scores"]
    ]
