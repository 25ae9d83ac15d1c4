"""Corrections through the server and the demo."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import gradio as gr
import httpx
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect
from servers import browser_at, serving, until

import hubmt
from hubmt.cli import main
from hubmt.serving.app import build_app
from hubmt.serving.service import Service
from hubmt.serving.teaching import Teaching

PAIR = {"source": "en", "target": "de"}
ASKED = PAIR | {"q": "ant %s", "s": "Ameise %s"}


@pytest.fixture
def client(reverser, tmp_path):
    def made(teaching, key=""):
        service = Service([hubmt.load(reverser, learn=tmp_path)], 5, None, None)
        return TestClient(build_app(service, key, (), teaching), base_url="http://127.0.0.1:5000")

    return made


def test_suggestions_are_off_unless_they_are_asked_for(client, tmp_path):
    server = client(None)
    assert server.post("/suggest", data=ASKED).status_code == 403
    assert server.get("/frontend/settings").json()["suggestions"] is False
    assert not list(tmp_path.iterdir())


def test_a_suggestion_is_used_at_once_or_refused_with_the_reason(client):
    server = client(Teaching("127.0.0.1", ""))
    assert server.get("/frontend/settings").json()["suggestions"] is True
    assert server.post("/suggest", data=ASKED).json() == {"success": True}
    for change, reason in (({"s": ""}, "empty"), ({"s": "Ameise"}, "'%s'"), ({"target": "fi"}, "'fi'")):
        response = server.post("/suggest", json=ASKED | change)
        assert (response.status_code, reason in response.json()["error"]) == (400, True)
    assert server.post("/translate", json=ASKED).json()["translatedText"] == "Ameise %s"


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://example.org"},
        {"origin": "null"},
        {"host": "example.org"},
        {"x-forwarded-proto": "https"},
        {"x-forwarded-host": "example.org"},
        {"via": "1.1 proxy"},
    ],
)
def test_teaching_from_another_site_or_through_a_proxy_needs_the_key(client, headers):
    assert client(Teaching("::1", "", ["*"])).post("/suggest", data=ASKED, headers=headers).status_code == 403
    server = client(Teaching("127.0.0.1", "secret"), "secret")
    statuses = [
        server.post("/suggest", data=ASKED | {"api_key": key}, headers=headers).status_code
        for key in ("", "wrong", "secret")
    ]
    assert statuses == [403, 403, 200]


def test_learning_beyond_loopback_does_not_start_without_a_key(cli, tmp_path):
    assert "HUBMT_API_KEY" in cli.refusal("demo", "--host=0.0.0.0", "--learn", tmp_path / "new")
    assert not list(tmp_path.iterdir())


def test_the_rate_is_limited(client, monkeypatch):
    monkeypatch.setattr("hubmt.serving.teaching.MOST_A_MINUTE", 2)
    server = client(teaching := Teaching("localhost", ""))
    assert [server.post("/suggest", data=ASKED).status_code for _ in range(3)] == [200, 200, 429]
    teaching.times[0] -= 60
    assert server.post("/suggest", data=ASKED).status_code == 200


def test_a_killed_server_loses_no_correction_that_it_acknowledged(reverser, tmp_path):
    acknowledged, numbers = {}, count()

    def correct(address):
        with suppress(httpx.TransportError), httpx.Client(base_url=address, timeout=60) as http:
            for number in numbers:
                asked = PAIR | {"q": f"ant bee {number}", "s": f"Biene {number}"}
                http.post("/translate", json=asked).raise_for_status()
                http.post("/suggest", json=asked).raise_for_status()
                acknowledged[asked["q"]] = asked["s"]

    command = [
        Path(sys.executable).parent / "hubmt",
        "serve",
        "--model",
        reverser,
        "--port=0",
        "--learn=kept",
    ]
    with ThreadPoolExecutor(8) as pool, serving(command, tmp_path) as (address, _):
        clients = [pool.submit(correct, address) for _ in range(8)]
        until(lambda: len(acknowledged) > 20)
    assert [one.result() for one in clients] == [None] * 8
    restarted = hubmt.load(reverser, learn=tmp_path / "kept")
    assert restarted.translate(list(acknowledged)) == list(acknowledged.values())


def test_a_visitor_corrects_a_translation_in_place(reverser, tmp_path, monkeypatch):
    apps = []
    monkeypatch.setenv("HUBMT_API_KEY", "secret")
    monkeypatch.setattr(gr.Blocks, "block_thread", lambda app: apps.append(app))
    main(["demo", "--model", str(reverser), "--learn", str(tmp_path)])
    with browser_at(apps[0].local_url) as page:
        shown, status = page.locator("#translation .text"), page.locator("#corrected")
        translate = page.get_by_role("button", name="Translate", exact=True)
        page.locator("#source textarea").fill("ant bee")
        expect(page.locator("#save")).to_be_hidden()
        translate.click()
        draft = shown.inner_text()
        shown.fill("<Ameise> & Biene")
        page.locator("#save").click()
        expect(status).to_contain_text("key is missing")
        translate.click()
        expect(shown).to_have_text(draft)
        shown.fill("<Ameise> & Biene")
        page.locator("#key input").fill("secret")
        page.locator("#save").click()
        expect(status).to_contain_text("Saved")
        page.locator("#source textarea").fill("ant bee\nant bee")
        translate.click()
        expect(shown).to_have_text("<Ameise> & Biene\n<Ameise> & Biene")
        expect(status).not_to_contain_text("Saved")
    apps[0].close()
    assert (tmp_path / "en-de.jsonl").read_text().count("\n") == 1
