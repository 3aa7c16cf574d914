"""A classifier and a detector give x86's answers on aarch64, which QEMU emulates."""

import os
import shutil
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import scenes
from answers import assert_same_answer
from bundles import bundle_of
from learners import int8_bundle, train_params, trained
from networks import model_for
from samples import run, write

import paddleline
from paddleline.data.tensors import unstack
from paddleline.deploy import mobile
from paddleline.deploy.part import Encoded
from paddleline.deploy.runtimes import NCNN_FILES, ORT_FILE
from paddleline.models.info import DECODER_FILE
from paddleline.models.runtime import Runtime
from paddleline.tasks.classification.model.params import FitParams
from paddleline.training.fit import fit
from paddleline.training.params import fit_params_of

HERE = Path(__file__).parent
LITE_LIBRARY = "PADDLELINE_LITE_ARM"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("aarch64"),
    pytest.mark.skipif(
        not all(map(shutil.which, ("qemu-aarch64", "micromamba", "uv"))),
        reason="it needs qemu-user, micromamba and uv",
    ),
]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """What follows QEMU's name in a command."""
    home = tmp_path_factory.mktemp("aarch64") / "env"
    options = "--quiet", "--yes", "--platform=linux-aarch64", "--channel=conda-forge"
    run("micromamba", "create", *options, "--prefix", home, "python=3.11", "sysroot_linux-aarch64")
    platform = "--python-platform=aarch64-manylinux_2_28", "--python-version=3.11", "--no-config"
    wheels = [f"{name}=={version(name)}" for name in ("numpy", "onnxruntime", "ncnn")]
    run(
        "uv",
        "pip",
        "install",
        *platform,
        "--target",
        home / "lib/python3.11/site-packages",
        *wheels,
    )
    root = next(home.glob("aarch64*/sysroot"))
    # QEMU would show the host's, on which ONNX Runtime crashes.
    core = "processor\t: {}\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: 0xd08\n\n"
    write(root / "proc/cpuinfo", "".join(map(core.format, range(os.cpu_count()))))
    libraries = "-L", root, "-E", f"LD_LIBRARY_PATH={home}/lib"
    return *libraries, home / "bin/python3.11", "-E"


@pytest.fixture(scope="module", params=["classifier", "detector"])
def case(request, colours, tmp_path_factory):
    """Its float bundle, its INT8 one, and a batch of inputs."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "classifier":
        data, recipe = colours, FitParams(epochs=4, batch_size=8)
        model = model_for(data, architecture="mobilenetv3_small_050")
        fit(model, data, recipe.model_copy(update={"epochs": 30, "lr": 0.02}))
    else:
        labelled = scenes.roboflow_voc(folder / "scenes", scenes.scenes(96))
        data = scenes.cached_boxes(labelled, folder / "cache", 96)
        params = train_params("detection", model_options={"width": 32})
        model, recipe = trained(data, params), fit_params_of(params, "detection")
    formats = ["ort", "ncnn", *["paddle_lite"] * (mobile.LITE_PYTHON in os.environ)]
    bundles = (
        bundle_of(model, data, folder, formats=formats),
        int8_bundle(model, data, recipe, folder, 10),
    )
    (inputs,) = data.val.sample_inputs(model.info.preprocessing, 4, 4)
    planes = [model.info.preprocessing.normalized(own)["planes"] for own in unstack(inputs)]
    return *bundles, inputs | {"planes": np.stack(planes)}


def answers_to(predictor, inputs, outputs):
    """`outputs` are the model's, or those of its network alone."""
    info = predictor.info
    names = info.outputs if len(outputs) == len(info.outputs) else info.raw_outputs
    named = dict(zip(names, outputs, strict=True))
    if names != info.outputs:
        named = Runtime(predictor.folder / DECODER_FILE, 1).run(named)
    samples = [Encoded({}, info.preprocessing.shape)] * len(inputs["images"])
    return predictor.answers(named, 5, samples)


def assert_answers_as_x86(bundle, inputs, outputs):
    predictor = paddleline.load(bundle, runtime="onnxruntime")
    expected = predictor.predict(inputs["images"])
    assert len(set(map(str, expected))) == len(expected)
    for ours, theirs in zip(answers_to(predictor, inputs, outputs), expected, strict=True):
        assert_same_answer(ours | {"file": None}, theirs, 1e-3)


@pytest.mark.parametrize("processor", ["cortex-a53", "neoverse-n1"])  # only one has dot products
def test_onnx_runtime_and_ncnn(python, case, processor, tmp_path):
    bundle, int8, inputs = case
    files = [bundle / "model.onnx", bundle / ORT_FILE, bundle / NCNN_FILES[0], int8 / "model.onnx"]
    np.savez(tmp_path / "in.npz", **inputs)
    arguments = tmp_path / "in.npz", tmp_path / "out.npz", *files
    run("qemu-aarch64", "-cpu", processor, *python, HERE / "run_formats.py", *arguments)
    results = np.load(tmp_path / "out.npz")
    *in_float, in_int8 = (
        [results[key] for key in results if key.startswith(f"{number}.")] for number in range(4)
    )
    for outputs in in_float:
        assert_answers_as_x86(bundle, inputs, outputs)

    # Integer kernels round in their own ways. On x86 too, the fused ones differ from the plain.
    plain = onnxruntime.SessionOptions()
    plain.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    sessions = (onnxruntime.InferenceSession(files[-1], own) for own in (None, plain))
    fused, unfused = (own.run(None, {"images": inputs["images"]}) for own in sessions)
    assert np.abs(in_int8[0] - unfused[0]).mean() <= np.abs(fused[0] - unfused[0]).mean() + 1e-3
    predictor = paddleline.load(int8)
    found = [answers_to(predictor, inputs, own) for own in (in_int8, fused)]
    ours, theirs = ([set(predictor.part.classes_in(own)) for own in each] for each in found)
    assert ours == theirs


@pytest.mark.skipif(
    not {LITE_LIBRARY, mobile.LITE_PYTHON} <= os.environ.keys(),
    reason=f"{LITE_LIBRARY} or {mobile.LITE_PYTHON} is not set",
)
def test_paddle_lite(case, tmp_path):
    bundle, _, inputs = case
    lite, program = Path(os.environ[LITE_LIBRARY]), tmp_path / "run_lite"
    linking = f"-L{lite}/lib", f"-Wl,-rpath,{lite}/lib", "-lpaddle_light_api_shared"
    run(
        "aarch64-linux-gnu-g++", HERE / "run_lite.cpp", f"-I{lite}/include", *linking, "-o", program
    )
    rows = []
    for planes in inputs["planes"]:
        planes.tofile(tmp_path / "in")
        arguments = bundle / mobile.LITE_FILE, *planes.shape[1:], tmp_path / "in", tmp_path / "out"
        run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", program, *arguments)
        rows.append(np.fromfile(tmp_path / "out", np.float32))
    info, outputs = paddleline.load(bundle).info, [np.stack(rows)]
    if info.has_decoder:
        anchors = len(rows[0]) // (4 + len(info.classes))
        outputs = [
            own.reshape(len(rows), anchors, -1) for own in np.split(*outputs, [4 * anchors], 1)
        ]
    assert_answers_as_x86(bundle, inputs, outputs)
