"""Say of each variant whether it is needed. DVC runs every stage, so the others' then do nothing.

With a file for each, a change to the list reruns only the variants that it concerns.
"""

from pathlib import Path

from paddleline.config.branches import NEEDED, BranchParams


def run(params: BranchParams, finalists: list[str], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for variant in params.made(finalists):
        (out / variant).write_text(NEEDED if params.needs(variant) else "not needed\n")
