"""Pairs of images, against DnCNN and Pix2Pix

Ours is the recommended bundle of one run of `init` and `snakemake --cores 8` with no settings, held
to one core. `noise` is caltech30 with Gaussian noise of 25, and `twice` is caltech30 at half its
size; each has 101 test photos. facades goes from labels to photos, and has 106. A peer trains in
PyTorch on our train split, in float32 and on one thread, for as many minutes of the processor as
our whole run took. It has its paper's network and loss, Adam, and a cosine schedule, and runs in
ONNX Runtime with Pillow. Times run from a PNG's bytes to a PNG's, in turns on one thread.
"""

import io
from base64 import b64decode
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import paddleline
from benchmarks.bench import RUNS, Row, peer, seconds_of
from benchmarks.picture_sets import picture_set
from benchmarks.whole_runs import default_run, recommended
from paddleline.config.stored import read_json
from paddleline.generative.features import features
from paddleline.generative.kid import kid_terms
from paddleline.generative.pictures import as_pixels, as_planes, decode_png, halves
from paddleline.measure.latency import speedup, take_turn, time_in_turns
from paddleline.models.runtime import cpu_session
from paddleline.tasks.image_to_image.metric import unchanged
from paddleline.tasks.image_to_image.similarity import psnr, ssim
from paddleline.vision.images.decode import Pixels, decode

FORMATS = {"PSNR": "{:.2f}", "SSIM": "{:.3f}", "KID": "{:.0f}"}
FORMATS |= {"Processor minutes": "{:.0f}", "ms": "{:.1f}", "Speed": "{:.1f}x"}
PEERS = {"noise": "DnCNN", "twice": None, "facades": "Pix2Pix"}

Answering = Callable[[bytes], bytes]


def test_pairs(data: str) -> list[tuple[Pixels, Pixels]]:
    def opened(pattern: str) -> list[Pixels]:
        return [decode(file.read_bytes()) for file in sorted(picture_set(data).glob(pattern))]

    if data == "facades":
        return [halves(whole, "right") for whole in opened("test/*")]
    return list(zip(opened("test/input/*"), opened("test/target/*"), strict=True))


def png(pixels: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def ours(bundle: Path) -> Answering:
    predictor = paddleline.load(bundle, threads=1)
    return lambda file: b64decode(predictor.predict(file)[0]["image"])


def trained_peer(data: str) -> Answering:
    run, family = default_run(data, picture_set(data)), str(PEERS[data]).lower()
    onnx_file = RUNS / f"{data}-{family}.onnx"
    if not onnx_file.exists():
        given = run / "prepare/manifest.jsonl", *read_json(run / "time.json").values(), onnx_file
        seconds_of(*peer("torch_pairs.py", family, picture_set(data), *given), OMP_NUM_THREADS="1")
    session = cpu_session(onnx_file, 1)

    def answer(file: bytes) -> bytes:
        planes = as_planes(np.asarray(Image.open(io.BytesIO(file)).convert("RGB")))
        return png(as_pixels(session.run(None, {"x": planes[None]})[0][0]))

    return answer


def scores(made: list[Pixels], targets: list[Pixels], has_kid: bool) -> Row:
    made = list(map(unchanged, made, targets))  # which gives grey answers three channels
    row = {"PSNR": np.mean(list(map(psnr, made, targets)))}
    row["SSIM"] = np.mean(list(map(ssim, made, targets)))
    if has_kid:
        row["KID"] = kid_terms(features(made, 128), features(targets, 128)).mean()
    return row


def measure() -> Iterator[Row]:
    for data, title in PEERS.items():
        run = default_run(data, picture_set(data))
        inputs, targets = map(list, zip(*test_pairs(data), strict=True))
        files = list(map(png, inputs))
        bundle = recommended(run)
        models = {f"ours, {bundle.name}": ours(bundle)}
        models |= {title: trained_peer(data)} if title else {}

        def turn(answer: Answering, number: int, files: list[bytes] = files) -> list[float]:
            return take_turn(partial(answer, files[number % len(files)]))

        times = time_in_turns([partial(turn, own) for own in models.values()], 30)
        scored = partial(scores, targets=targets, has_kid=data == "facades")
        yield {"Data": data, "Model": "the input" if title else "bicubic", **scored(inputs)}
        for (name, answer), own in zip(models.items(), times, strict=True):
            row = {"Data": data, "Model": name, **scored([decode_png(answer(f)) for f in files])}
            row |= read_json(run / "time.json") | {"ms": np.median(own)}
            yield row | ({"Speed": speedup(times[-1], own)} if title else {})
