import os
import subprocess
from contextlib import ExitStack
from time import perf_counter, thread_time

import numpy as np
import pytest

from paddleline.measure import latency
from paddleline.measure.fastest import faster_runtimes
from paddleline.measure.latency import sharing_cores
from paddleline.models.cpu_runtimes import CPU_RUNTIMES


@pytest.mark.skipif(len(getattr(os, "sched_getaffinity", lambda _: ())(0)) < 2, reason="one core")
def test_processes_share_one_core_while_they_take_turns_and_get_all_back():
    allowed = os.sched_getaffinity(0)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        with sharing_cores([other.pid], 1):
            assert os.sched_getaffinity(other.pid) == os.sched_getaffinity(0) == {max(allowed)}
        assert os.sched_getaffinity(other.pid) == os.sched_getaffinity(0) == allowed


class FakeClock:
    def __init__(self):
        self.now = 0

    def __call__(self):
        return self.now

    def model(self, milliseconds):
        """The turn of a model whose runs take `milliseconds(round number)` on this clock."""

        def run(number):
            self.now += milliseconds(number) / 1000

        return lambda number: latency.take_turn(lambda: run(number))


@pytest.fixture
def clock(monkeypatch):
    fake = FakeClock()
    monkeypatch.setattr(latency, "perf_counter", fake)
    monkeypatch.setattr(latency, "_seconds_waited", lambda: 0)
    return fake


def test_a_model_that_takes_a_quarter_of_the_time_is_four_times_as_fast_despite_drift(clock):
    slow = clock.model(lambda number: 8 * (1 + number))
    fast = clock.model(lambda number: 2 * (1 + number))
    figures = latency.latency_figures(*latency.time_in_turns([slow, fast], 0))
    for key in ("speedup_low", "speedup", "speedup_high"):
        assert figures[key] == pytest.approx(4)
    assert figures["latency_ms"] == pytest.approx(13)  # the median of 4, 6, ..., 22
    assert 4 < figures["latency_low_ms"] < 13 < figures["latency_high_ms"] < 22


def test_bursts_of_other_work_do_not_change_how_models_compare(clock):
    often_disturbed = clock.model(lambda number: 2 * (1.5 if number < 7 else 1))
    seldom_disturbed = clock.model(lambda number: 2.5 * (1.5 if number < 5 else 1))
    mostly_disturbed = clock.model(lambda number: 4 * (1.5 if number < 9 else 1))
    times = latency.time_in_turns([often_disturbed, seldom_disturbed, mostly_disturbed], 0)
    assert np.median(times[0]) > np.median(times[1])
    assert latency.steady_latencies(times) == pytest.approx([3, 3.75, 6])


def test_the_first_round_and_the_first_run_of_each_turn_are_not_counted(clock):
    warm_up = [500] * latency.RUNS_PER_TURN
    turn = [50] + [1] * (latency.RUNS_PER_TURN - 1)
    runs = iter(warm_up + turn * latency.MIN_ROUNDS)
    times = latency.time_in_turns([clock.model(lambda _: next(runs))], 0)
    assert times == pytest.approx(np.ones((1, latency.MIN_ROUNDS, latency.RUNS_PER_TURN - 1)))


def test_rounds_go_on_until_the_time_is_up(clock):
    latency.time_in_turns([clock.model(lambda _: 1)], 2)
    assert clock.now == pytest.approx(2, abs=0.01)


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="the kernel keeps no count")
def test_time_that_other_processes_take_from_the_core_is_not_counted():
    def work():
        end = thread_time() + 0.1
        while thread_time() < end:
            pass

    with ExitStack() as stack:
        rivals = [subprocess.Popen(["yes"], stdout=subprocess.DEVNULL) for _ in range(3)]
        for rival in rivals:
            stack.enter_context(rival)
            stack.callback(rival.kill)
        with sharing_cores([rival.pid for rival in rivals], 1):
            started = perf_counter()
            measured = latency.milliseconds(work)
            on_the_wall = 1000 * (perf_counter() - started)
    assert 90 < measured < 0.6 * on_the_wall


@pytest.mark.parametrize(
    ("in_f32", "in_bf16", "expected"),
    [
        (7, 4, ["openvino-bf16", "openvino"]),
        (9.5, 6, ["openvino-bf16"]),
        (12, None, []),
    ],
)
def test_another_runtime_must_load_and_be_clearly_faster(clock, in_f32, in_bf16, expected):
    class Timed:
        def turn(self, runtime, threads):
            own = {"onnxruntime": 10, "openvino": in_f32, "openvino-bf16": in_bf16}[runtime]
            if not own:
                raise RuntimeError("an operation is not supported")
            return clock.model(lambda _: own)

    assert faster_runtimes([Timed(), Timed()], CPU_RUNTIMES, 1) == expected
