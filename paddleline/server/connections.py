"""Bounds what a connection may cost: descriptors, time, and answers that it does not read.

uvicorn times a connection out only between two requests, and counts idle ones against its limit.
"""

import asyncio
import resource
import socket
from collections.abc import Callable
from time import monotonic
from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST_CONNECTIONS = 4096
HEADER_SECONDS = 10
HEADER_BYTES = 65_536
STALLED_SECONDS = 10  # in which a caller must read some of its answer
UNREAD_BYTES = 64_000_000  # of all answers together
SHUTDOWN_SECONDS = 30
MOST_PIPELINED = 16
BACKLOG = 2048
ON_LOSS = "paddleline.on_loss"  # in a request's scope: functions to call if its caller goes
_ACCEPTED_AT_ONCE = 32
_OTHER_DESCRIPTORS = 64


class Connection(HttpToolsProtocol):
    most = MOST_CONNECTIONS

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._idle_since: float | None = monotonic()  # None while it has a request under way
        self._header_bytes = 0
        self._in_headers = True
        self._unread = 0
        self._read_at = monotonic()
        self._on_loss: list[Callable[[], object]] = []
        if len(self.connections) > self.most:
            others: Any = self.connections
            idle = [other for other in others if other._idle_since and not other._unread]
            min(idle, key=lambda other: other._idle_since).drop()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for callback in self._on_loss:
            callback()

    def data_received(self, data: bytes) -> None:
        was_in_headers = self._in_headers
        self._header_bytes += len(data)
        super().data_received(data)
        is_endless = was_in_headers and self._in_headers and self._header_bytes > HEADER_BYTES
        if is_endless or len(self.pipeline) > MOST_PIPELINED:
            self.drop()

    def on_headers_complete(self) -> None:
        self._idle_since = None
        self._in_headers = False
        self._header_bytes = 0
        self.scope[ON_LOSS] = self._on_loss  # type: ignore[literal-required]
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._in_headers = True
        self._header_bytes = 0
        if not self.pipeline:
            self.flow.resume_reading()  # or it would not learn that the caller has gone

    def on_response_complete(self) -> None:
        if not self.pipeline:
            self._idle_since = monotonic()
        super().on_response_complete()

    def drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()

    def check(self, now: float) -> int:
        """Drop it if it has stalled. Return the bytes that its caller has yet to read."""
        unread = self.transport.get_write_buffer_size()
        if unread != self._unread or not unread:
            self._read_at = now
        self._unread = unread
        is_silent = not unread and self._idle_since and now - self._idle_since > HEADER_SECONDS
        if is_silent or now - self._read_at > STALLED_SECONDS:
            self.drop()
            return 0
        return unread


class Server(uvicorn.Server):
    def __init__(self, app: Any) -> None:
        Connection.most = min(MOST_CONNECTIONS, _descriptors() - _OTHER_DESCRIPTORS)
        # Those accepted in the last rounds of the event loop are open, but not yet counted.
        Connection.most = max(Connection.most - 4 * _ACCEPTED_AT_ONCE, _ACCEPTED_AT_ONCE)
        config = uvicorn.Config(
            app,
            http=Connection,
            ws="none",
            backlog=_ACCEPTED_AT_ONCE,  # asyncio takes it for both
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            listener.listen(BACKLOG)
        self._watch = asyncio.create_task(self._keep_watch())

    async def _keep_watch(self) -> None:
        while True:
            await asyncio.sleep(0.25)
            now = monotonic()
            connections: list[Any] = list(self.server_state.connections)
            unread = {own: size for own in connections if (size := own.check(now))}
            # The one that has read nothing for longest goes first. The last always stays.
            total = sum(unread.values())
            for connection in sorted(unread, key=lambda own: own._read_at)[:-1]:
                if total > UNREAD_BYTES:
                    total -= unread[connection]
                    connection.drop()


def _descriptors() -> int:
    """Raise the limit as far as is useful and allowed, and return it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MOST_CONNECTIONS
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted
