"""The routes. No text of a user's is logged, and no upload is kept."""

import asyncio
import secrets
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import PurePosixPath
from threading import Event, Semaphore
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException as AnyHTTPException
from starlette.requests import ClientDisconnect

from hubmt.documents import SUFFIXES, translated_name
from hubmt.languages import language_name
from hubmt.messages import HubmtError, say
from hubmt.serving.downloads import Downloads
from hubmt.serving.requests import (
    Detection,
    FileTranslation,
    Suggestion,
    Translation,
    checked,
    described,
    read_body,
    read_parameters,
)
from hubmt.serving.service import MOST_CHARACTERS, Service
from hubmt.serving.teaching import ForbiddenError, Teaching, TooOftenError
from hubmt.text.languages import UNKNOWN
from hubmt.text.segment import as_rows
from hubmt.translation.batching import AbandonedError, abandoned

MOST_REQUESTS = 128  # In hand at once.
STATUSES: dict[type, int] = {ForbiddenError: 403, TooOftenError: 429}
BODIES = "application/json", "application/x-www-form-urlencoded"


class Gate:
    """It admits a request, and runs its work in a thread, which gives up if the client does."""

    def __init__(self, api_key: str) -> None:
        self.key = api_key.encode(errors="surrogateescape")
        self.threads, self.places = ThreadPoolExecutor(MOST_REQUESTS), Semaphore(MOST_REQUESTS)

    async def __call__(
        self, request: Request, kind: type, work: Callable[[Any], Any], until: asyncio.Event | None = None
    ) -> Response:
        try:
            given = await read_parameters(request)
            offered = str(given.get("api_key", "")).encode(errors="replace")
            if self.key and not secrets.compare_digest(offered, self.key):
                raise HTTPException(403, "The api_key is missing or wrong.")
            return JSONResponse(await self._run(request, partial(work, checked(kind, given)), until))
        except HubmtError as error:
            raise HTTPException(
                STATUSES.get(type(error), 400), str(error)[0].upper() + str(error)[1:]
            ) from error
        except ClientDisconnect as error:
            raise HTTPException(400, "The request was abandoned.") from error
        except AbandonedError as error:  # A client that has left does not read this.
            raise HTTPException(503, "The server is stopping. Send the request again later.") from error
        except AnyHTTPException:
            raise
        except Exception as error:  # Its message may quote the user's text, so only its place is logged.
            say(f"error: {type(error).__name__} in\n{''.join(traceback.format_tb(error.__traceback__))}")
            raise HTTPException(500, "The server failed to translate this.") from error

    async def _run(self, request: Request, work: Callable[[], Any], until: asyncio.Event | None) -> Any:
        """Only a whole request with the key takes a place, so no stranger can fill them."""

        def in_a_thread() -> Any:
            abandoned.set(gone)
            try:
                return work()
            finally:
                self.places.release()

        if not self.places.acquire(blocking=False):
            raise HTTPException(429, "Too many requests are waiting. Try again soon.", {"Retry-After": "1"})
        # With the body read, the next message can only be that the client has gone.
        gone, endings = Event(), [request.receive(), *([until.wait()] if until else [])]
        watchers = list(map(asyncio.ensure_future, endings))
        for watcher in watchers:
            watcher.add_done_callback(lambda _: gone.set())
        try:
            return await asyncio.get_running_loop().run_in_executor(self.threads, in_a_thread)
        finally:
            for watcher in watchers:
                watcher.cancel()


def build_app(
    service: Service, api_key: str = "", origins: Sequence[str] = (), teaching: Teaching | None = None
) -> FastAPI:
    """Pages at `origins` may call it. Whoever runs it sets `app.state.stopping` when it is to stop."""
    app = FastAPIOffline(
        title="hubmt",
        version=version("hubmt"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    gate, downloads, languages = Gate(api_key), Downloads(), service.languages()
    app.state.stopping = asyncio.Event()
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Content-Disposition", "Retry-After"],
        )

    @app.exception_handler(AnyHTTPException)
    async def refuse(_: Request, error: AnyHTTPException) -> Response:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    @app.post("/translate", openapi_extra=described(Translation, *BODIES))
    async def translate(request: Request) -> Response:
        """Answer `translatedText` and `problems` as `q` is shaped, with any other field asked for."""

        def work(asked: Translation) -> dict[str, Any]:
            texts = [asked.q] if isinstance(asked.q, str) else asked.q
            answers = service.translate(
                texts, asked.source, asked.target, asked.format == "html", asked.alternatives
            )
            fields: dict[str, list[Any]] = {"translatedText": [one.text for one in answers]}
            fields["problems"] = [as_rows(one.problems) for one in answers]
            if asked.source == "auto":
                fields["detectedLanguage"] = [one.detected for one in answers]
            if asked.alternatives:
                fields["alternatives"] = [one.alternatives for one in answers]
            return {key: values[0] if isinstance(asked.q, str) else values for key, values in fields.items()}

        return await gate(request, Translation, work)

    @app.post("/suggest", openapi_extra=described(Suggestion, *BODIES))
    async def suggest(request: Request) -> Response:
        """Learn that `s` is the translation of `q`, and answer `success` once that is on the disk."""

        def work(asked: Suggestion) -> dict[str, bool]:
            if not teaching:
                raise ForbiddenError("Suggestions are disabled on this server. --learn DIR turns them on.")
            teaching.admit(request.headers, asked.api_key)
            service.learn(asked.q, asked.s, asked.source, asked.target)
            return {"success": True}

        return await gate(request, Suggestion, work)

    @app.post("/detect", openapi_extra=described(Detection, *BODIES))
    async def detect(request: Request) -> Response:
        """Answer a list with the text's likeliest `language`, and a `confidence` from 0 to 100."""
        return await gate(request, Detection, lambda asked: [service.detect(asked.q)])

    @app.post("/translate_file", openapi_extra=described(FileTranslation, "multipart/form-data"))
    async def translate_file(request: Request) -> Response:
        """Answer `translatedFileUrl`, where the translation waits for a while, and a `count` of its texts."""

        def work(asked: FileTranslation) -> dict[str, str]:
            content, tally, language = service.translate_file(
                asked.filename, asked.file, asked.source, asked.target
            )
            path = PurePosixPath(asked.filename.replace("\\", "/"))
            token = downloads.add(translated_name(path.name[-100:], language), content)
            return {
                "translatedFileUrl": str(request.url_for("download_file", token=token)),
                "count": str(tally),
            }

        # Nobody could fetch a file from a server that has stopped, so that does not wait for one.
        return await gate(request, FileTranslation, work, until=app.state.stopping)

    @app.get("/download_file/{token}")
    async def download_file(token: str) -> Response:
        if not (file := downloads.get(token)):
            raise HTTPException(400, "There is no such file. It may have expired: translate it again.")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"}
        return Response(
            file.content, 200, headers | {"X-Content-Type-Options": "nosniff"}, "application/octet-stream"
        )

    @app.get("/languages")
    @app.post("/languages", include_in_schema=False)
    async def list_languages(request: Request) -> list[dict[str, Any]]:
        with suppress(ClientDisconnect):
            await read_body(request)  # A key that was sent and left unread would reset the connection.
        return languages

    @app.get("/frontend/settings")
    async def settings() -> dict[str, Any]:
        usual = (
            {"code": "auto", "name": "Auto Detect"}
            if code == UNKNOWN
            else {"code": code, "name": language_name(code)}
            for code in service.pairs[0]
        )
        return {
            "apiKeys": bool(api_key),
            "keyRequired": bool(api_key),
            "charLimit": MOST_CHARACTERS,
            "frontendTimeout": 500,
            "suggestions": bool(teaching),
            "filesTranslation": True,
            "supportedFilesFormat": list(SUFFIXES),
            "language": dict(zip(("source", "target"), usual, strict=True)),
        }

    @app.get("/health")
    @app.head("/health", include_in_schema=False)
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app
