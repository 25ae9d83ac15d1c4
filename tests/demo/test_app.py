"""The demo as its users meet it: in a browser, through its API, and as the files of a Space."""

import os
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import gradio as gr
import pytest
from document_samples import SAMPLES
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect
from servers import browser_at, serving, until

import hubmt
from hubmt.cli import main
from hubmt.demo.actions import Actions
from hubmt.demo.terms import GlossaryError, fitted_terms, read_terms, unused_terms
from hubmt.demo.views import translation_pane
from hubmt.translation.steps import run_steps

SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>{}</i>\n"


@pytest.fixture(scope="module")
def demo(reverser, tmp_path_factory):
    """The command runs in this process, so that a test can hold its model back."""
    apps = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("demo")))
        patch.setattr(gr.Blocks, "block_thread", lambda app: apps.append(app))
        main(["demo", "--model", str(reverser)])
        assert apps[0].server_name == "127.0.0.1"
        yield apps[0].local_url
        apps[0].close()


@pytest.fixture
def page(demo):
    with browser_at(demo) as page:
        yield page


@pytest.fixture
def model(monkeypatch):
    """It notes what it has `read`, holds `owl` back until it is `released`, and doubts only `pig`."""
    real, model = run_steps, SimpleNamespace(released=Event(), read=[])

    def run(steps, context, segments):
        model.read += (texts := [segment.text for segment in segments])
        if any("owl" in text for text in texts):
            model.released.wait()
        results = zip(texts, real(steps, context, segments), strict=True)
        return [[replace(one, confidence=float("pig" not in text)) for one in own] for text, own in results]

    monkeypatch.setattr("hubmt.translation.translator.run_steps", run)
    yield model
    model.released.set()


def serving_space(hub, space, folder):
    """Fetch a Space's files, and run them without hubmt.

    With SPACE_PYTHON, a clean environment's interpreter, it first installs the Space's requirements.
    """
    for name, content in hub.files(space, "space").items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    if python := os.environ.get("SPACE_PYTHON"):
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "-r", folder / "requirements.txt"], check=True
        )
    code = "import runpy, sys; sys.modules['hubmt'] = None; runpy.run_path('app.py', run_name='__main__')"
    return serving(["-c", code], folder, python)


def translate(page, text):
    page.locator("#source textarea").fill(text)
    page.get_by_role("button", name="Translate", exact=True).click()


def choose_file(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(path)
    expect(page.locator("#chosen, #too-large").filter(has_text=path.name)).to_be_visible()


def test_a_visitor_on_a_phone_translates_text_and_never_sees_a_stale_answer(page, model):
    shown = page.locator("#translation .text")
    translate(page, " ")
    expect(page.locator("#translation")).to_contain_text("There is no text")
    translate(page, "owl bee")
    expect(page.locator("#translation .progress-text")).to_be_visible()
    model.released.set()
    expect(shown).to_have_text("bee owl")
    translate(page, "ant bee cat")
    expect(shown).to_have_text("cat bee ant")
    expect(page.locator("#about")).to_contain_text("Toy terms")
    page.get_by_role("button", name="Technical details").click()
    expect(page.locator("#attention th")).to_have_text(["ant", "bee", "cat", "cat", "bee", "ant"])
    scores = page.locator("#alternatives b").all_inner_texts()
    assert (len(scores), scores) == (5, sorted(scores, reverse=True))
    expect(page.locator("#signatures")).to_contain_text("nrefs:1|case:mixed")

    page.locator("#source textarea").press("x")
    expect(shown).to_have_count(0)
    expect(page.locator("#alternatives li")).to_have_count(0)

    page.get_by_role("button", name="Glossary").click()
    page.locator("#glossary textarea").fill("bee = Biene, ant = Ameise")
    translate(page, "ant bee")
    expect(page.locator("#translation")).to_contain_text("Line 1 of the glossary")
    page.locator("#glossary textarea").fill("Bee = <i>Biene\n<b>gnu = Gnu")
    page.locator("#source textarea").fill("ant <img src=x onerror=document.title='hit'> bee")
    page.locator("#source textarea").press("Shift+Enter")
    expect(shown).to_contain_text("<img src=x")
    expect(shown).to_contain_text("<i>Biene")
    expect(page.locator("#translation .unused q")).to_have_text("<b>gnu")
    assert page.locator("#translation img, #alternatives img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    page.reload()  # Gradio does this after a cut in the network.
    expect(page.locator("#source textarea")).to_have_value(re.compile("ant <img"))
    expect(page.locator("#glossary textarea")).to_be_visible()
    page.get_by_role("button", name="Translate", exact=True).click()
    expect(shown).to_contain_text("<i>Biene")


def test_what_the_page_says_of_a_file_is_always_of_the_chosen_one(page, model, tmp_path):
    status, link = page.locator("#status"), page.locator("#download a")
    button = page.get_by_role("button", name="Translate the file")
    page.get_by_role("tab", name="Document").click()

    def choose(name, content):
        (tmp_path / name).write_text(content, newline="\r\n")
        choose_file(page, tmp_path / name)

    choose("big.txt", "a" * 6 * 10**6)
    expect(page.get_by_text("big.txt is larger than 5 MB")).to_be_visible()
    for name, cause in (("empty.txt", "no text to translate"), ("app.toml", "Choose a file that ends in")):
        choose(name, " ")
        expect(page.get_by_role("alert")).to_have_count(0)
        button.click()
        expect(status).to_contain_text(cause)

    # The shortest lines are translated first, a block at a time.
    choose("slow.txt", "owl\n" + "".join(f"ant bee {number}\n" for number in range(300)) + "hen " * 9)
    expect(page.get_by_role("alert")).to_have_count(0)
    button.click()
    expect(status.locator("progress")).to_be_visible()
    until(lambda: "owl" in model.read)
    choose("film.srt", SRT.format("dog eel pig"))
    expect(status.locator("progress")).to_have_count(0)
    button.click()
    expect(status).to_contain_text("translated 1, reused 0, doubted 1")
    model.released.set()
    with page.expect_download() as download:
        link.click()
    assert download.value.suggested_filename == "film.de.srt"
    assert download.value.path().read_bytes().decode() == SRT.format("pig eel dog").replace("\n", "\r\n")

    choose("sure.txt", "ant bee")
    expect(link).to_have_count(0)
    button.click()
    expect(link).to_be_visible()
    expect(status).to_contain_text("translated 1, reused 0, doubted 0")
    assert not any("hen" in text for text in model.read)


@pytest.mark.parametrize(
    "line", ["a b=c", " a  b = c ", "a b\tc", "a b\t= c", "a b -> c", "a b => c", "a b→c"]
)
def test_a_glossary_line_may_be_typed_in_several_ways(line):
    assert read_terms(f"\r\n{line}\r\n") == {"a b": "c"}


@pytest.mark.parametrize("line", ["dog", "dog: Hund", "dog =", "= Hund", "a = b; c = d", "a\tb\tc", "x = z"])
def test_a_glossary_line_that_is_not_one_new_term_is_refused(line):
    with pytest.raises(GlossaryError, match="Line 3 "):
        read_terms(f"x = y\n\n{line}")


def test_a_term_that_opens_with_a_capital_stands_for_the_word_unless_the_text_has_the_name(reverser):
    translator, terms = hubmt.load(reverser), {"Dog": "Wauzi", "Bill": "Bill", "IT": "EDV", "Cat": "Mieze"}
    text = "Bill gave it to the dog and the cats, with the bill."
    fitted = fitted_terms(terms, [text], translator)
    assert list(fitted) == ["dog", "Bill", "IT", "cat"]
    assert unused_terms(fitted, {text: "Bill gab es Wauzi und den Katzen."}, translator) == ["IT", "cat"]
    assert unused_terms(fitted, {text: "Bill gab es Wauzi und den Miezen."}, translator) == ["IT"]


def test_each_sentence_is_searched_once_for_all_three_views(monkeypatch):
    translator, searched = hubmt.load(engine="torch"), []
    sure, doubtful, also_sure = sentences = "A dog runs.", "Xqzv blorft wug zzkrt.", "A man sings."
    expected, real = translator.translate(sentences), translator.backend.search

    def search(sources, *others):
        searched.extend(sources)
        return real(sources, *others)

    monkeypatch.setattr(translator.backend, "search", search)
    answer = Actions(translator, None, None).show(f"\nwww.example.org\n{sure} {doubtful}\n{also_sure}", 5, "")
    pane, others, heat_map = answer["views"]
    assert len(searched) == 3
    assert "{} <mark>{}</mark>\n{}".format(*expected) in pane
    assert f"{expected[0]} <i>(chosen)" in others and others.count("<li>") > 1
    assert "<bdi>dog</bdi>" in heat_map and "<bdi>Hund</bdi>" in heat_map


def test_only_the_doubtful_sentences_are_marked():
    assert "A <mark>b &amp; c.</mark> D." in translation_pane("A b & c. D.", {"b & c.": ()}, has_doubts=True)
    assert "<mark>" not in translation_pane("A b.", {}, has_doubts=False)


def test_twenty_clients_at_once_each_get_their_own_answer(demo, reverser, toy):
    clients, sources = (
        [Client(demo, verbose=False, analytics_enabled=False) for _ in range(20)],
        toy.test_sources[:20],
    )
    with ThreadPoolExecutor(20) as threads:
        answers = threads.map(
            lambda client, text: client.predict(text, api_name="/translate"), clients, sources
        )
    assert list(answers) == hubmt.load(reverser).translate(sources)


def test_the_limits_hold_for_the_api_too(demo, tmp_path):
    client = Client(demo, verbose=False, analytics_enabled=False, download_files=tmp_path)

    def upload(name, content):
        (tmp_path / name).write_bytes(content)
        return Path(client.predict(handle_file(tmp_path / name), api_name="/translate_file"))

    windows = "\ufeff{}\r\n\r\n- {}\r\n".format
    assert (
        upload("a.TXT", windows("ant bee", "cat dog").encode()).read_bytes()
        == windows("bee ant", "dog cat").encode()
    )
    assert upload("a.html", b"<p>ant bee</p>").read_bytes() == b"<p>bee ant</p>"
    for call, cause in [
        (lambda: client.predict("a" * 5001, api_name="/translate"), "the limit is 5,000"),
        (lambda: client.predict("ant", 500, api_name="/translate"), "10"),
        (lambda: client.predict("ant", 1.5, api_name="/translate"), "whole number"),
        (lambda: upload("b.txt", b"ant \xff"), "not UTF-8"),
        (lambda: upload("c.srt", b"ant bee"), "holds no subtitles"),
        (lambda: upload("d.txt", b"ant bee " * 30_000), "over 200,000 characters"),
    ]:
        with pytest.raises((AppError, ValueError), match=cause):
            call()


def test_the_space_of_a_pretrained_model_has_language_menus(published, hub, tmp_path):
    hubmt.push(published("nllb"), "me/nllb", space="me/nllb")
    with (
        serving_space(hub, "me/nllb", tmp_path) as (address, _),
        browser_at(address) as page,
    ):
        page.locator("#to input").fill("French")
        page.get_by_role("option", name="French (fra_Latn)").click()
        translate(page, "cat dog")
        expect(page.locator("#translation .text")).to_have_text("chat chien")
        page.get_by_role("button", name="Swap").click()
        expect(page.locator("#source textarea")).to_have_value("chat chien")
        expect(page.locator("#from input")).to_have_value("French (fra_Latn)")
        expect(page.locator("#translation .text")).to_have_count(0)
        client = Client(address, verbose=False, analytics_enabled=False)
        assert client.predict("cat dog", 2, "eng_Latn", "deu_Latn", api_name="/translate") == "Katze Hund"


def test_a_port_in_use_gets_one_clear_line(cli, reverser):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli.refusal("demo", "--model", reverser, "--port", taken.getsockname()[1])


def test_a_pushed_space_starts_without_hubmt_and_shows_its_own_revision(reverser, hub, tmp_path):
    hubmt.push(reverser, "me/shown", space="me/shown", private=True)
    hub.add_commit(hub.repos["model", "me/shown"], {"config.json": b"a later, broken revision"})
    with serving_space(hub, "me/shown", tmp_path) as (address, _):
        client = Client(address, verbose=False, analytics_enabled=False, download_files=tmp_path)
        assert client.predict("ant bee cat 😀", api_name="/translate") == "cat bee ant 😀"
        (tmp_path / "film.srt").write_text(SRT.format("dog eel fox"))
        result = client.predict(handle_file(tmp_path / "film.srt"), api_name="/translate_file")
        assert Path(result).read_text() == SRT.format("fox eel dog")
        for name, content in SAMPLES.items():  # Each format's libraries are among the requirements.
            (tmp_path / name).write_bytes(content)
            assert client.predict(handle_file(tmp_path / name), 1, api_name="/translate_file")
