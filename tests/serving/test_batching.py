from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from fastapi.testclient import TestClient
from servers import until

import hubmt
from hubmt.serving import app, downloads
from hubmt.serving.service import Service
from hubmt.translation.batching import AbandonedError, BatchQueue, QueuedBackend, abandoned


class Held:
    """A backend that notes its batches, and holds the first until the test lets it go."""

    def __init__(self):
        self.batches, self.go = [], Event()

    def search(self, sources, factor):
        self.batches.append([source[0] for source in sources])
        assert self.go.wait(60)
        return [source[0] // factor for source in sources]


def test_short_requests_share_the_next_batch_of_a_long_one_and_a_failure_or_a_leaver_costs_no_other():
    backend, gone = Held(), Event()
    queue = BatchQueue([backend], 8)

    def search(numbers, factor=1, event=None):
        abandoned.set(event)
        return QueuedBackend(backend, queue).search([[number] for number in numbers], factor)

    with ThreadPoolExecutor(5) as threads:
        long = threads.submit(search, range(30))
        until(lambda: backend.batches)
        asked = ([100], 1), ([200, 201], 1), ([300], 0), ([400], 1, gone)
        one, two, failing, leaving = (threads.submit(search, *arguments) for arguments in asked)
        until(lambda: len(queue.jobs) == 4)
        gone.set()
        backend.go.set()
    assert (long.result(), one.result(), two.result()) == (list(range(30)), [100], [200, 201])
    assert (type(failing.exception()), type(leaving.exception())) == (ZeroDivisionError, AbandonedError)
    assert any({8, 100, 200, 201} <= set(batch) for batch in backend.batches[1:3])
    assert max(map(len, backend.batches)) == 8
    assert not any(400 in batch for batch in backend.batches)


@pytest.fixture
def service(reverser):
    return Service([hubmt.load(reverser)], 5, None, None)


def test_a_full_server_refuses_at_once(service, monkeypatch):
    monkeypatch.setattr(app, "MOST_REQUESTS", 1)
    backend, client = Held(), TestClient(app.build_app(service))
    monkeypatch.setattr(service, "detect", lambda text: backend.search([[1]], 1))
    with ThreadPoolExecutor(1) as threads:
        first = threads.submit(client.post, "/detect", json={"q": "a"})
        until(lambda: backend.batches)
        assert client.post("/detect", json={"q": "a"}).status_code == 429
        backend.go.set()
    assert first.result().status_code == client.post("/detect", json={"q": "a"}).status_code == 200


def test_a_failure_is_logged_without_the_text(service, monkeypatch, capfd):
    monkeypatch.setattr(service, "detect", int)
    response = TestClient(app.build_app(service)).post("/detect", json={"q": "secret"})
    log = capfd.readouterr().err
    assert (response.status_code, "ValueError" in log, "secret" in log + response.text) == (500, True, False)


def test_downloads_are_dropped_by_age_and_by_size(monkeypatch):
    monkeypatch.setattr(downloads, "MOST_BYTES", 5)
    held = downloads.Downloads()
    tokens = [held.add("a.txt", b"ab") for _ in range(3)]
    assert [held.get(token) is not None for token in tokens] == [False, True, True]
    monkeypatch.setattr(downloads, "KEPT_SECONDS", -1)
    assert held.get(held.add("a.txt", b"")) is None
