"""The Open Inference (KServe v2) REST protocol, with Triton's extension for binary tensors."""

import asyncio
import json
import math
import struct
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Literal, TypeVar

import numpy as np
from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

import paddleline
from paddleline.data.tensors import Tensors, TensorSpec, datatype_of
from paddleline.deploy.part import Encoded
from paddleline.deploy.predictor import Predictor
from paddleline.server import json_tensors
from paddleline.server.batching import Batcher, Samples
from paddleline.server.gate import Refusal

MAX_SAMPLES = 256
JSON_LENGTH = "Inference-Header-Content-Length"
VERSION = "1"
_SMALL_BYTES = 2**15  # to read or write on the event loop itself
_Result = TypeVar("_Result")
_NAME_IN_PATH = {"name": "model", "in": "path", "required": True}


class _Parameters(BaseModel):
    binary_data_size: NonNegativeInt | None = None  # of an input
    binary_data: bool | None = None  # of an output
    binary_data_output: bool = False  # of the request
    classification: Literal[0] = 0  # an extension that is not offered


class _Output(BaseModel):
    name: str
    parameters: _Parameters = _Parameters()


class _Input(BaseModel):
    name: str
    datatype: str
    shape: list[PositiveInt] = Field(min_length=1, max_length=8)
    data: list[Any] | None = None  # text; numbers are cut out before this is parsed
    parameters: _Parameters = _Parameters()


class _Inference(BaseModel):
    id: str | None = None
    inputs: tuple[_Input]
    outputs: list[_Output] = Field(default_factory=list, max_length=16)
    parameters: _Parameters = _Parameters()


def router(batcher: Batcher, name: str) -> APIRouter:
    predictor = batcher.predictor
    rules = predictor.info.preprocessing
    # A request gives whole samples under the first input's name, and the task makes any others.
    input_name, spec = next(iter(rules.inputs().items()))

    def served(outputs: Tensors, samples: list[Encoded], is_real: bool = True) -> Tensors:
        answers = predictor.answers(outputs, 1, samples)
        for answer in answers if is_real else ():
            batcher.metrics.answered(answer)
        return outputs | predictor.part.served_outputs(outputs, answers, predictor.info)

    def read(body: bytes, json_length: str | None) -> tuple[_Inference, Samples]:
        inference, numbers, binary = _parse(body, json_length)
        (tensor,) = inference.inputs
        _require_one_of("inputs.0.name", tensor.name, [input_name])
        _require_one_of("inputs.0.datatype", tensor.datatype, [datatype_of(spec.dtype), "BYTES"])
        unpack = str.encode if predictor.part.takes_text else partial(b64decode, validate=True)
        samples = _samples(tensor, numbers, binary, spec, rules.noun, unpack)
        tensor.data = None  # the samples have taken its place
        return inference, samples

    one_at_a_time = ThreadPoolExecutor(1)  # which bounds the memory that parsing takes

    async def aside_if_large(size: int, work: Callable[[], _Result]) -> _Result:
        if size <= _SMALL_BYTES:
            return work()
        return await asyncio.get_running_loop().run_in_executor(one_at_a_time, work)

    async def is_ours(request: Request) -> None:
        asked = {"version": VERSION, **request.path_params}
        if asked["model"] not in (name, "model") or asked["version"] != VERSION:
            raise Refusal(404, f"This server has only the model {name}, in version {VERSION}.")

    api = APIRouter(prefix="/v2")
    model = APIRouter(dependencies=[Depends(is_ours)])

    @api.get("")
    async def server_metadata() -> dict[str, Any]:
        about = {"name": "paddleline", "version": paddleline.__version__}
        return {**about, "extensions": ["binary_tensor_data"]}

    @api.get("/health/live")
    async def live() -> dict[str, bool]:
        return {"live": True}

    @api.get("/health/ready")
    async def ready() -> dict[str, bool]:
        return {"ready": True}

    @api.post("/repository/index")
    async def models() -> list[dict[str, str]]:
        return [{"name": name, "version": VERSION, "state": "READY"}]

    # The routes share their check of the model's name, so their description has to be given it.
    named = {"parameters": [_NAME_IN_PATH | {"schema": {"type": "string", "default": name}}]}
    body = {"application/json": {"schema": {"type": "object"}, "example": _example(predictor)}}

    @model.get("/ready", openapi_extra=named)
    async def model_ready() -> dict[str, Any]:
        return {"name": name, "ready": True}

    @model.get("", openapi_extra=named)
    async def model_metadata() -> dict[str, Any]:
        example = rules.example_inputs(1)[input_name]
        outputs = served(batcher.example_outputs, [predictor.encode(example[0])], is_real=False)
        return {
            "name": name,
            "versions": [VERSION],
            "platform": "paddleline",
            "inputs": [_metadata(input_name, example) | {"shape": spec.batch_shape()}],
            "outputs": [_metadata(key, values) for key, values in outputs.items()],
        }

    @model.post("/infer", openapi_extra=named | {"requestBody": {"content": body}})
    async def infer(request: Request) -> Response:
        """The input is a tensor of samples of any size, or BYTES: texts, or files in base64."""
        body = await request.body()
        json_length = request.headers.get(JSON_LENGTH)
        inference, samples = await aside_if_large(len(body), lambda: read(body, json_length))
        inferred = await batcher.infer(samples)
        size = sum(values.nbytes for values in inferred.outputs.values())
        return await aside_if_large(size, lambda: _respond(inference, served(*inferred), name))

    api.include_router(model, prefix="/models/{model}")
    api.include_router(model, prefix="/models/{model}/versions/{version}", include_in_schema=False)
    return api


def _example(predictor: Predictor) -> dict[str, Any]:
    """A request that works as it stands, for the page at /docs."""
    name, values = next(iter(predictor.info.preprocessing.example_inputs(1).items()))
    file = predictor.part.example_bytes()
    tensor: dict[str, Any]
    if file:
        written = file if predictor.part.takes_text else b64encode(file)
        tensor = {"datatype": "BYTES", "shape": [1], "data": [written.decode()]}
    else:
        tensor = {"datatype": datatype_of(values.dtype), "shape": values.shape}
        tensor["data"] = values.ravel().tolist()
    return {"inputs": [{"name": name, **tensor}]}


def _parse(body: bytes, json_length: str | None) -> tuple[_Inference, bytes | None, bytes]:
    """Return the request, its tensor's numbers as text, and the binary data."""
    if json_length is not None and not (json_length.isdecimal() and len(json_length) < 19):
        raise Refusal(400, f"{JSON_LENGTH} must be a number.")
    length = len(body) if json_length is None else int(json_length)
    try:
        text, numbers = json_tensors.without_numbers(body[:length])
        return _Inference.model_validate_json(text), numbers, body[length:]
    except ValidationError as error:
        first = error.errors()[0]
        raise Refusal(
            400, f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"
        ) from None
    except ValueError as error:
        raise Refusal(400, f"body: {error}.") from None


def _metadata(name: str, example: np.ndarray) -> dict[str, Any]:
    return {"name": name, "datatype": datatype_of(example.dtype), "shape": [-1, *example.shape[1:]]}


def _require_one_of(place: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise Refusal(400, f"{place}: Input should be {' or '.join(map(repr, choices))}")


def _samples(
    tensor: _Input,
    numbers: bytes | None,
    binary: bytes,
    spec: TensorSpec,
    noun: str,
    unpack: Callable[[str], bytes],
) -> Samples:
    size = tensor.parameters.binary_data_size
    if (size or 0) != len(binary):
        raise Refusal(400, f"binary_data_size is {size}, but {len(binary)} bytes follow the JSON.")
    are_files = tensor.datatype == "BYTES"
    if (math.prod(tensor.shape) if are_files else tensor.shape[0]) > MAX_SAMPLES:
        raise Refusal(413, f"A request may hold up to {MAX_SAMPLES} {noun}s.")
    try:
        return (
            _files(tensor, binary, unpack) if are_files else _arrays(tensor, numbers, binary, spec)
        )
    except (ValueError, TypeError, OverflowError, struct.error) as error:
        raise Refusal(400, f"The {noun}s do not fit their shape and datatype: {error}.") from None


def _files(tensor: _Input, binary: bytes, unpack: Callable[[str], bytes]) -> list[bytes]:
    if tensor.parameters.binary_data_size is None:
        files = list(map(unpack, _flat(tensor.data or [], tensor.shape)))
    else:
        files = _unpack(binary)
    if len(files) != math.prod(tensor.shape):
        raise ValueError("their number differs")
    return files


def _flat(texts: list[Any], shape: list[int]) -> list[Any]:
    """They may be flat already, or nested as the shape says."""
    if not any(isinstance(item, list) for item in texts):
        if len(texts) != math.prod(shape):
            raise ValueError("their number differs")
        return texts
    if len(shape) < 2 or len(texts) != shape[0] or not all(isinstance(i, list) for i in texts):
        raise ValueError("they are nested in another shape")
    return [text for inner in texts for text in _flat(inner, shape[1:])]


def _arrays(
    tensor: _Input, numbers: bytes | None, binary: bytes, spec: TensorSpec
) -> list[np.ndarray]:
    dtype = np.dtype(spec.dtype)
    if len(tensor.shape) != 1 + len(spec.shape):
        raise ValueError(f"the shape must have {1 + len(spec.shape)} axes, as [N, ...]")
    if tensor.parameters.binary_data_size is not None:
        return list(json_tensors.as_type(np.frombuffer(binary, dtype), dtype).reshape(tensor.shape))
    if tensor.data is not None or numbers is None:
        raise ValueError("`data` must hold numbers, and nothing else")
    return list(json_tensors.read_numbers(numbers, tensor.shape, dtype))


def _unpack(binary: bytes) -> list[bytes]:
    """Each element follows its length."""
    files: list[bytes] = []
    at = 0
    while at < len(binary) and len(files) <= MAX_SAMPLES:
        (size,) = struct.unpack_from("<I", binary, at)
        files.append(binary[at + 4 : at + 4 + size])
        at += 4 + size
    return files


def _respond(inference: _Inference, tensors: Tensors, name: str) -> Response:
    outputs = []
    binary = b""
    if len({wanted.name for wanted in inference.outputs}) < len(inference.outputs):
        raise Refusal(400, "outputs: An output is named twice")
    for place, wanted in enumerate(inference.outputs or [_Output(name=key) for key in tensors]):
        _require_one_of(f"outputs.{place}.name", wanted.name, tensors)
        values = tensors[wanted.name]
        output = _metadata(wanted.name, values) | {"shape": list(values.shape)}
        as_binary = wanted.parameters.binary_data
        if inference.parameters.binary_data_output if as_binary is None else as_binary:
            data = _pack(values.tolist()) if values.dtype == object else values.tobytes()
            binary += data
            outputs.append(_with(output, "parameters", b'{"binary_data_size": %d}' % len(data)))
        else:
            outputs.append(_with(output, "data", json_tensors.written(values)))
    reply = {"model_name": name, "model_version": VERSION}
    reply |= {"id": inference.id} if inference.id else {}
    text = _with(reply, "outputs", b"[%b]" % b", ".join(outputs))
    if not binary:
        return Response(text, media_type="application/json")
    return Response(text + binary, 200, {JSON_LENGTH: str(len(text))}, "application/octet-stream")


def _with(document: dict[str, Any], key: str, value: bytes) -> bytes:
    """As JSON, with a further key whose value is JSON already."""
    return b'%b, "%b": %b}' % (json.dumps(document)[:-1].encode(), key.encode(), value)


def _pack(texts: list[str]) -> bytes:
    return b"".join(struct.pack("<I", len(data)) + data for data in map(str.encode, texts))
