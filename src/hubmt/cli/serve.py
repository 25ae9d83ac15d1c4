"""Serve models over HTTP to any tool that can call LibreTranslate."""

import argparse
import os
import re
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from hubmt.cli.options import (
    DEVICE,
    LOOKUPS,
    add_shared,
    chosen_model,
    whole_number,
)
from hubmt.messages import HubmtError, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", action="extend", nargs="+", help="folders, Hub ids or en-de (default); repeatable")
    add("--port", type=whole_number, default=5000, metavar="N", help="0 takes a free one (default: 5000)")
    add(
        "--allow-origin",
        action="append",
        default=[],
        type=origin,
        metavar="URL",
        help="let the pages of this site call the server, such as https://example.org; repeatable",
    )
    add_shared(parser, "--batch-size", default=32)
    add_shared(parser, "--host", *LOOKUPS, "--learn", "--beams", *DEVICE)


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
    raise argparse.ArgumentTypeError(f"{text!r} is no origin. Give one site, as in https://example.org, or *")


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, OverflowError, TypeError) as error:
        raise HubmtError(
            f"cannot listen on {host}, port {port}. Give another --port, or check --host."
        ) from error


def run(arguments: argparse.Namespace) -> None:
    from hubmt.loading import open_translator
    from hubmt.serving.app import build_app
    from hubmt.serving.connections import Server
    from hubmt.serving.service import Service
    from hubmt.serving.teaching import Teaching
    from hubmt.translation.batching import with_one_queue

    with listen(arguments.host, arguments.port) as listener:
        # Connections inherit this. Without it each answer on a reused one would wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        names, key = arguments.model or [chosen_model(arguments)], os.environ.get("HUBMT_API_KEY", "")
        host, port = listener.getsockname()[:2]
        teaching = None if arguments.learn is None else Teaching(host, key, arguments.allow_origin)
        opened = [
            open_translator(one, None, arguments.device, arguments.threads, bare=True, learn=arguments.learn)
            for one in names
        ]
        models = with_one_queue(opened, arguments.batch_size)
        service = Service(models, arguments.beams, arguments.glossary, arguments.memory)
        app = build_app(service, key, arguments.allow_origin, teaching)
        if not key and not host.startswith(("127.", "::1")):
            say(
                "warning: anyone who can reach this port may use the server. Set HUBMT_API_KEY to need a key."
            )
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        say(f"Running on {address}. {address}/docs describes the API.")
        Server(app).run([listener])
