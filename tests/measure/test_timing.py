import os
import subprocess

import pytest

from paddleline.measure.affinity import sharing_cores


@pytest.mark.skipif(len(getattr(os, "sched_getaffinity", lambda _: ())(0)) < 2, reason="one core")
def test_processes_share_one_core_while_they_take_turns_and_get_all_back():
    allowed = os.sched_getaffinity(0)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        with sharing_cores([other.pid], 1):
            assert os.sched_getaffinity(other.pid) == os.sched_getaffinity(0) == {max(allowed)}
        assert os.sched_getaffinity(other.pid) == os.sched_getaffinity(0) == allowed
