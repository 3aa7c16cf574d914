"""Sum up the files in linked folders, so that a change among them reruns what reads them."""

from pathlib import Path

from paddleline.workspace.links import state_of


def run(out: Path, **inputs: Path) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(state_of(inputs.values()))
