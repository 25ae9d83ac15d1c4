"""Clients that stall or leave, and a server that is told to stop. The server runs in a thread."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Thread
from types import SimpleNamespace

import httpx
import psutil
import pytest
from document_samples import SLOW_MARKDOWN
from servers import until

import hubmt
from hubmt.serving import connections
from hubmt.serving.app import MOST_REQUESTS, build_app
from hubmt.serving.service import Service

ASKED = {"source": "en", "target": "de", "api_key": "key"}
STALLED = b"POST /translate HTTP/1.1\r\nHost: x\r\nContent-Length: 900000\r\n\r\n{"


@pytest.fixture
def server(reverser):
    service = Service([hubmt.load(reverser)], 1, None, None)
    running = connections.Server(build_app(service, "key"))
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener, ExitStack() as sockets:
        address = listener.getsockname()
        (thread := Thread(target=running.run, args=([listener],), daemon=True)).start()
        until(lambda: running.started)

        def send(data):
            connection = sockets.enter_context(socket.create_connection(address, 20))
            connection.sendall(data)
            return connection

        def stop():
            running.should_exit = True
            thread.join(20)
            assert not thread.is_alive()

        yield SimpleNamespace(url="http://{}:{}".format(*address), send=send, stop=stop, service=service)
        sockets.close()
        stop()


def is_closed_in_time(connection):
    try:
        connection.makefile("rb").read()
    except OSError as error:
        return not isinstance(error, TimeoutError)
    return True


def translation(server):
    return httpx.post(f"{server.url}/translate", json=ASKED | {"q": "ant bee"}, timeout=60).json()


def readers():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            found += [child] * ("documents.isolation" in " ".join(child.cmdline()))
    return found


def upload(server):
    request = httpx.Request("POST", server.url, data=ASKED, files={"file": ("a.md", SLOW_MARKDOWN)})
    head = "POST /translate_file HTTP/1.1\r\n" + "".join(map("%s: %s\r\n".__mod__, request.headers.items()))
    connection = server.send(f"{head}\r\n".encode() + request.read())
    until(readers)
    return connection, readers()[0]


def test_a_connection_that_keeps_the_server_waiting_is_closed_but_not_one_that_waits(server, monkeypatch):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.5)
    monkeypatch.setattr(connections, "TRANSFER_SECONDS", 0.5)
    half_of_a_second_request = b"GET /health HTTP/1.1\r\nHost: x\r\n\r\nGET /hea"

    def detect(text):  # It outlasts the others' time.
        stalled = map(server.send, (b"", b"POST /tra", STALLED, half_of_a_second_request))
        return all(map(is_closed_in_time, list(stalled)))

    monkeypatch.setattr(server.service, "detect", detect)
    assert httpx.post(f"{server.url}/detect", json=ASKED | {"q": "a"}, timeout=60).json() == [True]


def test_stalled_requests_keep_out_nobody_who_has_the_key(server, monkeypatch):
    monkeypatch.setattr(connections, "MOST_WAITING", 2 * MOST_REQUESTS)
    stalled = [server.send(STALLED) for _ in range(2 * MOST_REQUESTS + 10)]
    assert translation(server) == {"translatedText": "bee ant", "problems": []}
    assert len(connections.Connection.waiting) <= 2 * MOST_REQUESTS
    assert is_closed_in_time(stalled[0])


def test_stalled_requests_hold_only_so_much_memory(server, monkeypatch):
    monkeypatch.setattr(connections, "MOST_WAITING_BYTES", 100_000)
    stalled = [server.send(STALLED + b" " * 30_000) for _ in range(5)]
    assert is_closed_in_time(stalled[0])
    assert translation(server) == {"translatedText": "bee ant", "problems": []}


def test_a_file_is_read_no_further_when_its_client_leaves(server, monkeypatch):
    monkeypatch.setattr("hubmt.documents.isolation.MOST_SECONDS", 1000)
    connection, reader = upload(server)
    assert translation(server) == {"translatedText": "bee ant", "problems": []}
    connection.close()
    until(lambda: not reader.is_running())


def test_stopping_waits_for_no_file_and_no_stalled_request(server, monkeypatch):
    monkeypatch.setattr(connections, "STOPPING_SECONDS", 0.2)
    stalled, (connection, reader) = server.send(STALLED), upload(server)
    with ThreadPoolExecutor(1) as threads:
        answer = threads.submit(connection.makefile("rb").read)
        server.stop()
    assert b"503" in answer.result() and is_closed_in_time(stalled) and not reader.is_running()
