"""Runs on aarch64: `run_formats.py INPUTS OUTPUTS FILE...` keeps each file's outputs, in order."""

import platform
import sys

import numpy as np


def with_onnxruntime(file, inputs):
    import onnxruntime

    return onnxruntime.InferenceSession(file).run(None, {"images": inputs["images"]})


def with_ncnn(file, inputs):
    import ncnn

    net = ncnn.Net()
    for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
        setattr(net.opt, f"use_{option}", False)
    assert net.load_param(file) == net.load_model(file.replace(".param", ".bin")) == 0
    rows = []
    for planes in inputs["planes"]:
        extractor = net.create_extractor()
        extractor.input("in0", ncnn.Mat(planes).clone())
        rows.append([np.array(extractor.extract(name)[1]) for name in sorted(net.output_names())])
    return list(map(np.stack, zip(*rows, strict=True)))


assert platform.machine() == "aarch64"
given, outputs = dict(np.load(sys.argv[1])), {}
for number, path in enumerate(sys.argv[3:]):
    results = (with_ncnn if path.endswith(".param") else with_onnxruntime)(path, given)
    outputs |= {f"{number}.{place}": values for place, values in enumerate(results)}
np.savez(sys.argv[2], **outputs)
