"""Training speed by family and processor

As above, against eager PyTorch, in one turn each. In the AVX2 columns both sides run fp32 and are
held to that instruction set, in oneDNN, ATen and MKL. In the others we run bf16, and PyTorch its
better of bf16 and fp32. No kernel was tuned at these shapes.
"""

from collections.abc import Iterator
from statistics import geometric_mean

from benchmarks.bench import Row, json_of, peer
from benchmarks.training_speed import our_speed
from paddleline.kernels.onednn import has_bf16

RATIOS = ("Against eager, AVX2", "Against eager, bf16")
FORMATS = {
    "Ours, AVX2": "{:,.1f}",
    RATIOS[0]: "{:.2f}x",
    "Ours, bf16": "{:,.1f}",
    RATIOS[1]: "{:.2f}x",
}
LOSES = dict.fromkeys(RATIOS, lambda ratio: ratio < 1)
CASES = [
    ("ResNet34", 96, 24),
    ("MobileNetV1", 128, 32),
    ("mobilenetv2_100", 112, 32),
    ("mobilenetv3_large_100", 144, 24),
    ("mobilenetv4_conv_small", 192, 24),
    ("lcnet_100", 176, 24),
    ("efficientnet_b0", 112, 24),
    ("convnext_atto", 128, 24),
]
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def compare(model: str, size: int, batch: int) -> Row:
    def ours(kernels: str, **variables: str) -> float:
        return our_speed(model, size, batch, kernels, **variables)["images_per_second"]

    def theirs(precision: str, **variables: str) -> float:
        command = peer("torch_speed.py", model, size, batch, precision)
        return json_of(*command, **variables)["images_per_second"]

    row = {"Model": f"{model}, {size} px, batch {batch}", "Ours, AVX2": ours("fp32", **AVX2)}
    row[RATIOS[0]] = row["Ours, AVX2"] / theirs("fp32", **AVX2)
    if has_bf16():
        row["Ours, bf16"] = ours("auto")
        row[RATIOS[1]] = row["Ours, bf16"] / max(theirs("fp32"), theirs("bf16"))
    return row


def measure() -> Iterator[Row]:
    rows = []
    for case in CASES:
        rows.append(compare(*case))
        yield rows[-1]
    means = {key: geometric_mean(row[key] for row in rows) for key in RATIOS if key in rows[0]}
    yield {"Model": "geometric mean"} | means
