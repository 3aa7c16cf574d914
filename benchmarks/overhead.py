"""With nothing to do

Each engine on the finished default pipeline, and on a finished pipeline of one stage that copies a
file, which Snakemake runs from a plain Snakefile. Medians of five, in turns.
"""

from collections.abc import Iterator
from statistics import median

from benchmarks.bench import ENGINES, Row, Workspace, emptied, seconds_of, workspace

FORMATS = {"Paddleline, s": "{:.2f}", "One stage, s": "{:.2f}", "Added, s": "{:+.2f}"}
ROUNDS = 5
ONE_STAGE = {
    "a": "text",
    "dvc.yaml": "stages: {copy: {cmd: cp a b, deps: [a], outs: [b]}}",
    "Snakefile": 'rule copy:\n    input: "a"\n    output: "c"\n    shell: "cp a c"',
}


def measure() -> Iterator[Row]:
    ours = workspace("default", None, "default", {}, reuse=True)
    least = Workspace(emptied("least"))
    for name, text in ONE_STAGE.items():
        (least.folder / name).write_text(text + "\n")
    for command in ("git init", "dvc init", "dvc config core.analytics false"):
        seconds_of(*command.split(), cwd=least.folder, DVC_NO_ANALYTICS="1")
    for engine in ENGINES:
        rounds = [[work.run(engine=engine) for work in (ours, least)] for _ in range(ROUNDS + 1)]
        full, one = map(median, zip(*rounds[1:], strict=True))
        yield {"Engine": engine, "Paddleline, s": full, "One stage, s": one, "Added, s": full - one}
