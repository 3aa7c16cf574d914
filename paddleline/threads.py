"""How many threads this process may use."""

import os


def available_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):  # Linux, where taskset and Slurm narrow the set
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def limit_threads(count: int) -> None:
    """Size the numeric libraries' pools. They read this once, so call it before importing them."""
    from threadpoolctl import ThreadpoolController  # a deployment lacks it, and uses this module

    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[variable] = str(count)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy only ever gets small matrices here
    # NumPy is the exception: whatever reads params has imported it already.
    ThreadpoolController().select(internal_api="openblas").limit(limits=1)
    # KMP_BLOCKTIME stays at its default. Threads that sleep between layers are slow to wake on a
    # busy virtual machine, where that cost two thirds of the training speed.


def thread_limit() -> int:
    return int(os.environ.get("OMP_NUM_THREADS") or available_cpus())
