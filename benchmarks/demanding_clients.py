"""Requests that would cost a server without limits dearly, for our own server on loopback."""

import base64
import io
import json
import socket
from functools import cache
from urllib.parse import urlsplit

from PIL import Image

INFER = "/v2/models/model/infer"
IMAGES = 256


def connected(url: str) -> socket.socket:
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)  # so what is unread stays put
    connection.connect(("127.0.0.1", urlsplit(url).port))
    return connection


def posting(url: str, body: bytes) -> socket.socket:
    """The connection, once the request is sent and before any answer is read."""
    connection = connected(url)
    head = f"POST {INFER} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
    connection.sendall(head.encode() + body)
    return connection


@cache
def text_among_numbers() -> bytes:
    return _request("UINT8", [1, 1, 6667, 3], ["a" * 20_000, *[0] * 20_000])


@cache
def empty_lists() -> bytes:
    return _request("UINT8", [1, 1, 1, 3], None).replace(
        b"null", b"[" + b"[[]]," * 3_800_000 + b"[]]"
    )


@cache
def huge_images() -> bytes:
    return _blank_images(7000)


@cache
def slow_to_decode() -> bytes:
    """Within every limit."""
    return _blank_images(880)


@cache
def large_answer() -> bytes:
    """About 10 MB, from a model with a thousand classes."""
    return _blank_images(8)


def _blank_images(side: int) -> bytes:
    file = io.BytesIO()
    Image.new("1", (side, side)).save(file, "PNG")
    return _request("BYTES", [IMAGES], [base64.b64encode(file.getvalue()).decode()] * IMAGES)


def _request(datatype: str, shape: list[int], data: object) -> bytes:
    tensor = {"name": "images", "datatype": datatype, "shape": shape, "data": data}
    return json.dumps({"inputs": [tensor]}, separators=(",", ":")).encode()
