"""Time `hubmt serve` with 32 clients, beside offline translation and the server with batching off.

    python benchmarks/serving.py ../shared/data/multi30k/test.en [--model MODEL] [--python OTHER]
    python benchmarks/serving.py ../shared/data/multi30k/test.en --soak 10000

The soak mixes sound, malformed, oversized and abandoned requests. Time on an idle machine.
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from operator import eq
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import hubmt

CLIENTS = 32
CONNECTIONS: dict[Any, Any] = {}  # A reader and a writer for each client.


@contextmanager
def server(model: str, *flags: str, python: str = sys.executable) -> Iterator[tuple[int, psutil.Process]]:
    command = [
        python,
        "-c",
        "from hubmt.cli import main; main()",
        "serve",
        f"--model={model}",
        "--port=0",
        *flags,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            yield int(re.findall(r":(\d+)\.", process.stderr.readline())[0]), psutil.Process(process.pid)
        finally:
            process.terminate()
            sys.stderr.write(process.communicate()[1])


async def post(port: int, body: bytes, length: int | None = None, leave: bool = False) -> tuple[int, Any]:
    """A bare client, since the clients share the machine with the server. Each keeps its connection open."""
    client = asyncio.current_task()
    reader, writer = CONNECTIONS.pop(client, None) or await asyncio.open_connection("127.0.0.1", port)
    head = f"POST /translate HTTP/1.1\r\nHost: x\r\nContent-Length: {length or len(body)}\r\n"
    writer.write(f"{head}Content-Type: application/json\r\n\r\n".encode() + body)
    status, answer = 0, None
    if not leave:
        headers = await reader.readuntil(b"\r\n\r\n")
        content = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", headers)[0]))
        status, answer = int(headers.split()[1]), json.loads(content)
    if leave or length:
        writer.close()
    else:
        CONNECTIONS[client] = reader, writer
    return status, answer


def asking(text: Any, **fields: Any) -> bytes:
    return json.dumps({"q": text, "source": "en", "target": "de"} | fields).encode()


def by_clients(send: Callable[[int], Awaitable[Any]], count: int) -> list[Any]:
    async def run() -> list[Any]:
        found, numbers = [None] * count, iter(range(count))

        async def client() -> None:
            for number in numbers:
                found[number] = await send(number)

        await asyncio.gather(*(client() for _ in range(CLIENTS)))
        while CONNECTIONS:
            CONNECTIONS.popitem()[1][1].close()
        return found

    return asyncio.run(run())


def served(model: str, sources: list[str], expected: list[str], *flags: str, **install: str) -> float:
    async def timed(number: int) -> tuple[str, float]:
        started = time.perf_counter()
        return (await post(port, asking(sources[number])))[1]["translatedText"], time.perf_counter() - started

    with server(model, *flags, **install) as (port, _):
        by_clients(timed, CLIENTS)
        started = time.perf_counter()
        answers, seconds = zip(*by_clients(timed, len(sources)), strict=True)
        speed = len(sources) / (time.perf_counter() - started)
    median, worst = 1000 * np.percentile(seconds, [50, 99])
    name = " ".join(["served", *flags, *install.values()])
    print(
        f"{name}: {speed:.1f} sentences a second, median {median:.0f} ms, 99th percentile "
        f"{worst:.0f} ms, {sum(map(eq, answers, expected))} of {len(sources)} as offline"
    )
    return speed


def soak(model: str, sources: list[str], expected: list[str], count: int) -> None:
    outcomes, memory = Counter[str](), list[int]()

    async def send(number: int) -> None:
        rng = random.Random(number)
        rows = rng.sample(range(len(sources)), rng.choice([1, 1, 2]))
        sound = asking([sources[row] for row in rows])
        junk: Any = rng.choice([None, 1, [], {}, [[]], "", "\ud800", "-", "x" * 40, 1e99, ["a", None]])
        kinds = {
            "sound": lambda: post(port, sound),
            "cut short": lambda: post(port, sound[: rng.randrange(1, len(sound))]),
            "random bytes": lambda: post(port, rng.randbytes(50)),
            "a wrong field": lambda: post(port, asking("A dog.", **{rng.choice(FIELDS): junk})),
            "too much text": lambda: post(port, asking("word " * 11_000)),
            "too large": lambda: post(port, b"", 10**9),
            "left while sending": lambda: post(port, sound[:9], len(sound), leave=True),
            "left while waiting": lambda: post(port, asking(rng.sample(sources, 30)), leave=True),
        }
        [kind] = rng.choices(list(kinds), [4, *[1] * (len(kinds) - 1)])
        status, answer = await kinds[kind]()
        wrong = (
            kind == "sound" and status == 200 and answer["translatedText"] != [expected[row] for row in rows]
        )
        outcomes[f"{kind}: {'WRONG' if wrong else status or 'no answer awaited'}"] += 1
        if (number + 1) % (count // 10) == 0:
            memory.append(process.memory_info().rss // 10**6)

    with server(model) as (port, process):
        by_clients(send, count)
    print(
        *(f"{name}: {number}" for name, number in sorted(outcomes.items())), f"memory, MB: {memory}", sep="\n"
    )


FIELDS = "q", "source", "target", "format", "alternatives", "api_key"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time or soak hubmt serve.")
    parser.add_argument("text", type=Path, help="English sentences, one on each line")
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--sentences", type=int, default=1000)
    parser.add_argument("--soak", type=int, metavar="N", help="send this many mixed requests instead")
    parser.add_argument("--python", help="that of another install of hubmt, to compare with")
    arguments = parser.parse_args()
    lines = arguments.text.read_text(encoding="utf-8").splitlines()[: arguments.sentences]
    (translator := hubmt.load(arguments.model)).translate(lines[:CLIENTS])
    began = time.perf_counter()
    translations = translator.translate(lines)
    offline = len(lines) / (time.perf_counter() - began)
    if arguments.soak:
        soak(arguments.model, lines, translations, arguments.soak)
        sys.exit()
    print(f"offline: {offline:.1f} sentences a second")
    batched = served(arguments.model, lines, translations)
    alone = served(arguments.model, lines[:200], translations, "--batch-size=1")
    print(f"{batched / offline:.0%} of offline, and {batched / alone:.2f} times the server with batching off")
    if arguments.python:
        other = served(arguments.model, lines, translations, python=arguments.python)
        print(f"{batched / other:.2f} times the other install's server")
