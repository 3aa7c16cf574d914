"""Makes a kit of a workspace's candidates, after running the stages that export them."""

import subprocess
import sys
from pathlib import Path

from paddleline.data.cache import open_cache, timed_files
from paddleline.errors import UserError
from paddleline.measure.kit import KIT_FILE
from paddleline.quiet import quiet_imports
from paddleline.workspace.editing import checked_params
from paddleline.workspace.integrity import RESULTS


def make_kit(workspace: Path, out: Path) -> int:
    """Return the number of candidates."""
    params = checked_params(workspace)
    search = params["search"]
    if not search.variants:
        raise UserError("This workspace has no search. Make it with `init --recipe search`.")
    is_free = not out.exists() or (out.is_dir() and not any(out.iterdir()))
    if not is_free and not (out / KIT_FILE).is_file():
        raise UserError(f"{out} already exists, and is no kit. Name another --out.")
    command = [sys.executable, "-m", "dvc", "repro", "--quiet", "probe"]
    if subprocess.run(command, cwd=workspace).returncode:
        raise UserError("There is no kit, as a stage failed.")

    results = workspace / RESULTS
    data = open_cache(results / "preprocess/cache").info
    samples = timed_files(results / "preprocess/originals", data.task)
    settings = search.networks, params["benchmark"].threads, params["export"].runtime
    with quiet_imports():
        from paddleline.search.candidates.kit import write_kit

    return len(write_kit(results / "search/networks", *settings, data, samples, out))
