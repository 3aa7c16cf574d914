"""Turns requests away before they cost anything: without the key, too many, or too large."""

import asyncio
import hmac
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paddleline.server import metrics
from paddleline.server.connections import ON_LOSS

BODY_SECONDS = 30  # or a caller that stalls would hold its place for ever
FULL_BODIES = 4  # all bodies together may be this many times the limit of one, or
BODIES_BYTES = 80_000_000  # this, if it is more
DOCS_FILES = "/docs-files"
OPEN_PATHS = {"/", "/docs", "/openapi.json", "/v2/health/live", "/v2/health/ready"}
_AT_CAPACITY = "The server is at capacity. Try again shortly."
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Limits(NamedTuple):
    requests: int
    body_bytes: int
    api_key: str | None = None


class Refusal(Exception):
    def __init__(self, status: int, cause: str) -> None:
        self.status = status
        self.cause = cause

    def response(self) -> JSONResponse:
        return JSONResponse({"error": self.cause}, self.status, _HEADERS.get(self.status))


@dataclass(eq=False)
class _Place:
    """A request's share of the server."""

    body_bytes: int = 0


class Gate:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app = app
        self._limits = limits
        self._places: set[_Place] = set()  # of requests admitted and not yet answered
        self._body_bytes = 0
        self._most_body_bytes = max(BODIES_BYTES, FULL_BODIES * limits.body_bytes)
        metrics.HELD.set_function(lambda: len(self._places))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start" and scope["method"] == "POST":
                metrics.REQUESTS.labels(message["status"]).inc()
            await send(message)

        try:
            is_open = scope["path"] in OPEN_PATHS or scope["path"].startswith(f"{DOCS_FILES}/")
            if self._limits.api_key and not is_open:
                self._check_key(Headers(scope=scope))
            if scope["method"] == "POST":
                return await self._admit(scope, receive, send_and_count)
            return await self._app(scope, receive, send)
        except Refusal as refusal:
            await refusal.response()(scope, receive, send_and_count)

    def _check_key(self, headers: Headers) -> None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = token if scheme.lower() == "bearer" else headers.get("x-api-key", "")
        if not given:
            raise Refusal(401, "Send the API key, as `Authorization: Bearer KEY` or `X-API-Key`.")
        # curl sends a key in UTF-8, and Python's clients in Latin-1.
        forms = given.encode("latin-1"), given.encode()
        if not any(hmac.compare_digest(own, str(self._limits.api_key).encode()) for own in forms):
            raise Refusal(401, "The API key is wrong.")

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Hold a place until the answer starts, or the caller goes. The app is given the body."""
        if len(self._places) >= self._limits.requests:
            raise Refusal(503, _AT_CAPACITY)
        place = _Place()
        self._places.add(place)
        started = perf_counter()
        task = asyncio.current_task()
        assert task
        on_loss = scope.get(ON_LOSS, [])
        on_loss.append(task.cancel)

        async def send_and_leave(message: Message) -> None:
            self._leave(place)  # sending may wait on a caller that does not read
            await send(message)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        try:
            unread = [{"type": "http.request", "body": await self._read(scope, receive, place)}]
            await self._app(scope, replay, send_and_leave)
            metrics.SECONDS.observe(perf_counter() - started)
        except asyncio.CancelledError:
            pass  # there is nobody to answer
        finally:
            on_loss.remove(task.cancel)
            self._leave(place)

    def _leave(self, place: _Place) -> None:
        self._places.discard(place)
        self._body_bytes -= place.body_bytes
        place.body_bytes = 0

    def _reserve(self, place: _Place, size: int) -> None:
        """Large bodies leave a quarter of the room, so that ordinary ones still get in."""
        is_large = place.body_bytes + size > self._limits.body_bytes / 4
        if self._body_bytes + size > self._most_body_bytes * (0.75 if is_large else 1):
            raise Refusal(503, _AT_CAPACITY)
        place.body_bytes += size
        self._body_bytes += size

    async def _read(self, scope: Scope, receive: Receive, place: _Place) -> bytes:
        """Return the whole body, unless it is compressed, too large, too slow or cut short."""
        limit = self._limits.body_bytes
        headers = Headers(scope=scope)
        if headers.get("content-encoding", "identity") != "identity":
            raise Refusal(415, "Send the body uncompressed.")
        declared = int(headers.get("content-length", 0))
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while declared <= limit and len(body) <= limit:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise Refusal(400, "The body was cut short.")
                    self._reserve(place, len(message["body"]))
                    body += message["body"]
                    if not message.get("more_body") and len(body) <= limit:
                        return bytes(body)
        except TimeoutError:
            raise Refusal(408, f"The body did not arrive within {BODY_SECONDS} s.") from None
        raise Refusal(413, f"The body is past the limit of {limit / 1e6:g} MB.")
