"""Writes the probed candidates into a kit."""

import hashlib
from pathlib import Path
from typing import BinaryIO

import onnx
from onnx.external_data_helper import set_external_data

from paddleline.config.timings import CandidateName
from paddleline.data.cache import BaseCacheInfo
from paddleline.measure.kit import KIT_FILE, SAMPLES_FOLDER, Kit, graph_in
from paddleline.models.cpu_runtimes import allowed_runtimes
from paddleline.models.onnx_graph import replace_nodes
from paddleline.search.candidates.files import probed_forms
from paddleline.search.candidates.part import search_part

WEIGHTS_FILE = "weights.bin"
_LARGE_BYTES = 1024  # a smaller tensor may be a shape, which must stay in its graph
_ALIGNMENT = 64


def write_kit(
    networks_dir: Path,
    networks: list[str],
    threads: int,
    runtime: str,
    data: BaseCacheInfo,
    samples: list[bytes],
    out: Path,
) -> dict[tuple[object, ...], int]:
    """`runtime` is `export.runtime`. Return each candidate's size in bytes, by its key."""
    part = search_part(data.task)
    (out / SAMPLES_FOLDER).mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(samples):
        (out / SAMPLES_FOLDER / str(number)).write_bytes(sample)
    candidates = []
    size_bytes = {}
    with (out / WEIGHTS_FILE).open("wb") as file:
        weights = _SharedWeights(file)
        forms = ((own, *form) for own in networks for form in probed_forms(networks_dir / own))
        for network, size, precision in forms:
            rules = data.preprocessing.at_size(size)
            shape = next(iter(rules.inputs().values())).shape
            own = CandidateName(network=network, size=size, precision=precision, input_shape=shape)
            graph = part.graph(networks_dir / network, precision, rules)
            graph_in(out, own).write_bytes(weights.taken_from(graph))
            candidates.append(own)
            size_bytes[own.key] = len(graph)
    Kit(
        task=data.task,
        data=data.model_dump(mode="json"),
        threads=threads,
        runtimes=allowed_runtimes(runtime),
        candidates=candidates,
    ).write(out / KIT_FILE)
    return size_bytes


class _SharedWeights:
    """A network has the same weights at every size, so the kit holds them once."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[bytes, int] = {}

    def taken_from(self, whole: bytes) -> bytes:
        model = onnx.load_from_string(whole)
        _store_constants_as_initializers(model.graph)
        for tensor in model.graph.initializer:
            data = tensor.raw_data
            if len(data) >= _LARGE_BYTES:
                set_external_data(tensor, WEIGHTS_FILE, self._offset_of(data), len(data))
                tensor.ClearField("raw_data")
        return bytes(model.SerializeToString())

    def _offset_of(self, data: bytes) -> int:
        digest = hashlib.sha256(data).digest()
        if digest not in self._offsets:
            self._offsets[digest] = self._file.tell()
            self._file.write(data + bytes(-len(data) % _ALIGNMENT))
        return self._offsets[digest]


def _store_constants_as_initializers(graph: onnx.GraphProto) -> None:
    others = []
    for node in graph.node:
        if node.op_type == "Constant" and len(node.attribute[0].t.raw_data) >= _LARGE_BYTES:
            graph.initializer.append(node.attribute[0].t)
            graph.initializer[-1].name = node.output[0]
        else:
            others.append(node)
    replace_nodes(graph, others)
