"""The runtimes among which a model's own is chosen. Each runs its ONNX file on a CPU."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from threading import local
from typing import Literal, get_args

from paddleline.data.tensors import Tensors, TensorSpec
from paddleline.errors import UserError
from paddleline.models.info import BaseModelInfo
from paddleline.models.runtime import RUNTIME, InParts, Runner, Runtime

CpuRuntime = Literal["onnxruntime", "openvino", "openvino-bf16"]
CPU_RUNTIMES: tuple[CpuRuntime, ...] = get_args(CpuRuntime)
IN_BF16 = "openvino-bf16"


def can_run(name: str) -> bool:
    if name == RUNTIME:
        return True
    return bool(find_spec("openvino")) and (name != IN_BF16 or _has_bf16())


def allowed_runtimes(setting: str) -> list[CpuRuntime]:
    """Those that `export.runtime` leaves to choose from."""
    allowed = [name for name in CPU_RUNTIMES if setting in ("auto", name) and can_run(name)]
    if not allowed:
        raise UserError(f"This machine cannot run {setting}, so it cannot score a model in it.")
    return allowed


@cache
def _has_bf16() -> bool:
    import openvino

    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def open_model(
    name: str, files: Sequence[Path], info: BaseModelInfo, threads: int, callers: int = 1
) -> Runner:
    """`files` are its `onnx_files`."""
    outputs = info.network_outputs if info.further_networks() else info.outputs
    signatures = [(info.preprocessing.inputs(), outputs), *info.further_networks().values()]
    pairs = zip(files, signatures, strict=True)
    return joined(info, [open_graph(name, file, *own, threads, callers) for file, own in pairs])


def joined(info: BaseModelInfo, networks: Sequence[Runner]) -> Runner:
    return _Networks(info, networks) if info.further_networks() else networks[0]


class _Networks(Runner):
    def __init__(self, info: BaseModelInfo, networks: Sequence[Runner]) -> None:
        first, *others = (network.run for network in networks)
        further = dict(zip(info.further_networks(), others, strict=True))
        self.input_names = networks[0].input_names
        self._run = partial(info.run_networks, first=first, further=further)

    def run(self, inputs: Tensors) -> Tensors:
        return self._run(inputs)


def open_graph(
    name: str,
    file: Path,
    inputs: Mapping[str, TensorSpec],
    outputs: Sequence[str] = (),
    threads: int = 1,
    callers: int = 1,
) -> Runner:
    """Any thread may run it. `callers` of them can at once, on `threads` threads each."""
    if name == RUNTIME:
        return Runtime(file, threads)
    precision = "bf16" if name == IN_BF16 else "f32"
    runner = _OpenVino(file, precision, inputs, outputs, threads, callers)
    return InParts(runner, 1) if runner.is_static else runner


class _OpenVino(Runner):
    """Where samples have one shape, it is compiled for one sample, which runs a tenth faster."""

    def __init__(
        self,
        file: Path,
        precision: str,
        inputs: Mapping[str, TensorSpec],
        outputs: Sequence[str],
        threads: int,
        callers: int,
    ) -> None:
        import openvino

        core = openvino.Core()
        model = core.read_model(file)
        self.is_static = all(spec.is_stacked and not spec.is_ragged for spec in inputs.values())
        if self.is_static:
            model.reshape({name: [1, *spec.shape] for name, spec in inputs.items()})
        settings = {
            "INFERENCE_PRECISION_HINT": precision,
            "INFERENCE_NUM_THREADS": threads * callers,
            "NUM_STREAMS": str(callers),
            "ENABLE_CPU_PINNING": False,  # several workers would all pin to the first core
        }
        self.input_names = list(inputs)
        self._output_names = outputs or [output.any_name for output in model.outputs]
        self._compiled = core.compile_model(model, "CPU", settings)
        self._of_thread = local()

    def run(self, inputs: Tensors) -> Tensors:
        if not hasattr(self._of_thread, "request"):
            self._of_thread.request = self._compiled.create_infer_request()
        results = self._of_thread.request.infer(inputs, share_inputs=True)
        return dict(zip(self._output_names, results.to_tuple(), strict=True))
