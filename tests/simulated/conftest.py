"""A plug-in gives Paddle further devices. It is read at import, so only child processes have it."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from samples import run


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Gives the environment variables for a machine with that many devices."""
    folder = tmp_path_factory.mktemp("plug-in")
    headers = Path(find_spec("paddle").origin).with_name("include")
    source = Path(__file__).with_name("device.cpp")
    run(
        "g++",
        "-std=c++17",
        "-O2",
        "-shared",
        "-fPIC",
        "-I",
        headers,
        source,
        "-o",
        folder / "sim.so",
    )

    def variables(devices):
        return {
            "CUSTOM_DEVICE_ROOT": str(folder),
            "TMPDIR": str(tmp_path_factory.mktemp("messages")),
            "SIM_VISIBLE_DEVICES": ",".join(map(str, range(devices))),
            "FLAGS_use_stride_kernel": "0",  # views need kernels that do not fall back to the CPU
            "MALLOC_MMAP_MAX_": "0",  # these two spare each copy its page faults
            "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1),
        }

    return variables
