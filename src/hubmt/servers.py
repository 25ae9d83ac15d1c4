"""`hubmt.serve` and `hubmt.launch_demo` are the commands `serve` and `demo`, as functions."""

import asyncio
import os
import re
import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from threading import Thread
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from hubmt import documents
from hubmt.arguments import Count
from hubmt.files import Location, listed
from hubmt.loading import load
from hubmt.loading.folders import EMBEDDED, find_model
from hubmt.messages import HubmtError, say
from hubmt.serving.app import build_app
from hubmt.serving.connections import Server
from hubmt.serving.service import Service
from hubmt.serving.teaching import Teaching
from hubmt.translation.batching import with_one_queue


class Running(NamedTuple):
    url: str
    stop: Callable[[], None]


def serve(
    model: Location | Sequence[Location] = EMBEDDED,
    *,
    host: str = "127.0.0.1",
    port: int = 5000,
    allow_origin: str | Sequence[str] = (),
    glossary: Location | None = None,
    memory: Location | Sequence[Location] | None = None,
    learn: Location | None = None,
    beams: Count = 5,
    batch_size: Count = 32,
    engine: str = "auto",
    device: Any = None,
    threads: Count | None = None,
    background: bool = False,
) -> Running:
    """Serve models until interrupted. In a notebook, or in the `background`, this returns at once."""
    origins = list(map(origin, [allow_origin] if isinstance(allow_origin, str) else allow_origin))
    with ExitStack() as opened:
        listener = opened.enter_context(listen(host, port))
        # Connections inherit this. Without it each answer on a reused one would wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        key, (host, port) = os.environ.get("HUBMT_API_KEY", ""), listener.getsockname()[:2]
        teaching = None if learn is None else Teaching(host, key, origins)
        translators = [
            load(name, device=device, threads=threads, engine=engine, learn=learn)
            for name in listed(model) or [EMBEDDED]
        ]
        service = Service(with_one_queue(translators, batch_size), beams, glossary, listed(memory))
        server = Server(build_app(service, key, origins, teaching))
        opened.pop_all()  # From here on the server closes it.
    if not key and not host.startswith(("127.", "::1")):
        say("warning: anyone who can reach this port may use the server. Set HUBMT_API_KEY to need a key.")
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    say(f"Running on {address}. {address}/docs describes the API.")
    thread = Thread(target=server.run, args=[[listener]], daemon=True)

    def stop() -> None:
        server.should_exit = True
        if thread.is_alive():
            thread.join()

    if background or in_event_loop():
        thread.start()
    else:
        server.run([listener])  # Only the main thread gets signals.
    return Running(address, stop)


def launch_demo(
    model: Location = EMBEDDED,
    *,
    host: str = "127.0.0.1",
    port: Count | None = None,
    learn: Location | None = None,
    engine: str = "auto",
    device: Any = None,
    threads: Count | None = None,
    background: bool = False,
) -> Running:
    """Serve a model's demo page as `serve` does. A notebook shows it under the cell."""
    from hubmt.demo import app as page  # The server needs neither Gradio nor torch.
    from hubmt.publishing.about import gather_about

    teaching = None if learn is None else Teaching(host, os.environ.get("HUBMT_API_KEY", ""))
    translator = load(folder := find_model(model), device=device, threads=threads, engine=engine, learn=learn)
    if on_pytorch := translator.learning.on_pytorch:
        on_pytorch()  # The heat map needs it, and a run may replace its files while the page is open.
    app = page.build_app(
        with_one_queue([translator])[0], documents, gather_about(folder, translator), teaching
    )
    try:
        page.launch(app, host, port, background)
    except (OSError, OverflowError) as error:
        raise HubmtError(
            f"the demo cannot listen on {host}, port {port or 7860}. Give another --port, or check --host."
        ) from error
    return Running(str(app.local_url).rstrip("/"), app.close)


def in_event_loop() -> bool:
    """A notebook's cells run in one, and a thread cannot have a second."""
    with suppress(RuntimeError):
        return asyncio.get_running_loop().is_running()
    return False


def origin(text: str) -> str:
    """Write it as a browser does: in lower case and ASCII, with no path and no default port."""
    if text == "*":
        return text
    with suppress(ValueError):
        url = urlsplit(text.lower())
        if url.scheme and url.hostname and url.path in ("", "/") and not re.search(r"[*@?#,\s]", text):
            host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname.encode("idna").decode()
            is_default = url.port in (None, {"http": 80, "https": 443}.get(url.scheme))
            return f"{url.scheme}://{host}" + ("" if is_default else f":{url.port}")
    raise HubmtError(f"--allow-origin {text!r} is no origin. Give one site, as in https://example.org, or *.")


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, OverflowError, TypeError) as error:
        raise HubmtError(
            f"cannot listen on {host}, port {port}. Give another --port, or check --host."
        ) from error
