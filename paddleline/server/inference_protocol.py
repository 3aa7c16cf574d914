"""The Open Inference (KServe v2) REST protocol, with Triton's extension for binary tensors."""

import base64
import json
import math
import struct
from importlib.metadata import version
from typing import Any, Literal

import numpy as np
from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from paddleline.deploy.server.batching import Batcher, Images
from paddleline.deploy.server.gate import Refusal
from paddleline.tasks.registry import TASKS

MAX_IMAGES = 256
JSON_LENGTH = "Inference-Header-Content-Length"
VERSION = "1"


class _Parameters(BaseModel):
    binary_data_size: NonNegativeInt | None = None  # of an input
    binary_data: bool | None = None  # of an output
    binary_data_output: bool = False  # of the request
    classification: Literal[0] = 0  # an extension that is not offered


class _Output(BaseModel):
    name: Literal["logits", "scores", "labels"]
    parameters: _Parameters = _Parameters()


class _Input(BaseModel):
    name: Literal["images"]
    datatype: Literal["UINT8", "BYTES"]
    shape: list[PositiveInt] = Field(min_length=1, max_length=4)
    data: list[Any] = Field(default_factory=list)
    parameters: _Parameters = _Parameters()


class _Inference(BaseModel):
    id: str | None = None
    inputs: tuple[_Input]
    outputs: list[_Output] = Field(default_factory=list, max_length=3)
    parameters: _Parameters = _Parameters()


def router(batcher: Batcher, name: str) -> APIRouter:
    info = batcher.predictor.info

    async def is_ours(request: Request) -> None:
        asked = {"version": VERSION, **request.path_params}
        if asked["model"] not in (name, "model") or asked["version"] != VERSION:
            raise Refusal(404, f"This server has only the model {name}, in version {VERSION}.")

    api, model = APIRouter(prefix="/v2"), APIRouter(dependencies=[Depends(is_ours)])

    @api.get("")
    async def server_metadata() -> dict[str, Any]:
        about = {"name": "paddleline", "version": version("paddleline")}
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

    @model.get("/ready")
    async def model_ready() -> dict[str, Any]:
        return {"name": name, "ready": True}

    @model.get("")
    async def model_metadata() -> dict[str, Any]:
        size, floats = info.preprocessing.size, {"datatype": "FP32", "shape": [-1, batcher.outputs]}
        labels = {"name": "labels", "datatype": "BYTES", "shape": [-1]}
        return {
            "name": name,
            "versions": [VERSION],
            "platform": "paddleline",
            "inputs": [{"name": "images", "datatype": "UINT8", "shape": [-1, size, size, 3]}],
            "outputs": [{"name": "logits", **floats}, {"name": "scores", **floats}, labels],
        }

    @model.post("/infer")
    async def infer(request: Request) -> Response:
        """`images` is UINT8 pixels of any size, or BYTES: image files, in base64 within JSON."""
        inference, binary = _parse(await request.body(), request.headers.get(JSON_LENGTH))
        logits = await batcher.logits(_images(inference.inputs[0], binary))
        answers = batcher.predictor.answers(logits, 1)
        values = {
            "logits": logits,
            "scores": TASKS[info.task].scores(logits, info),
            "labels": ["|".join(label["name"] for label in a["labels"]) for a in answers],
        }
        return _respond(inference, values, name)

    api.include_router(model, prefix="/models/{model}")
    api.include_router(model, prefix="/models/{model}/versions/{version}", include_in_schema=False)
    return api


def _parse(body: bytes, json_length: str | None) -> tuple[_Inference, bytes]:
    if json_length is not None and not (json_length.isdecimal() and len(json_length) < 19):
        raise Refusal(400, f"{JSON_LENGTH} must be a number.")
    length = len(body) if json_length is None else int(json_length)
    try:
        return _Inference.model_validate_json(body[:length]), body[length:]
    except ValidationError as error:
        first = error.errors()[0]
        raise Refusal(
            400, f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"
        ) from None


def _images(tensor: _Input, binary: bytes) -> Images:
    shape, size = tensor.shape, tensor.parameters.binary_data_size
    if (size or 0) != len(binary):
        raise Refusal(400, f"binary_data_size is {size}, but {len(binary)} bytes follow the JSON.")
    if (shape[0] if tensor.datatype == "UINT8" else math.prod(shape)) > MAX_IMAGES:
        raise Refusal(413, f"A request may hold up to {MAX_IMAGES} images.")
    try:
        if tensor.datatype == "BYTES":
            listed = (base64.b64decode(text, validate=True) for text in tensor.data)
            files = list(listed) if size is None else _unpack(binary)
            if len(files) != math.prod(shape):
                raise ValueError("their number differs")
            return files
        pixels = np.array(tensor.data) if size is None else np.frombuffer(binary, np.uint8)
        if (
            len(shape) != 4
            or pixels.dtype.kind not in "iu"
            or (pixels.astype(np.uint8) != pixels).any()
        ):
            raise ValueError("pixels are whole numbers from 0 to 255, shaped [N, height, width, 3]")
        return list(pixels.astype(np.uint8).reshape(shape))
    except (ValueError, TypeError, OverflowError, struct.error) as error:
        raise Refusal(400, f"The images do not fit their shape and datatype: {error}.") from None


def _unpack(binary: bytes) -> list[bytes]:
    """Each element follows its length."""
    files: list[bytes] = []
    at = 0
    while at < len(binary) and len(files) <= MAX_IMAGES:
        (size,) = struct.unpack_from("<I", binary, at)
        files.append(binary[at + 4 : (at := at + 4 + size)])
    return files


def _respond(inference: _Inference, values: dict[str, Any], name: str) -> Response:
    outputs, binary = [], b""
    for wanted in inference.outputs or [_Output.model_validate({"name": key}) for key in values]:
        value, as_binary = values[wanted.name], wanted.parameters.binary_data
        is_text = isinstance(value, list)
        output = {"name": wanted.name, "datatype": "BYTES" if is_text else "FP32"}
        if inference.parameters.binary_data_output if as_binary is None else as_binary:
            data = _pack(value) if is_text else value.astype("<f4").tobytes()
            binary += data
            details: dict[str, Any] = {"parameters": {"binary_data_size": len(data)}}
        else:
            details = {"data": value if is_text else value.ravel().tolist()}
        outputs.append({**output, "shape": list(np.shape(value)), **details})
    reply = {"model_name": name, "model_version": VERSION, "outputs": outputs}
    text = json.dumps(reply | ({"id": inference.id} if inference.id else {})).encode()
    if not binary:
        return Response(text, media_type="application/json")
    return Response(text + binary, 200, {JSON_LENGTH: str(len(text))}, "application/octet-stream")


def _pack(texts: list[str]) -> bytes:
    return b"".join(struct.pack("<I", len(data)) + data for data in map(str.encode, texts))
