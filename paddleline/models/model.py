"""A network together with its normalization and its description. Each task has its own kind."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.data.tensors import Tensors, TensorSpec, first_of, named
from paddleline.errors import UserError
from paddleline.models.device_tensors import in_float32, upload
from paddleline.models.onnx_graph import output_nodes
from paddleline.models.own_code import OwnCode, import_factory, import_path
from paddleline.models.runtime import Runtime

Weights = dict[str, np.ndarray]


class Transformer(nn.Layer):
    """A network, or its body, that pipeline stages can cut between its blocks.

    It computes `blocks(embed(*inputs), *block_arguments(*inputs))`, and then any head.
    """

    blocks: nn.Layer

    def embed(self, *inputs: Any) -> Tensor:
        raise NotImplementedError

    def block_arguments(self, *inputs: Any) -> list[Tensor]:
        """What each block takes after the tokens' states."""
        return []


class Model(nn.Layer):
    """From the inputs that `info.preprocessing` names to the outputs that `info` names."""

    def __init__(self, info: Any, seed: int = 0, code: OwnCode | None = None) -> None:
        super().__init__()
        paddle.seed(seed)
        self.info = info
        self.code = code
        self.history: list[dict[str, Any]] = []  # the epochs of its last training
        self.network = self._build(self.head_width())
        # Each tensor's shape as built: before any pruning, and with the head.
        self.layout = {key: tuple(t.shape) for key, t in self.network.state_dict().items()}
        for name in info.removed:
            self.remove_layer(name)

    def head_width(self) -> int:
        """The first argument of every network's factory, such as the number of classes."""
        raise NotImplementedError

    def network_factory(self, architecture: str) -> Callable[..., nn.Layer]:
        """For one of the task's own architectures."""
        raise NotImplementedError

    def divergence(self, outputs: Sequence[Tensor], teacher: Sequence[Tensor]) -> Tensor:
        """How far the outputs lie from a teacher's, as a mean over the batch."""
        raise NotImplementedError

    def normalized(self, *inputs: Tensor) -> list[Tensor]:
        """What the network is given."""
        return list(inputs)

    def decoder(self) -> Any:
        """The ONNX model from `info.raw_outputs` to `info.outputs`, for a task that has the first.

        It holds steps that have no gradient and no portable form in Paddle, such as NMS.
        """
        raise NotImplementedError

    def export_error(self, exported: np.ndarray, own: np.ndarray) -> float:
        """How far one of the network's outputs is from its exported form's."""
        return float(np.abs(exported - own).max())

    def unprunable_layers(self) -> Collection[str]:
        """Those whose channels pruning must leave whole, besides the ones that make outputs."""
        return ()

    def before_pruning(self, params: Any, split: Any, kernels: Any) -> tuple[Self, Self]:
        """The teacher, and the model whose channels are to be cut.

        A task may first remove what is no channel, such as tokens, layers and heads. `params` are
        its `prune` section. Both models must take the same inputs.
        """
        return self, self

    def float_nodes(self, graph: Any) -> list[str]:
        """The nodes of its ONNX graph that INT8 must leave in float."""
        return output_nodes(graph)

    def smaller_sizes(self, shares: Iterable[float]) -> list[int]:
        """Nominal input sizes near these shares of its own, which it takes with its weights."""
        return []

    def layer_group(self, name: str) -> set[str]:
        """The layers that a word in `train.freeze` stands for, where it names no layer."""
        return set()

    def with_network(self, architecture: str, options: dict[str, Any]) -> Self:
        """A model for the same inputs and outputs, around another network."""
        changes = {"architecture": architecture, "options": options, "removed": []}
        return type(self)(self.info.model_copy(update=changes))

    def forward(self, *inputs: Tensor) -> Tensor | list[Tensor]:
        outputs = self.all_outputs(*inputs)[: len(self.info.network_outputs)]
        return outputs[0] if len(outputs) == 1 else outputs

    def all_outputs(self, *inputs: Tensor) -> list[Tensor]:
        """The network's named outputs, and then any that only training reads."""
        outputs = self.network(*self.normalized(*inputs))
        return list(outputs) if isinstance(outputs, tuple | list) else [outputs]

    def uploaded(self, inputs: Tensors | np.ndarray) -> list[Tensor]:
        """The arguments of `forward`."""
        names = self.info.preprocessing.inputs()
        arrays = named(inputs, names)
        return [upload(arrays[name]) for name in names]

    def outputs_for(self, inputs: Tensors | np.ndarray) -> list[Tensor]:
        """The network's named outputs, in whichever mode the layers are."""
        return in_float32(paddle.utils.flatten(self(*self.uploaded(inputs))))

    def inferred(self, inputs: Tensors | np.ndarray) -> list[Tensor]:
        """Those outputs in inference, left on the device, as a teacher gives them."""
        self.eval()
        with paddle.no_grad():
            return self.outputs_for(inputs)

    def run(self, inputs: Tensors | np.ndarray) -> Tensors:
        """Inference, from arrays to arrays."""
        if self.info.further_networks():
            return dict(self.info.run_networks(inputs, self.run_network, self.further_runs()))
        outputs = self.run_network(inputs)
        if self.info.has_decoder:
            return Runtime(self.decoder().SerializeToString(), threads=1).run(outputs)
        return outputs

    def run_network(self, inputs: Tensors | np.ndarray) -> Tensors:
        """Like `run`, without any decoder."""
        outputs = [output.numpy() for output in self.inferred(inputs)]
        return dict(zip(self.info.network_outputs, outputs, strict=True))

    def further_runs(self) -> dict[str, Callable[[Tensors], Tensors]]:
        def run(name: str, inputs: Tensors) -> Tensors:
            specs, names = self.info.further_networks()[name]
            self.eval()
            with paddle.no_grad():
                outputs = self.layers()[name](*(paddle.to_tensor(inputs[key]) for key in specs))
            arrays = [output.numpy() for output in paddle.utils.flatten(outputs)]
            return dict(zip(names, arrays, strict=True))

        return {name: partial(run, name) for name in self.info.further_networks()}

    def infer(self, inputs: Tensors | np.ndarray) -> np.ndarray:
        """The first output alone."""
        return first_of(self.run(inputs))

    def probe(self) -> np.ndarray:
        """Run one example, for the sake of shapes and hooks."""
        return first_of(self.run_network(self.info.preprocessing.example_inputs(1)))

    def input_specs(self, batch: int | None = None) -> list[paddle.static.InputSpec]:
        return input_specs(self.info.preprocessing.inputs(), batch)

    @cached_property
    def heads(self) -> list[str]:
        """The layers whose shape depends on `head_width`, the main one first."""
        other = self._build(self.head_width() + 1).state_dict()
        changed = (key for key, shape in self.layout.items() if tuple(other[key].shape) != shape)
        return list(dict.fromkeys(map(layer_of, changed)))

    def layers(self) -> dict[str, nn.Layer]:
        return dict(self.network.named_sublayers(include_self=True))

    def remove_layer(self, name: str) -> None:
        parent, _, own_name = name.rpartition(".")
        setattr(self.layers()[parent], own_name, nn.Identity())

    def weights(self) -> Weights:
        return {key: tensor.numpy() for key, tensor in self.network.state_dict().items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        """Take these values and their shapes, which differ from the factory's after pruning."""
        assign(self.network.state_dict(), weights)
        for layer in self.network.sublayers():
            if isinstance(layer, nn.Conv2D) and 1 < layer._groups == layer._in_channels:
                # A depthwise convolution has as many groups as it has channels left.
                multiplier = layer._out_channels // layer._in_channels
                layer._out_channels = layer.weight.shape[0]
                layer._groups = layer._in_channels = layer._out_channels // multiplier

    def with_weights(self, weights: Mapping[str, np.ndarray], **changes: object) -> Self:
        """A new model like this one, with `changes` to its description."""
        other = type(self)(self.info.model_copy(update=changes), code=self.code)
        other.set_weights(weights)
        return other

    def _build(self, width: int) -> nn.Layer:
        name = self.info.architecture
        is_own_code = import_path(name) is not None
        factory = import_factory(name, self.code) if is_own_code else self.network_factory(name)
        return call_factory(name, factory, width, self.info.options)


def input_specs(
    inputs: Mapping[str, TensorSpec], batch: int | None = None
) -> list[paddle.static.InputSpec]:
    return [
        paddle.static.InputSpec(spec.batch_shape(batch or -1), spec.dtype, name)
        for name, spec in inputs.items()
    ]


def call_factory(
    name: str, factory: Callable[..., Any], width: int, options: Mapping[str, Any]
) -> nn.Layer:
    try:
        inspect.signature(factory).bind(width, **options)
    except TypeError as error:
        raise UserError(
            f"{name} cannot be made from the number of classes and its model_options: {error}."
        ) from None
    network = factory(width, **options)
    if not isinstance(network, nn.Layer):
        raise UserError(f"{name} gives a {type(network).__name__}, not a paddle.nn.Layer.")
    return network


def layer_of(key: str) -> str:
    return key.rpartition(".")[0]


def is_within(key: str, layers: Iterable[str]) -> bool:
    return key.startswith(tuple(f"{layer}." for layer in layers))


def assign(tensors: Mapping[str, Tensor], values: Mapping[str, np.ndarray]) -> None:
    with paddle.no_grad():
        for key, array in values.items():
            in_order = np.array(array, order="C", copy=None)
            paddle.assign(paddle.to_tensor(in_order, place=tensors[key].place), tensors[key])
