"""The accuracy guard: ever costlier ways to INT8, until one keeps the accuracy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from paddle.nn import Conv2DTranspose

from paddleline.compress.quantize import pact
from paddleline.compress.quantize.fragility import harm_by_activation
from paddleline.compress.quantize.int8 import CALIBRATIONS, WEIGHTED_OPS, Quantizer, grids_of
from paddleline.compress.quantize.onnx_rewrites import nodes_around
from paddleline.compress.quantize.params import QuantizeParams
from paddleline.console import console, headline, warn
from paddleline.data.cache import Cache
from paddleline.data.tensors import Tensors, concatenate, first_of
from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.cost import macs_by_weight
from paddleline.models.cpu_runtimes import joined
from paddleline.models.export import export_model
from paddleline.models.imported import ImportedModel
from paddleline.models.metric import metric_of, score_split, within_drop
from paddleline.models.model import Model, layer_of
from paddleline.models.onnx_graph import ending_at
from paddleline.models.runtime import Runtime
from paddleline.threads import thread_limit
from paddleline.training.fit import fit
from paddleline.training.loop import validate
from paddleline.training.params import BaseFitParams

BATCH_SIZE = 8
MOST_IN_FLOAT = 0.5  # share of the layers; with more, INT8 is hardly worth having
NOISY = 0.02
NOISE_BATCHES = 4


@dataclass(frozen=True)
class Attempt:
    int8: onnx.ModelProto
    further: list[onnx.ModelProto]  # the model's other networks
    method: str
    drop: float  # of the task's metric, on val
    in_float: list[str]  # nodes
    remarks: dict[str, float]


def quantize_within_drop(
    model: Model | ImportedModel,
    data: Cache,
    calibration: list[Tensors],
    params: QuantizeParams,
    recipe: BaseFitParams,
    checkpoints: Path | None = None,
) -> tuple[list[bytes], dict[str, Any]]:
    """Return the `onnx_files` of the first attempt within `max_drop` on val, and an account.

    If none is, they are the best attempt's.
    """
    with TemporaryDirectory() as scratch:
        guard = _Guard(model, data, calibration, params, Path(scratch))
        for attempt in guard.attempts(recipe, checkpoints or Path(scratch)):
            if within_drop(attempt.drop, params.max_drop):
                attempt = guard.steadiest(attempt)
                break
        else:
            attempt = guard.best()
            unit = guard.unit
            loss = unit.difference(f"{unit.shown(attempt.drop):.2f}")
            limit = f"the {unit.shown(params.max_drop):g} of quantize.max_drop"
            warn(f"INT8 loses {loss} on val, more than {limit}.")
        headline(guard.describe(attempt))  # its loss on val is the evaluation's to say
        return _serialized(attempt.int8, *attempt.further), guard.account(attempt)


class _Guard:
    def __init__(
        self,
        model: Model | ImportedModel,
        data: Cache,
        calibration: list[Tensors],
        params: QuantizeParams,
        scratch: Path,
    ) -> None:
        self.model = model
        self.data = data
        self.params = params
        self.unit = metric_of(model.info.task).unit
        self.tried: list[Attempt] = []
        names = []
        if isinstance(model, ImportedModel):
            model.save(scratch)
        else:
            export_model(model, scratch)
            weights = model.weights()
            names = [
                layer_of(key) for key in macs_by_weight(model) if np.ndim(weights.get(key, 0)) == 4
            ]
            layers = model.layers()  # the exporter numbers transposed convolutions apart
            names = [own for own in names if not isinstance(layers.get(own), Conv2DTranspose)]
        files = [scratch / name for name in model.info.onnx_files]
        self.reference = self._measure(files)
        self.for_gpu = params.target == "gpu"
        self.further = self._further_quantizers(files, calibration)
        self.quantizer = Quantizer(
            files[0],
            calibration,
            scratch,
            params.weight_bits,
            names,
            model.float_nodes,
            self.for_gpu,
        )
        self.stem = self.quantizer.fragile_stem()
        self.layers = [n.name for n in self.quantizer.model.graph.node if n.op_type in WEIGHTED_OPS]

    def attempts(self, recipe: BaseFitParams, checkpoints: Path) -> Iterator[Attempt]:
        method = self.params.method
        for name in {"auto": list(CALIBRATIONS), "qat": []}.get(method, [method]):
            yield self._judge(self.quantizer.quantize(name, self.stem), name, self.stem)
        if method == "auto":
            yield from self._spare_fragile_layers()
        if method in ("auto", "qat"):
            yield from self._train(recipe, checkpoints)

    def steadiest(self, first: Attempt) -> Attempt:
        """A small val may not show that the quickest calibration has blurred the outputs."""
        if self.params.method != "auto" or len(self.tried) > 1 or self._noise(first) < NOISY:
            return first
        second = self._judge(
            self.quantizer.quantize("percentile", self.stem), "percentile", self.stem
        )
        is_steadier = self._noise(second) < self._noise(first)
        return second if is_steadier and within_drop(second.drop, self.params.max_drop) else first

    def best(self) -> Attempt:
        return min(self.tried, key=lambda attempt: attempt.drop)

    def describe(self, attempt: Attempt) -> str:
        spared = ", ".join(self._layer_names(attempt.in_float))
        return f"{attempt.method}, with {spared} in float" if spared else attempt.method

    def account(self, chosen: Attempt) -> dict[str, Any]:
        def entry(attempt: Attempt) -> dict[str, Any]:
            about = {"method": attempt.method, "float_layers": self._layer_names(attempt.in_float)}
            return about | {"val_drop": attempt.drop} | attempt.remarks

        on_integers, in_float = self.quantizer.kernels(chosen.int8)
        if not on_integers and not self.for_gpu:
            raise UserError(
                "ONNX Runtime would run every layer in float, so INT8 would not be faster. "
                "Remove this variant from branches.quantize."
            )
        convolutions = {n.name for n in self.quantizer.model.graph.node if n.op_type == "Conv"}
        unwanted = in_float - len(convolutions & {*chosen.in_float, *self.quantizer.head()})
        if unwanted > 0 and not self.for_gpu:
            warn(f"ONNX Runtime has no integer kernel for {unwanted} of the convolutions.")
        kernels = {"integer_kernels": on_integers, "float_convolutions": in_float}
        return {**entry(chosen), **kernels, "attempts": list(map(entry, self.tried))}

    def _further_quantizers(self, files: list[Path], calibration: list[Tensors]) -> list[Quantizer]:
        """Each is calibrated on what it is given while the float model answers."""
        info = self.model.info
        if not info.further_networks():
            return []
        first, *others = (Runtime(file, thread_limit()).run for file in files)
        further = dict(zip(info.further_networks(), others, strict=True))
        given = info.inputs_by_network(calibration, first, further)
        quantizers = []
        for name, file in zip(further, files[1:], strict=True):
            file.with_name(name).mkdir()
            own = file, given[name], file.with_name(name), self.params.weight_bits
            quantizers.append(Quantizer(*own, for_gpu=self.for_gpu))
        return quantizers

    def _spare_fragile_layers(self) -> Iterator[Attempt]:
        start = self.best()
        graph = self.quantizer.model.graph
        batches = self.quantizer.batches
        is_stacked = self.model.info.preprocessing.stacks_samples
        inputs = concatenate(batches[:2]) if is_stacked else batches[0]
        ranked = list(harm_by_activation(self._network(), grids_of(start.int8), inputs))
        for count in (2**power for power in range(len(ranked).bit_length())):
            nodes = [*self.stem, *nodes_around(graph, ranked[:count])]
            if count > 1 and len(self._layer_names(nodes)) > MOST_IN_FLOAT * len(self.layers):
                return
            yield self._judge(self.quantizer.quantize(start.method, nodes), start.method, nodes)

    def _train(self, recipe: BaseFitParams, checkpoints: Path) -> Iterator[Attempt]:
        obstacle = self._obstacle_to_training()
        if obstacle:
            if not self.tried:
                raise UserError(f"quantize.method cannot be qat: {obstacle}.")
            warn(f"Quantization-aware training is skipped: {obstacle}.")
            return
        assert isinstance(self.model, Model)
        nodes = self.best().in_float if self.tried else self.stem
        start = self.best().int8 if self.tried else self.quantizer.quantize("percentile", nodes)
        graph_file = checkpoints / "folded.onnx"
        student = pact.as_trainable(self.model, self.quantizer, grids_of(start), nodes, graph_file)
        schedule = recipe.for_int8(
            epochs=self.params.epochs,
            lr=self.params.lr,
            weight_decay=0,
            kernels="stock" if recipe.kernels == "stock" else "fp32",  # bf16 would round again
        )
        fit(student, self.data, schedule, teacher=self.model, checkpoints=checkpoints)
        with accelerated(student, schedule.kernels):
            simulated = self.unit.merit(validate(student, self.data.val))
        deployed = pact.deploy(student, self.quantizer, nodes)
        yield self._judge(deployed, "qat", nodes, val_drop_in_training=self.reference - simulated)

    def _obstacle_to_training(self) -> str | None:
        if isinstance(self.model, ImportedModel):
            return "the model came as ONNX"
        if self.further:
            return "the model has several networks"
        rules = self.model.info.preprocessing
        folded = self._network()
        ops = pact.unsupported_ops(folded, rules.network_inputs(folded.graph))
        if ops:
            return f"the model has {', '.join(ops)}"
        if not len(self.data.train) or not self.params.epochs:
            return f"it needs training {rules.noun}s, and quantize.epochs above 0"
        return None

    def _network(self) -> onnx.ModelProto:
        """Without any decoder, whose outputs jump and have no gradient."""
        return ending_at(self.quantizer.model, self.model.info.network_outputs)

    def _judge(
        self, int8: onnx.ModelProto, method: str, nodes: list[str], **more: float
    ) -> Attempt:
        further = [quantizer.quantize(method) for quantizer in self.further]
        drop = self.reference - self._measure(_serialized(int8, *further))
        attempt = Attempt(int8, further, method, drop, nodes, more)
        self.tried.append(attempt)
        change = self.unit.shown(self.unit.merit(-attempt.drop))
        console.print(f"{self.describe(attempt)}: {self.unit.difference(f'{change:+z.2f}')} on val")
        return attempt

    def _noise(self, attempt: Attempt) -> float:
        """The first output's mean squared error, as a share of its variance."""
        batches = self.quantizer.batches[:NOISE_BATCHES]
        models = (self.quantizer.model, attempt.int8)
        runs = [Runtime(model.SerializeToString(), thread_limit()).run for model in models]
        exact, rounded = (
            np.concatenate([first_of(run(b)).ravel() for b in batches]) for run in runs
        )
        return float(np.square(rounded - exact).mean() / (exact.var() + 1e-12))

    def _measure(self, files: Sequence[Path | bytes]) -> float:
        """The score on val, with its sign turned so that more is better."""
        info = self.model.info
        runtime = joined(info, [Runtime(file, thread_limit()) for file in files])
        return self.unit.merit(score_split(runtime.run, self.data.val, info, BATCH_SIZE))

    def _layer_names(self, nodes: list[str]) -> list[str]:
        return [self.quantizer.layer_name(node) for node in self.layers if node in nodes]


def _serialized(*networks: onnx.ModelProto) -> list[bytes]:
    return [network.SerializeToString() for network in networks]
