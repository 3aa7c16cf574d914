"""The server's routes, and its life from start to SIGTERM."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

import prometheus_client
from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException

import paddleline
from paddleline.console import console
from paddleline.errors import InputTooLarge, UserError
from paddleline.server import inference_protocol
from paddleline.server.batching import Batcher
from paddleline.server.connections import BACKLOG, Server
from paddleline.server.gate import DOCS_FILES, Gate, Limits, Refusal

_FILE = {"type": "string", "format": "binary"}
_KEY = {"type": "apiKey", "in": "header", "name": "X-API-Key"}
_FORM = {"type": "object", "properties": {"file": _FILE}}
_BODIES = {"application/octet-stream": {"schema": _FILE}, "multipart/form-data": {"schema": _FORM}}


def create_app(batcher: Batcher, limits: Limits, name: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with batcher.running():
            yield

    app: FastAPI = FastAPIOffline(
        title="Paddleline",
        version=paddleline.__version__,
        lifespan=lifespan,
        redoc_url=None,
        static_url=DOCS_FILES,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
    )
    page = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    page = page.replace('NOUN = "image"', f'NOUN = "{batcher.predictor.info.preprocessing.noun}"')

    @app.post("/predict", openapi_extra={"requestBody": {"required": True, "content": _BODIES}})
    async def predict(
        request: Request,
        top: Annotated[int, Query(ge=1)] = 5,
        min_score: Annotated[float | None, Query(ge=0, le=1)] = None,
    ) -> JSONResponse:
        """Send one file or text, as the body or in a form. Answers as `predict --json` does."""
        if batcher.predictor.part.takes_text and "json" in request.headers.get("content-type", ""):
            raise Refusal(415, "Send the text itself as the body, not JSON.")
        outputs, samples = await batcher.infer([await _file_in(request)])
        return JSONResponse(batcher.predictor.answers(outputs, top, samples, min_score)[0])

    @app.get("/", include_in_schema=False)
    async def try_it() -> HTMLResponse:
        return HTMLResponse(page)

    @app.get("/metrics")
    async def metrics() -> Response:
        """For Prometheus."""
        text = prometheus_client.generate_latest()
        return Response(text, media_type=prometheus_client.CONTENT_TYPE_LATEST)

    app.include_router(inference_protocol.router(batcher, name))
    for kind in (UserError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Gate, limits=limits)
    if limits.api_key:  # the gate checks it, so the description has to be told
        schema = app.openapi()
        schema.setdefault("components", {})["securitySchemes"] = {"API key": _KEY}
        schema["security"] = [{"API key": []}]
    return app


def run_server(app: FastAPI, host: str, port: int) -> None:
    """On SIGTERM it stops listening, and answers what it has accepted."""
    listener = listen(host, port)
    address = f"[{host}]" if ":" in host else host
    console.print(f"Serving at http://{address}:{listener.getsockname()[1]}")
    Server(app).run([listener])


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # Otherwise, on a connection that is kept open, a body waits 40 ms for its headers' ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


async def _file_in(request: Request) -> bytes:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await request.body()
    async with request.form(max_files=1, max_fields=10) as form:
        for part in form.values():
            if isinstance(part, UploadFile):
                return await part.read()
    raise Refusal(400, "The form holds no file.")


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return Refusal(400, f"{first['loc'][-1]}: {first['msg']}").response()
    return Refusal(413 if isinstance(error, InputTooLarge) else 400, str(error)).response()
