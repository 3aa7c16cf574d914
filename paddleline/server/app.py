"""The server's routes, and its life from start to SIGTERM."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException

import paddleline
from paddleline.console import console
from paddleline.errors import InputTooLarge, UserError
from paddleline.server import inference_protocol
from paddleline.server.batching import Batcher
from paddleline.server.connections import BACKLOG, Server
from paddleline.server.docs import add_docs
from paddleline.server.gate import Gate, Limits, Refusal
from paddleline.server.page import served_page


def create_app(batcher: Batcher, limits: Limits, name: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with batcher.running():
            yield

    app = FastAPI(
        title="Paddleline",
        version=paddleline.__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    predictor = batcher.predictor
    page = served_page(predictor, limits.body_bytes)

    @app.post("/predict")
    async def predict(
        request: Request,
        top: Annotated[int, Query(ge=1, description="Labels in the answer.")] = 5,
        min_score: Annotated[
            float | None, Query(ge=0, le=1, description="Boxes: in place of the tuned thresholds.")
        ] = None,
        to: Annotated[
            str | None, Query(description="For images that it makes: a domain, class or attribute.")
        ] = None,
    ) -> JSONResponse:
        """Send one file or text, as the body or in a form. Answers as `predict --json` does."""
        if predictor.part.takes_text and "json" in request.headers.get("content-type", ""):
            raise Refusal(415, "Send the text itself as the body, not JSON.")
        sample = await _file_in(request)
        asked = predictor.part.directed(sample, to, predictor.info) if to else sample
        outputs, samples = await batcher.infer([asked], request.headers.get("x-request-id"))
        (answer,) = predictor.answers(outputs, top, samples, min_score)
        batcher.metrics.answered(answer)
        if "x-preview" in request.headers:
            preview = await asyncio.to_thread(predictor.part.preview, sample, predictor.info)
            answer |= {"preview": preview} if preview else {}
        return JSONResponse(answer)

    @app.get("/progress/{request_id}", include_in_schema=False)
    async def progress(request_id: str) -> dict[str, float | None]:
        try:
            return {"done": batcher.progress(request_id)}
        except KeyError:
            raise Refusal(404, "No request with that X-Request-Id is in hand.") from None

    @app.get("/", include_in_schema=False)
    async def try_it() -> HTMLResponse:
        return HTMLResponse(page)

    @app.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        """For Prometheus: requests, the answers given, and drift."""
        text = generate_latest() + generate_latest(batcher.metrics.registry)
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    app.include_router(inference_protocol.router(batcher, name))
    for kind in (UserError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Gate, limits=limits)
    add_docs(app, predictor, limits)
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
