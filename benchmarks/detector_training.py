"""A detector's training speed against PyTorch

Images per second of full steps of the light detector, in batches of 8 with no layer frozen: the
median step of a few seconds, in three turns each. PyTorch runs the same layers eagerly on timm's
backbone, channels-last and with a fused optimizer, in its better precision. Its loss has fixed
targets, while ours includes assigning the objects, so the ratio errs in its favour.
"""

from collections.abc import Iterator
from statistics import mean

from benchmarks.bench import Row, json_of, peer
from paddleline.kernels.accelerate import choose_kernels
from paddleline.tasks.detection.data.params import Preprocessing
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.tasks.detection.search.part import training_speed

FORMATS = {"Paddleline": "{:.1f}", "Eager": "{:.1f}", "Against eager": "{:.2f}x"}
LOSES = {"Against eager": lambda ratio: ratio < 1}
CASES = [("mobilenetv3_large_100", 320), ("mobilenetv4_conv_small", 416)]
BATCH = 8
ROUNDS = 3
SECONDS = 3


def measure() -> Iterator[Row]:
    # Where the processor lacks bf16, PyTorch emulates it, and takes minutes for a step.
    precisions = {"fp32", choose_kernels("auto")}
    for backbone, size in CASES:
        params = TrainParams(model=backbone, batch_size=BATCH)
        ours, theirs = [], []
        for _ in range(ROUNDS):
            ours.append(training_speed(params, Preprocessing(size=size), SECONDS))
            runs = (peer("torch_detector.py", backbone, size, BATCH, own) for own in precisions)
            theirs.append(max(json_of(*run)["images_per_second"] for run in runs))
        yield {
            "Model": f"{backbone}, {size} px",
            "Paddleline": mean(ours),
            "Eager": mean(theirs),
            "Against eager": mean(ours) / mean(theirs),
        }
