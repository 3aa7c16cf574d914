"""`python -m benchmarks NAME` runs one benchmark, and stores its rows under results/."""

import sys
from importlib import import_module
from pathlib import Path

from paddleline.config.stored import write_json
from paddleline.measure.hardware import hardware
from paddleline.quiet import quiet_imports
from paddleline.threads import available_cpus, limit_threads


def main(name: str) -> None:
    limit_threads(available_cpus())
    with quiet_imports():
        benchmark = import_module(f"benchmarks.{name}")
    rows = []
    for row in benchmark.measure():
        print(row, flush=True)
        rows.append(row)
    result = {"hardware": hardware(), "rows": rows}
    write_json(Path(__file__).with_name("results") / f"{name}.json", result)


if __name__ == "__main__":
    main(*sys.argv[1:])
