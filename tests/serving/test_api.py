"""A real server with two models, a glossary, a memory and a key."""

import os
import random
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import httpx
import pytest
from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI
from playwright.sync_api import expect
from servers import browser_at, serving

import hubmt

KEY = "sésame"
ASKED = {"source": "en", "target": "de", "api_key": KEY}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Another origin than the server's, with an empty page."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path_factory.mktemp("site"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as pages:
        Thread(target=pages.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{pages.server_port}"
        pages.shutdown()


@pytest.fixture(scope="module")
def server(reverser, published, site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    (folder / "terms.csv").write_text("en,de\nyak,Grunzochse\n")
    (folder / "memory.csv").write_text("en,de\nGood day.,Guten Tag.\n")
    command = [Path(sys.executable).parent / "hubmt", "serve", "--model", reverser]
    command += ["--model", published("nllb")]
    command += ["--port=0", "--glossary=terms.csv", "--memory=memory.csv"]
    command += ["--allow-origin=HTTPS://Example.org:443/", f"--allow-origin={site}"]
    with (
        serving(command, folder, HUBMT_API_KEY=KEY) as (address, _),
        httpx.Client(base_url=address, timeout=120) as client,
    ):
        yield SimpleNamespace(address=address, get=client.get, post=client.post, log=folder / "log")


def answer(server, **fields):
    response = server.post("/translate", json=ASKED | fields)
    assert response.status_code == 200, response.text
    return response.json()


def test_the_answer_names_its_problems(server):
    """The model gives these two words back as they are."""
    expected = [{"kind": "untranslated", "text": "ant ant"}]
    assert answer(server, q=["ant bee", "ant ant"])["problems"] == [[], expected]
    assert answer(server, q="<p>ant ant</p>", format="html")["problems"] == expected


def test_the_answer_has_the_shape_of_the_question(server):
    assert answer(server, q="ant bee") == {"translatedText": "bee ant", "problems": []}
    assert answer(server, q=["ant bee", "", "yak", "Good day."]) == {
        "translatedText": ["bee ant", "", "Grunzochse", "Guten Tag."],
        "problems": [[]] * 4,
    }
    assert answer(server, q=[]) == {"translatedText": [], "problems": []}
    assert answer(server, q="cat dog", source="en-US", target="fr")["translatedText"] == "chat chien"
    page = "<p class='x'>ant\n bee</p><code>ant bee</code>"
    assert answer(server, q=[page], format="html")["translatedText"] == [page.replace("ant\n bee", "bee ant")]
    form = server.post("/translate", data=ASKED | {"q": ["ant bee", "cat dog"], "alternatives": "2"}).json()
    assert (form["translatedText"], max(map(len, form["alternatives"]))) == (["bee ant", "dog cat"], 2)
    assert "bee ant" not in form["alternatives"][0]


def test_text_is_read_as_it_was_sent(server):
    form = f"q=Größe “x”&source=de&target=de&api_key={KEY}".encode()
    assert server.post("/translate", content=form).json() == {"translatedText": "Größe “x”", "problems": []}
    page = '<meta charset="iso-8859-1"><code>ö</code> <a href="/tags/ant">#<span>ant</span></a>'
    assert answer(server, q=page, format="html")["translatedText"] == page


def test_a_language_is_detected(server):
    found = answer(
        server,
        q=["The dog is in the house with the cat.", "Le chien est dans la maison avec le chat."],
        source="auto",
    )
    assert [one["language"] for one in found["detectedLanguage"]] == ["en", "fr"]
    [one] = server.post("/detect", data={"q": "El perro está en la casa con el gato.", "api_key": KEY}).json()
    assert one["language"] == "es"
    assert 1 < one["confidence"] <= 100


def test_the_server_describes_itself(server):
    languages = {one["code"]: one for one in server.get("/languages").json()}
    assert (languages["de"]["name"], languages["en"]["targets"][0]) == ("German", "de")
    assert "fr" in languages["en"]["targets"]
    assert server.get("/health").json() == {"status": "ok"}
    settings = server.get("/frontend/settings").json()
    assert (settings["keyRequired"], ".po" in settings["supportedFilesFormat"]) == (True, True)
    with browser_at(server.address) as page:  # It can reach nothing but the server.
        page.goto(f"{server.address}/docs")
        expect(page.get_by_text("/translate_file").first).to_be_visible()


def test_only_the_pages_of_a_named_origin_may_read_an_answer(server, site):
    fetch = """([url, asked]) => fetch(url, {
        method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(asked),
    }).then((answer) => answer.json())"""
    with browser_at(site) as page:
        page.route(f"{server.address}/**", lambda route: route.continue_())
        url = f"{server.address}/translate"
        assert page.evaluate(fetch, [url, ASKED | {"q": "ant bee"}]) == {
            "translatedText": "bee ant",
            "problems": [],
        }
        assert "api_key" in page.evaluate(fetch, [url, {}])["error"]
    for origin, allowed in (("https://example.org", True), ("https://example.org.example", False)):
        headers = server.get("/languages", headers={"Origin": origin}).headers
        assert headers.get("access-control-allow-origin") == (origin if allowed else None)


def test_a_file_is_translated_and_fetched_under_its_own_name(server):
    upload = {"file": ("../é x.md", b"# ant bee\r\n")}
    answer = server.post("/translate_file", data=ASKED, files=upload).json()
    assert answer["count"].startswith("Segments: translated 1,")
    download = server.get(answer["translatedFileUrl"])
    assert download.content == b"# bee ant\r\n"
    assert download.headers["content-disposition"] == "attachment; filename*=UTF-8''%C3%A9%20x.de.md"
    assert server.get("/download_file/other.md").status_code == 400


def test_two_published_clients_work_unchanged(server):
    one = LibreTranslateAPI(server.address, KEY)
    assert one.translate("ant bee", "en", "de") == "bee ant"
    assert one.detect("The dog is in the house.")[0]["language"] == "en"
    assert {"en", "de"} <= {language["code"] for language in one.languages()}
    other = LibreTranslator("en", "de", KEY, custom_url=f"{server.address}/")
    assert other.translate_batch(["ant bee", "cat dog"]) == ["bee ant", "dog cat"]


@pytest.mark.parametrize(
    ("route", "sent", "status", "cause"),
    [
        ("/translate", {"json": ASKED | {"q": "a", "api_key": "sesame"}}, 403, "api_key"),
        ("/detect", {"json": {"q": "a"}}, 403, "api_key"),
        ("/translate", {"json": ASKED}, 400, "q is missing"),
        ("/translate", {"json": ASKED | {"q": [1]}}, 400, "q is not valid"),
        ("/translate", {"json": ASKED | {"q": "a", "target": "tlh"}}, 400, "'tlh' is not supported"),
        ("/translate", {"json": ASKED | {"q": "a", "source": "xx", "target": "xx"}}, 400, "'xx'"),
        ("/translate", {"json": ASKED | {"q": f"&#{'9' * 5000}; a", "format": "html"}}, 400, "too long"),
        ("/translate", {"json": ASKED | {"q": "a", "format": "pdf"}}, 400, "format"),
        ("/translate", {"json": ASKED | {"q": "a" * 50_001}}, 400, "50,000 characters"),
        ("/translate", {"json": ASKED | {"q": "<!-- a", "format": "html"}}, 400, "never ends"),
        ("/translate", {"content": b'{"q": "\\ud800"}', "params": ASKED}, 400, "q is not valid"),
        ("/translate", {"content": b"{" * 10}, 400, "not valid JSON"),
        ("/translate", {"content": b"a" * 5_000_001}, 400, "larger than 5 MB"),
        (
            "/translate",
            {"content": b"a", "headers": {"content-type": "multipart/form-data"}},
            400,
            "boundary",
        ),
        (
            "/translate",
            {"content": b"a", "headers": {"content-type": "multipart/form-data; boundary=x"}},
            400,
            "",
        ),
        ("/translate_file", {"data": ASKED, "files": {"file": ("a.exe", b"a")}}, 400, "must end in"),
        ("/translate_file", {"data": ASKED, "files": {"file": ("en.rst", b"a: b")}}, 400, "must end in"),
        ("/translate_file", {"data": ASKED, "files": {"file": ("a.txt", b"ant\n" * 10**6)}}, 400, "500,000"),
        ("/translate_file", {"data": ASKED, "files": {"file": ("a.json", b"{")}}, 400, "line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_its_status_and_a_cause(server, route, sent, status, cause):
    response = server.post(route, **sent)
    assert (response.status_code, cause in response.json()["error"]) == (status, True)


def test_clients_at_once_get_the_offline_translations_and_no_text_is_logged(server, reverser, toy):
    with ThreadPoolExecutor(16) as threads:
        found = threads.map(lambda text: answer(server, q=text)["translatedText"], toy.test_sources)
    assert list(found) == hubmt.load(reverser).translate(toy.test_sources)
    server.post("/translate", params=ASKED | {"q": "ant secret"})
    assert "secret" not in server.log.read_text()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_an_export_is_served_without_torch_and_sigterm_finishes_the_work_in_hand(
    cli, reverser, toy, tmp_path
):
    assert cli("export", reverser, "--format=ctranslate2", "--output-dir", tmp_path / "export").code == 0
    code = "import sys; sys.modules['torch'] = None; from hubmt.cli import main; main()"
    with serving(["-c", code, "serve", "--model=export", "--port=0"], tmp_path, sys.executable) as (
        address,
        process,
    ):
        texts = random.Random(0).sample(toy.train_sources, 200)
        request = httpx.Request("POST", address, json=ASKED | {"q": texts})
        with socket.create_connection((request.url.host, request.url.port), 60) as connection:
            head = "POST /translate HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\n"
            head += f"Content-Length: {len(request.content)}"
            connection.sendall(f"{head}\r\n\r\n".encode())
            assert b"100 Continue" in connection.recv(100)  # Now the request is in hand.
            process.send_signal(signal.SIGTERM)
            time.sleep(0.3)
            connection.sendall(request.content)
            assert b'{"translatedText":["' in connection.makefile("rb").read()
        process.wait(60)


def test_bad_flags_get_one_clear_line(cli, reverser, tmp_path):
    for origin in ("example.org", "https://example.org/page", "https://*.example.org", "http://a:port"):
        assert "is no origin" in cli.refusal("serve", "--allow-origin", origin)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli.refusal("serve", "--port", taken.getsockname()[1])
    assert "does not exist" in cli.refusal(
        "serve", "--model", reverser, "--port=0", "--glossary", tmp_path / "a.csv"
    )
