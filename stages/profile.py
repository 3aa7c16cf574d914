"""Time narrowed copies of the base model, for pruning to a latency. By default, none."""

from pathlib import Path

from paddleline.compress.prune.params import ProfileParams
from paddleline.compress.prune.profile import Profile
from paddleline.quiet import quiet_imports
from paddleline.threads import available_cpus


def run(params: ProfileParams, model_dir: Path, out: Path) -> None:
    if not params.models:  # which spares the import of Paddle
        Profile().write(out)
        return
    with quiet_imports():
        from paddleline.compress.prune.profiling import measure_profile
        from paddleline.models.storage import load_model
        from paddleline.training.devices import use_device

    use_device("cpu")  # Paddle would take a GPU, which another stage may have
    threads = min(params.threads, available_cpus())
    measure_profile(load_model(model_dir), params.models, threads).write(out)
