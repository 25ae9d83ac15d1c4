"""Run the app under uvicorn, and close the connections that keep it waiting, as uvicorn itself does not."""

import asyncio
import socket
from typing import Any, ClassVar

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from hubmt.serving.requests import BODY_SECONDS

IDLE_SECONDS = 10  # For a new connection to send a request's headers.
TRANSFER_SECONDS = BODY_SECONDS + 1  # For a body either way. The app has time to say that one is late.
STOPPING_SECONDS = 3  # For either, once the server is to stop.
# Beyond these, the connection that has waited longest is closed. So stalled ones never keep out a new one.
MOST_WAITING, MOST_WAITING_BYTES = 512, 200_000_000


class Connection(HttpToolsProtocol):
    """A clock runs whenever it is the client's turn, to send a request or to take an answer."""

    waiting: ClassVar[dict["Connection", asyncio.TimerHandle]] = {}  # The longest first.
    received, is_stopping = 0, False  # The bytes are those of a request that is not yet whole.

    def start_clock(self, seconds: float) -> None:
        self.stop_clock()
        seconds = min(seconds, STOPPING_SECONDS) if self.is_stopping else seconds
        self.waiting[self] = self.loop.call_later(seconds, self.drop)
        if len(self.waiting) > MOST_WAITING:
            next(iter(self.waiting)).drop()

    def stop_clock(self) -> None:
        if clock := self.waiting.pop(self, None):
            clock.cancel()

    def drop(self) -> None:
        self.stop_clock()
        self.transport.abort()

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.start_clock(IDLE_SECONDS)

    def data_received(self, data: bytes) -> None:
        self.received += len(data)
        super().data_received(data)
        while self.received and sum(one.received for one in self.waiting) > MOST_WAITING_BYTES:
            next(one for one in self.waiting if one.received).drop()

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self.start_clock(TRANSFER_SECONDS)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self.received = 0
        if not (self.cycle.response_complete or self.flow.write_paused):
            self.stop_clock()

    def pause_writing(self) -> None:
        super().pause_writing()
        self.start_clock(TRANSFER_SECONDS)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete or self.cycle.more_body:  # Else a further request is in hand.
            self.start_clock(TRANSFER_SECONDS)

    def shutdown(self) -> None:
        super().shutdown()
        self.is_stopping = True
        if self in self.waiting:
            self.start_clock(STOPPING_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.stop_clock()


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        # The access log would show any text that a client puts in the query.
        super().__init__(uvicorn.Config(app, log_level="error", access_log=False, http=Connection, ws="none"))
        self.stopping: asyncio.Event = app.state.stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.stopping.set()
        await super().shutdown(sockets)
