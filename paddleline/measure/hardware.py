"""The machine that a timing belongs to."""

import platform
from typing import Any

from cpuinfo import get_cpu_info

from paddleline.threads import available_cpus

_FEATURES = ("avx2", "avx512f", "avx512_vnni", "avx512_bf16", "avx_vnni", "amx_int8", "asimddp")


def hardware() -> dict[str, Any]:
    cpu = get_cpu_info()
    return {
        "processor": cpu.get("brand_raw", platform.machine()),
        "features": [flag for flag in _FEATURES if flag in cpu.get("flags", ())],
        "cpus": available_cpus(),
    }
