"""Scaling on GPUs: a prediction

No GPU was used. The first five figures of each row are measured on a CPU, with the task's
`finetune` recipe on real data. The others are calculated, and the last three are the speed of each
GPU against that of one alone.

- **Host** is a step's time outside Paddle's operators, by its profiler, plus 10 µs to launch each.
- **Loader** is one core's time for a sample, in a second epoch. The detection loader keeps decoded
  images in up to 4% of the memory, which holds these data sets.
- **Reduced** is what a step adds up over the processes: gradients, and the losses' **sums**.
- The device's time follows from the model's multiply-accumulates, at timm's published training
  rates on an RTX 3090 in mixed precision: 2,167 images a second for MobileNetV3-large, and 1,053
  for ViT-S.

A step takes the longest of host, device and loader, at the **batch** for each GPU that
`train.adapt` would choose, given enough data. A node has 8 GPUs and 32 cores. Gradients go round a
ring, with 10 µs for each hop, at 100 GB/s over NVLink, or 10 GB/s over PCIe and between nodes. They
overlap with the backward pass, except for one bucket. Stragglers and validation are left out, so
real runs will do worse.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import paddle
from paddle import Tensor, profiler

from benchmarks.bench import Row, dataset, workspace
from paddleline.data.cache import Batch, open_cache
from paddleline.data.loader import Loader
from paddleline.kernels.accelerate import choose_kernels
from paddleline.models.cost import macs_by_weight
from paddleline.training.adaptation import MOST_GROWTH
from paddleline.training.batch_parts import BatchPart
from paddleline.training.devices import LEAST_BATCH
from paddleline.training.layers import frozen
from paddleline.training.params import fit_params_of
from paddleline.training.part import model_part
from paddleline.training.step import BUCKETS, TrainingStep
from paddleline.workspace.params import load_params

FORMATS = {
    "Host, ms": "{:.0f}",
    "Operators": "{:,}",
    "Loader, ms": "{:.2f}",
    "Reduced, MB": "{:.1f}",
    "Sums": "{}",
    "Batch": "{}",
    "Host's share": "{:.0%}",
    "8, NVLink": "{:.0%}",
    "8, PCIe": "{:.0%}",
    "32": "{:.0%}",
}
LOSES = dict.fromkeys(("8, NVLink", "8, PCIe"), lambda share: share < 0.9)
DATA = {
    "classification": "flowers",
    "detection": "aquarium",
    "instances": "pennfudan",
    "segmentation": "camvid",
    "video": "hockey",
    "text": "banking77",
    "tagging": "wnut17",
}
LAUNCH_SECONDS = 10e-6
HOP_SECONDS = 10e-6
CONVOLUTION_MACS_PER_SECOND = 2167 * 0.22e9
TRANSFORMER_MACS_PER_SECOND = 1053 * 4.6e9
CORES, GPUS = 32, 8  # of a node
BACKWARD_SHARE = 0.5  # of a step
ROUNDS = 3
LOADED_BATCHES = 40


@dataclass(frozen=True)
class Costs:
    batch: int
    largest_batch: int
    host: float  # seconds for a step
    operators: int
    device: float  # seconds for a sample
    loader: float  # likewise
    gradient_bytes: int
    last_bucket_bytes: int
    sums: list[int]  # the bytes of each

    def step(self, gpus: int = 1, bytes_per_second: float = math.inf) -> float:
        loader_cores = CORES / min(gpus, GPUS) - 1
        alone = max(self.host, self.batch * self.device, self.batch * self.loader / loader_cores)

        def all_reduce(size: float) -> float:
            return 2 * (gpus - 1) * (HOP_SECONDS + size / gpus / bytes_per_second)

        early = all_reduce(self.gradient_bytes - self.last_bucket_bytes)
        exposed = max(0, early - BACKWARD_SHARE * alone) + all_reduce(self.last_bucket_bytes)
        return alone + exposed + sum(map(all_reduce, self.sums))

    def as_probed(self) -> "Costs":
        doubled = replace(self, batch=2 * self.batch)
        is_sooner = doubled.step() < math.sqrt(2) * self.step()
        return doubled.as_probed() if is_sooner and doubled.batch <= self.largest_batch else self


def costs_of(task: str) -> Costs:
    work = workspace("predicted", dataset(DATA[task]), "finetune", {"prepare.task": task})
    work.run("preprocess")
    data = open_cache(work.folder / "results/preprocess/cache")
    train = load_params(work.folder / "params.yaml")["train"]
    usual = fit_params_of(train, task).batch_size
    size = min(LEAST_BATCH, usual)
    train = train.model_copy(update={"batch_size": size, "kernels": "stock", "solve_head": 0})
    part, params = model_part(task), fit_params_of(train, task)
    model, _ = part.start(train, data)

    loader = Loader(data.train, model.info.preprocessing, params, workers=1)
    for _ in range(2):
        started = perf_counter()
        loaded = sum(size for _ in islice(loader.epoch(1), LOADED_BATCHES))
        loading = (perf_counter() - started) / loaded
    batches = list(islice(loader.epoch(1), ROUNDS))

    sums = []

    def note(values: Tensor) -> Tensor:
        sums.append(values.size * values.element_size())
        return values

    with frozen(model, params.freeze) as start_training:
        objective = part.objective(model, params, data, None)
        step = part.step_class(model, objective, params)
        start_training()
        with paddle.no_grad(), BatchPart(add_others=note).as_current():
            objective.losses(batches[0])
        step.learn(*batches[0], 0, 0, size)
        outside, operators = min(_profiled(step, batch, size) for batch in batches)
        sizes = [4 * tensor.size for tensor in model.parameters() if not tensor.stop_gradient]

    is_text = task in ("text", "tagging")
    rate = TRANSFORMER_MACS_PER_SECOND if is_text else CONVOLUTION_MACS_PER_SECOND
    # A tensor is never split between buckets, and the first layer's gradient comes last.
    last = max(sizes[0], sum(sizes) // BUCKETS)
    device = sum(macs_by_weight(model).values()) / rate
    host = outside + operators * LAUNCH_SECONDS
    return Costs(
        size, MOST_GROWTH * usual // GPUS, host, operators, device, loading, sum(sizes), last, sums
    )


def _profiled(step: TrainingStep, batch: Batch, size: int) -> tuple[float, int]:
    """The seconds of one step outside operators, and their number."""
    with TemporaryDirectory() as scratch:
        with profiler.Profiler(targets=[profiler.ProfilerTarget.CPU], on_trace_ready=id) as trace:
            started = perf_counter()
            step.learn(*batch, 0, 1, size)
            seconds = perf_counter() - started
        trace.export(f"{scratch}/trace.json")
        events = json.loads(Path(scratch, "trace.json").read_text())["traceEvents"]
    operators = [event for event in events if event.get("cat") == "Operator"]
    within = reached = 0.0
    for event in sorted(operators, key=lambda own: own["ts"]):  # one may hold others
        within += max(0, event["ts"] + event["dur"] - max(event["ts"], reached))
        reached = max(reached, event["ts"] + event["dur"])
    return seconds - within / 1e6, len(operators)


def measure() -> Iterator[Row]:
    choose_kernels("auto")  # which makes malloc keep what is freed, as a device's allocator does
    for task in DATA:
        costs = costs_of(task).as_probed()
        one = costs.step()
        yield {
            "Task": f"{task}, on {DATA[task]}",
            "Host, ms": 1000 * costs.host,
            "Operators": costs.operators,
            "Loader, ms": 1000 * costs.loader,
            "Reduced, MB": (costs.gradient_bytes + sum(costs.sums)) / 1e6,
            "Sums": len(costs.sums),
            "Batch": costs.batch,
            "Host's share": costs.host / one,
            "8, NVLink": one / costs.step(8, 100e9),
            "8, PCIe": one / costs.step(8, 10e9),
            "32": one / costs.step(32, 10e9),
        }
