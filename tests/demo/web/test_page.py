"""The static page as a visitor meets it, in Chromium at a small phone's width."""

import json
import shutil

import pytest
from playwright.sync_api import expect
from servers import QUIET
from web_pages import VECTORS, Host

import hubmt
from hubmt.corpus.options import ReadOptions
from hubmt.corrected_model import read_corrections
from hubmt.demo.web.engine import Engine, marked
from hubmt.loading.folders import find_model
from hubmt.text.segment import Origin, Problem, ProblemKind
from hubmt.translation.request import Candidate

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def tab(browser, site):
    """It must ask nothing of another host, and send nothing. The model `m` has markup in an example."""
    about = json.loads(
        (path := shutil.copytree(find_model("en-de"), site.folder / "m") / "about.json").read_bytes()
    )
    path.write_text(json.dumps(about | {"examples": [MARKUP]}))
    permissions = ["clipboard-read", "clipboard-write"]
    context = browser.new_context(viewport={"width": 320, "height": 600}, permissions=permissions)
    context.set_default_timeout(120_000)
    page, asked = context.new_page(), []
    context.on("request", lambda request: asked.append(request))
    yield page
    assert {(one.url.removeprefix("blob:").startswith(site.url), one.method) for one in asked} == {
        (True, "GET")
    }


@pytest.fixture
def page(tab, site):
    """The embedded model's page after a first visit, which the tests share unless one has replaced it."""
    if tab.title() != "English → German":
        (site.folder / "page/labels.json").unlink(missing_ok=True)
        tab.goto(site.export(site.folder / "m", "page"))
        expect(tab.locator("#privacy")).to_contain_text("Works offline")
    return tab


def translated(page, text):
    page.get_by_role("textbox", name="Text to translate").fill(text)
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    return page.locator("#translation").text_content()


def test_text_is_handled_as_in_python(page, browser, site):
    """Both have the browser's network. This side has the real regex, sentencex and tokenizers."""
    [folder] = site.folder.glob("page/model-*")
    here = Engine(Host(browser.new_page(), page.url, site), folder)
    here.backend.vocabulary = hubmt.load().backend.vocabulary
    options = {"beams": 1, "glossary": {"slide": "Folie", "dog": "Wauzi"}}
    found = page.evaluate("(given) => hubmt.translateWithConfidence(...given)", [VECTORS, options])
    expected = json.loads(here.answer(json.dumps(["translate", {"texts": VECTORS, **options}])))
    assert found == [one | {"confidence": pytest.approx(one["confidence"])} for one in expected]


def test_it_translates_as_one_types_marks_doubts_and_copies(page):
    text = "A dog runs. Zxqv blorf wug frob."
    page.locator("#source").fill("")
    page.locator("#source").press_sequentially(text)
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    [whole] = page.evaluate("(text) => hubmt.translate([text])", text)
    assert page.locator("#translation").text_content() == whole
    assert (
        whole
        == f"{hubmt.load().translate('A dog runs.')} {''.join(page.locator('mark').all_text_contents())}"
    )
    expect(page.locator("#notes")).to_contain_text("The model doubts what is marked")
    page.get_by_role("button", name="Copy").press("Enter")
    expect(page.locator("#done")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == whole
    page.locator("#source").fill("a " * 2501)
    expect(page.locator("#result")).to_have_text(
        "The text is longer than 5000 characters. Translate it in parts.", use_inner_text=True
    )


def test_a_shown_translation_is_not_taken_back_when_the_pause_after_typing_ends(browser, site, page):
    """Its buttons would be disabled for a moment, and a tap on one lost."""
    with browser.new_page() as fresh:
        fresh.set_default_timeout(120_000)
        fresh.clock.pause_at(0)
        fresh.goto(f"{site.url}page/")
        fresh.locator("#source").fill("A cat.")
        fresh.get_by_role("button", name=MARKUP).click()  # An example is translated without a pause.
        expect(correct := fresh.get_by_role("button", name="Correct")).to_be_enabled()
        correct.evaluate("""(button) => {
            window.changes = 0;
            new MutationObserver(() => changes++).observe(button, { attributes: true });
        }""")
        fresh.clock.run_for(1000)
        assert fresh.evaluate("changes") == 0


def test_the_words_of_a_problem_are_marked_where_the_translation_has_them():
    problems = (Problem(ProblemKind.NUMBER, "19"), Problem(ProblemKind.MISSING, "not"))
    found = [Candidate(("Es sind 19 von 190.",), Origin.MODEL, 0.3, problems=problems)]
    assert marked(found) == [("Es sind ", "doubt"), ("19", "problem"), (" von 190.", "doubt")]


def test_a_glossary_is_used_and_a_bad_line_is_named(page):
    page.get_by_text("Glossary", exact=True).click()
    page.locator("#glossary").fill("Dog = Wauzi")
    assert "Wauzi" in translated(page, "The dog runs.")
    page.locator("#glossary").fill("dog = Wauzi\ncat")
    expect(page.locator("#notes")).to_contain_text("Line 2 must be")
    page.locator("#glossary").fill("")


def test_text_stays_text_and_a_correction_is_used_and_saved_as_a_corpus(page, tmp_path):
    page.locator("#source").fill("A dog.")
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name=MARKUP).click()
    assert page.locator("#source").input_value() == MARKUP
    assert MARKUP in translated(page, source := f"A dog {MARKUP} runs.")
    page.get_by_role("button", name="Correct").press("Enter")
    page.get_by_role("textbox", name="The right translation").fill(
        correction := f'Ä "Hund" {MARKUP} {"x" * 80}'
    )
    page.get_by_role("button", name="Keep").press("Enter")
    expect(page.locator("#translation")).to_have_text(correction)
    expect(page.get_by_role("button", name="Correct")).to_be_focused()
    page.get_by_text("Your corrections").click()
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save as a file").click()
    saving.value.save_as(file := tmp_path / saving.value.suggested_filename)
    assert (file.name, json.loads(file.read_bytes())) == (
        "en-de.jsonl",
        {"en": source, "de": correction, "version": 1},
    )
    assert read_corrections(file, ("en", "de"), ReadOptions("en", "de")) == [(source, correction)]
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#corrections")).to_be_hidden()


def test_a_correction_that_breaks_a_placeholder_is_refused_until_it_is_mended(page):
    translated(page, "Hello, {name}!")
    page.get_by_role("button", name="Correct").click()
    (field := page.locator("#correction")).fill("Moin!")
    page.get_by_role("button", name="Keep").click()
    expect(field).to_have_js_property(
        "validationMessage", "Keep each placeholder and tag of the text, and add none."
    )
    field.fill("Moin, {name}!")
    page.get_by_role("button", name="Keep").click()
    expect(page.locator("#translation")).to_have_text("Moin, {name}!")
    page.locator("#corrections").evaluate("(details) => details.open = true")
    page.get_by_role("button", name="Delete").click()


@pytest.mark.parametrize(
    ("name", "fault", "message"),
    [
        ("weights.bin", lambda content: content[::-1], "broke off or was damaged"),
        ("search.js", lambda content: content[:100], "broke off or was damaged"),
    ],
    ids=["damaged", "script cut"],
)
def test_a_broken_download_is_explained(browser, site, page, monkeypatch, name, fault, message):
    monkeypatch.setattr(site, "faults", {name: fault})
    with browser.new_page() as fresh:
        fresh.goto(f"{site.url}page/")
        expect(fresh.get_by_role("alert")).to_contain_text(message)
        with pytest.raises(Exception, match="Error"):
            fresh.evaluate("hubmt.translate(['A dog.'])")


def test_too_little_memory_is_explained(browser, site, page):
    limit = "--js-flags=--wasm-max-mem-pages=300"  # 20 MB.
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    with browser.browser_type.launch(executable_path=program, args=[*QUIET, limit]) as small:
        (fresh := small.new_page()).goto(f"{site.url}page/")
        expect(fresh.get_by_role("alert")).to_contain_text("too little free memory")


def test_it_works_offline_and_a_new_export_takes_over_only_when_it_is_whole(page, site, stored):
    def stored_folders():
        urls = page.evaluate("""async () => {
            const [name] = await caches.keys();
            return (await (await caches.open(name)).keys()).map((request) => request.url);
        }""")
        return {url.split("/")[4] for url in urls if url.count("/") == 5}

    url, before = page.url, translated(page, "A cat sleeps.")
    assert page.evaluate(
        "(url) => caches.match(url).then(Boolean)", f"{url}{min(stored_folders())}/python-memory"
    )
    site.export(stored / "several", "page")
    site.faults["weights.bin"] = lambda content: content[:1000]
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("The download broke off")
    page.get_by_role("button", name="Use the earlier version").click()
    expect(page).to_have_title("English → German")

    site.is_down = True
    page.goto(url)
    logged = []
    page.on("console", lambda message: logged.append((message.type, message.text)))
    assert translated(page, "A cat sleeps.") == before
    # A snapshot that cannot be restored is only a warning, but makes each visit as slow as the first.
    assert [text for kind, text in logged if kind == "warning"] == []

    site.is_down, site.faults, site.asked = False, {}, []
    labels = json.loads((path := site.folder / "page/labels.json").read_bytes())
    path.write_text(
        json.dumps(labels | {"language": "ar", "direction": "rtl", "swap": "بدّل", "German": MARKUP})
    )
    page.reload()
    expect(page.locator("#privacy")).to_contain_text("Works offline")
    assert stored_folders() == {folder.name for folder in (site.folder / "page").iterdir() if folder.is_dir()}
    assert not [path for path in site.asked if "/runtime-" in path]

    site.is_down = True
    page.goto(f"{url}index.html")
    expect(page.locator("html")).to_have_attribute("dir", "rtl")  # The labels come after the page.
    assert page.locator("img").count() == 0
    there = translated(page, "ant bee cat")
    page.get_by_role("button", name="بدّل").click()
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    assert (page.get_by_label("From").input_value(), page.locator("#source").input_value()) == ("de", there)
    back = page.evaluate("(text) => hubmt.translate([text], { source_lang: 'de' })", there)
    assert [page.locator("#translation").text_content()] == back
    site.is_down = False
