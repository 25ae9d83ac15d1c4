"""What commit 1c29a86 stored opens, resumes or runs, and the calls that its manual added work."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import yaml
from huggingface_hub import ModelCard
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

import hubmt

STORED = Path(__file__).parent.parent / "stored" / "1c29a86"
THEN = SimpleNamespace(**json.loads((STORED / "expected.json").read_bytes()))
PAIR = "--source-lang en --target-lang de"
LANGUAGES = {"source_lang": "en", "target_lang": "de"}
TINY = {"width": 8, "heads": 2, "encoder_layers": 1, "decoder_layers": 1, "max_output_tokens": 2}
DOG, HUND, CHIEN = "The red dog sleeps.", "Der rote Hund schläft.", "Le rouge chien dort."
BIRD, VOGEL = "The blue bird swims.", "Der blaue Vogel schwimmt."
PO_HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: de\\n"\n\n'
PO = PO_HEADER + 'msgid "{}"\nmsgstr "{}"\n'
XLIFF = (
    '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
    '<file original="a" datatype="plaintext" source-language="en" target-language="de"><body>'
    '<trans-unit id="1"><source>{}</source>{}</trans-unit></body></file></xliff>'
)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    shutil.unpack_archive(STORED / "folders.tar.xz", folder := tmp_path_factory.mktemp("1c29a86"))
    return folder


@pytest.fixture(autouse=True)
def stored_folders(in_an_empty_folder, unpacked):
    """`several` translates sentences like DOG between English and German or French, both ways."""
    shutil.copytree(unpacked, ".", dirs_exist_ok=True)


def read_json(path):
    return json.loads(Path(path).read_bytes())


def read_yaml(path):
    return yaml.safe_load(Path(path).read_bytes())


def read(path):
    return Path(path).read_text(encoding="utf-8")


def write(path, text):
    Path(path).write_bytes(text.encode())


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@contextmanager
def listening(options, **environment):
    """Starts a command that takes --port, and gives its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [shutil.which("hubmt", path=Path(sys.executable).parent), *options.split(), f"--port={port}"]
    with subprocess.Popen(line, env=os.environ | environment) as server:
        try:
            deadline = time.monotonic() + 300
            while True:
                assert server.poll() is None and time.monotonic() < deadline
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


# What was stored


@pytest.mark.parametrize("folder", ["several", "pushed", "export/several"])
def test_a_model_of_several_languages_translates_and_scores_as_it_did(folder, assert_holds):
    translator = hubmt.load(folder)
    for code in ("de", "fr"):
        assert translator.translate(THEN.sources, source_lang="en", target_lang=code) == THEN.several[code]
        assert translator.translate(THEN.several[code], source_lang=code, target_lang="en") == THEN.sources
    with pytest.raises(hubmt.HubmtError):
        translator.translate(HUND, source_lang="de", target_lang="fr")
    report, then = hubmt.evaluate(folder, test="prepared/test", **LANGUAGES), THEN.several["eval"]
    assert_holds(report, then if folder == "several" else {key: then[key] for key in ("bleu", "chrf")})


@pytest.mark.parametrize("saved_again", [False, True], ids=["its-own-code", "saved-again"])
def test_a_model_of_several_languages_works_through_transformers(saved_again):
    if saved_again:
        hubmt.load("several").model.save_pretrained("pushed")
    translate = pipeline("translation", model="pushed", trust_remote_code=True)
    assert translate(DOG, src_lang="en", tgt_lang="fr")[0]["translation_text"] == CHIEN
    lookups = {"keep": ["Rex"], "glossary": {"yak": "Grunzochse"}, "memory": {"Good day.": "Guten Tag."}}
    found = translate(["Rex", "yak", "Good day."], src_lang="en", tgt_lang="de", **lookups)
    assert [one["translation_text"] for one in found] == ["Rex", "Grunzochse", "Guten Tag."]

    tokenizer = AutoTokenizer.from_pretrained("pushed", trust_remote_code=True, src_lang="en", tgt_lang="de")
    model = AutoModel.from_pretrained("pushed", trust_remote_code=True)

    def generate(**options):
        ids = model.generate(**tokenizer(DOG, return_tensors="pt", **options))
        return tokenizer.decode(ids[0], skip_special_tokens=True)

    assert type(tokenizer).__name__ == "HubmtMultilingualTokenizer"
    assert (generate(), generate(tgt_lang="fr")) == (HUND, CHIEN)
    tokenizer.tgt_lang = "fr"
    assert generate() == CHIEN


def test_a_model_of_several_languages_is_pushed_over_its_repository_with_its_scores_and_edits(hub_client):
    name = hub_client.api.create_repo("old/several").repo_id
    hub_client.api.upload_folder(repo_id=name, folder_path="pushed")
    hubmt.push("several", name)
    card = ModelCard(hub_client.files(name)["README.md"].decode())
    assert (card.text.count(THEN.note), card.data.license) == (1, "cc0-1.0")
    assert round(THEN.several["eval"]["chrf"], 2) in {one.metric_value for one in card.data.eval_results}
    assert hubmt.load(name).translate(DOG, source_lang="en", target_lang="fr") == CHIEN


@pytest.mark.parametrize("folder", ["foreign", "export/foreign"])
def test_a_fine_tuned_foreign_model_translates_as_it_did(folder):
    translator = hubmt.load(folder)
    assert translator.translate(THEN.word_lists) == THEN.foreign["de"]
    assert translator.translate(THEN.word_lists, target_lang="fr") == THEN.foreign["fr"]


def test_a_fine_tuned_foreign_model_is_pushed_for_stock_transformers_and_exported(command, hub_client):
    hubmt.push("foreign", name := "old/foreign")
    assert ModelCard(hub_client.files(name)["README.md"].decode()).data.license == "cc-by-nc-4.0"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForSeq2SeqLM.from_pretrained(name)
    ids = model.generate(**tokenizer(f">>deu<< {THEN.word_lists[0]}", return_tensors="pt"), num_beams=5)
    assert tokenizer.decode(ids[0], skip_special_tokens=True) == THEN.foreign["de"][0]
    command("export foreign --format ctranslate2 --output-dir export/foreign")
    assert hubmt.load("export/foreign").translate(THEN.word_lists) == THEN.foreign["de"]


@pytest.mark.parametrize("folder", ["controlled", "export/controlled"])
def test_a_model_with_length_control_opens_and_no_longer_pads(folder):
    """It was taught to write two words. The release wrote more."""
    found = hubmt.load(folder).translate([DOG, THEN.controlled["source"]])
    assert [text.split() for text in found] == [["Der", "rote"], THEN.controlled["padded"].split()[:2]]


@pytest.mark.parametrize(("name", "steps"), [("foreign", 12), ("controlled", 62)])
def test_a_finished_run_is_extended(command, name, steps):
    before = json_lines(read(f"{name}/metrics.jsonl"))
    command(f"{THEN.commands[name]} --max-steps {steps}")
    after = json_lines(read(f"{name}/metrics.jsonl"))
    assert (after[: len(before)], after[-1]["step"]) == (before, steps)
    assert hubmt.load(name).translate(DOG if name == "controlled" else THEN.word_lists[0])


@pytest.mark.parametrize("stage", ["reverse", "main"])
def test_a_run_of_several_stages_goes_on_from_the_one_that_it_was_stopped_in(command, stage):
    """It has hints, piece sharing and R-Drop. A release may alter batches in its own way."""
    run = Path(f"stopped-in-{stage}").rename("stages")
    logs = {path: json_lines(read(path)) for path in run.glob("**/metrics.jsonl")}
    reverse = (run / "reverse/model.safetensors").read_bytes()
    command(THEN.commands["stages"])
    for path, before in logs.items():  # Their times show that these steps were not run again.
        after = json_lines(read(path))
        assert (after[: len(before)], after[-1]["step"]) == (before, 120)
    assert stage == "reverse" or (run / "reverse/model.safetensors").read_bytes() == reverse
    assert len(read_json(run / "config.json")["training_data"]) == 3
    # A blind guess has a loss of nearly 6.
    assert json_lines(read(run / "metrics.jsonl"))[-1]["valid_loss"] < THEN.stages["valid_loss"] + 1


def test_a_recipe_with_hints_piece_sharing_r_drop_and_length_control_trains_its_model(assert_holds):
    corpus = {"train": "prepared/train", "valid": "prepared/valid", **LANGUAGES}
    hubmt.train(**corpus, recipe=STORED / "recipe.yaml", max_steps=2, output_dir="run")
    then = read_yaml(STORED / "recipe.yaml")
    assert_holds(read_yaml("run/recipe.yaml"), {key: then[key] for key in ("width", "heads", "dropout")})
    assert hubmt.load("run").model.config.width == then["width"]


def test_the_same_input_is_prepared_into_the_same_files(command):
    names = [f"{part}.{side}" for part in ("train", "valid", "test") for side in ("en", "de")]
    then = [read(f"prepared/{name}") for name in names]
    for folder in ("prepared", "anew"):
        command(f"{THEN.commands['prepared']} --output-dir {folder}")
        assert [read(f"{folder}/{name}") for name in names] == then


# What the manual added


def test_a_translation_comes_with_its_confidence(command):
    [(source, translation, confidence)] = found = hubmt.load("several").translate_with_confidence(
        [DOG], beams=2, **LANGUAGES
    )
    assert (source, translation, 0.4 < confidence <= 1) == (DOG, HUND, True)
    assert (found[0].source, found[0].translation, found[0].confidence) == (DOG, HUND, confidence)
    [line] = json_lines(command(f"translate --model several {PAIR} --beams 2 --json", DOG))
    assert (line["source"], line["translation"]) == (DOG, HUND)
    assert line["confidence"] == pytest.approx(confidence, abs=0.01)


def test_kept_text_a_glossary_and_a_memory_reach_translations_and_scores(command):
    write("terms.csv", "en,de\nyak,Grunzochse\n")
    write("memory.po", PO.format("Good day.", "Guten Tag."))
    sources, expected = ["Rex", "yak", "Good day.", DOG], ["Rex", "Grunzochse", "Guten Tag.", HUND]
    translator = hubmt.load("several")
    for glossary, memory in (
        ({"yak": "Grunzochse"}, {"Good day.": "Guten Tag."}),
        ("terms.csv", "memory.po"),
    ):
        found = translator.translate(sources, keep=["Rex"], glossary=glossary, memory=memory, **LANGUAGES)
        assert found == expected
    options = f"{PAIR} --glossary terms.csv --memory memory.po"
    assert (
        command(f"translate --model several {options} --keep Rex", "\n".join(sources)).splitlines()
        == expected
    )

    write("test.en", "\n".join(sources[1:]))
    write("test.de", "\n".join(expected[1:]))
    report = json.loads(command(f"eval --model several --test test {options} --json"))
    assert (report["chrf"], report["terms"], report["bleu_cuts"]) == (100, {"found": 1, "used": 1}, "")
    report = json.loads(command(f"compare several pushed --test test {options} --json"))
    assert [model["chrf"] for model in report["models"]] == [100, 100]


DOCUMENTS = {
    "text": ("a.txt", f"{DOG}\n"),
    "po": ("a.po", PO.format(DOG, "")),
    "xliff": ("a.xlf", XLIFF.format(DOG, "")),
    "html": ("a.html", f'<p class="note">{DOG}</p>'),
    "markdown": ("a.md", f"# {DOG}\n"),
    "json": ("a.json", json.dumps({"note": DOG})),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_document_is_translated_by_its_suffix_or_a_named_format(command, kind):
    name, content = DOCUMENTS[kind]
    write(name, content)
    write("unnamed", content)
    command(f"translate --model export/several {PAIR} {name} --output by-suffix")
    translator = hubmt.load("export/several")
    output = translator.translate_file(
        "unnamed", "by-name", format=kind, encoding="utf-8", beams=2, **LANGUAGES
    )
    found = [read("by-suffix"), read(output)]
    found.append(command(f"translate --model export/several {PAIR} --format {kind}", content))
    for text in found:
        if kind in ("po", "xliff"):
            assert DOG in text and HUND in text
        elif kind == "json":
            assert json.loads(text) == {"note": HUND}
        else:
            assert text == content.replace(DOG, HUND)


def test_a_word_document_is_translated(command):
    import docx

    (document := docx.Document()).add_paragraph(DOG)
    document.save("a.docx")
    command(f"translate --model export/several {PAIR} a.docx --output b.docx")
    assert [paragraph.text for paragraph in docx.Document("b.docx").paragraphs] == [HUND]


def test_evaluate_returns_what_eval_prints_and_writes_a_report(command):
    options = {"beams": 2, "protocol": "lowercase", "samples": 1, "reference": ["prepared/test.de"]}
    files = {"report": "a.html", "save_translations": "a.de"}
    report = hubmt.evaluate("several", test="prepared/test", **LANGUAGES, **options, **files)
    flags = "--beams 2 --protocol lowercase --samples 1 --reference prepared/test.de --report b.html"
    assert report == json.loads(command(f"eval --model several --test prepared/test {PAIR} {flags} --json"))
    assert all(f"{report['chrf']:.1f}" in read(page) for page in ("a.html", "b.html"))
    again = hubmt.evaluate(test="prepared/test", hypotheses="a.de", target_lang="de", protocol="lowercase")
    assert again["chrf"] == report["chrf"]


def test_align_takes_the_languages(command):
    options = "--model several --source-lang en --target-lang fr --output dog.svg"
    assert command(f"align {options} '{DOG}'") == f"{CHIEN}\n"


def test_prepare_reads_catalogues_and_term_bases_and_unifies_spelling(command):
    Path("po/de").mkdir(parents=True)
    write("po/de/app.po", PO.format(DOG, HUND))
    write("app.xlf", XLIFF.format(BIRD, f"<target>{VOGEL}</target>"))
    term = '<langSet xml:lang="{}"><tig><term>{}</term></tig></langSet>'
    entry = f"<termEntry>{term.format('en', 'yak')}{term.format('de', 'Jak')}</termEntry>"
    write("terms.tbx", f'<martif type="TBX"><text><body>{entry}</body></text></martif>')
    rows = [f"It is {number}.\tGibt{'’' if number % 3 else chr(39)}s {number}?" for number in range(60)]
    write("mixed.tsv", "\n".join(["en\tde", "A <b>dog</b>.\tEin <b>Hund</b>.", *rows]))
    line = f"prepare po app.xlf terms.tbx mixed.tsv {PAIR} --write-all --json"

    report = json.loads(command(f"{line} --output-dir plain"))
    assert read("plain/all.de").splitlines()[:4] == [HUND, VOGEL, "Jak", "Ein <b>Hund</b>."]
    assert len(report["spelling"]) == 1 and "train.de" in report["digests"]
    report = json.loads(command(f"{line} --output-dir one --unify-spelling --set keep_matching_tags=false"))
    assert (report["spelling"], report["dropped"]["html"], read("one/all.de").count("’")) == ([], 1, 60)


def test_train_takes_lists_of_languages_a_teacher_and_the_new_recipe_keys(assert_holds):
    settings = TINY | {"sampling_temperature": 2, "max_valid_pairs": 2, "teacher_beams": 2}
    settings |= {"optimizer": "scaled-adamw", "schedule": "plateau"}
    hubmt.train(
        **{"train": "text/letters.tsv", "source_lang": "en", "target_lang": ["de", "fr"]},
        **{"both_directions": True, "teacher": "export/several", "output_dir": "run"},
        settings=settings,
        max_steps=1,
    )
    assert_holds(read_yaml("run/recipe.yaml"), settings)
    assert json_lines(read("run/metrics.jsonl"))[-1]["pairs"].keys() == {"en de", "en fr", "de en", "fr en"}
    assert isinstance(hubmt.load("run").translate(CHIEN, source_lang="fr", target_lang="en"), str)


def test_a_student_learns_from_a_teacher_alone():
    texts = {"teacher": "export/several", "source_text": "text/minutes.en", "valid": "prepared/valid"}
    hubmt.train(**texts, **LANGUAGES, output_dir="run", settings=TINY, max_steps=1)
    assert [data["pairs"] for data in read_json("run/config.json")["training_data"]] == [12]


@pytest.mark.parametrize("name", ["en-de", "americas", "sorbian-hsb"])
def test_a_shipped_recipe_trains_by_name(name):
    corpus = {"train": "prepared/train", "valid": "prepared/valid", **LANGUAGES}
    hubmt.train(**corpus, recipe=name, settings=TINY | {"precision": "fp32"}, max_steps=1, output_dir="run")
    assert json_lines(read("run/metrics.jsonl"))[-1]["step"] == 1


def test_the_server_answers_on_each_route():
    write("terms.csv", "en,de\nyak,Grunzochse\n")
    write("memory.csv", "en,de\nGood day.,Guten Tag.\n")
    options = (
        "serve --model export/several --model export/controlled --glossary terms.csv --memory memory.csv"
    )
    options += " --beams 3 --batch-size 4 --device cpu --threads 1 --host 127.0.0.1"
    asked = {"source": "en", "target": "de", "api_key": "sesame"}
    with (
        listening(options, HUBMT_API_KEY="sesame") as address,
        httpx.Client(base_url=address, timeout=120) as api,
    ):
        assert api.get("/health").json()["status"] == "ok"
        assert api.get("/frontend/settings").is_success and api.get("/docs").is_success
        [english] = [one for one in api.get("/languages").json() if one["code"] == "en"]
        assert english["name"] == "English" and {"de", "fr"} <= set(english["targets"])

        for way in ("json", "data", "params"):
            assert api.post("/translate", **{way: asked | {"q": DOG}}).json()["translatedText"] == HUND
        answer = api.post("/translate", json=asked | {"q": ["yak", "Good day."]}).json()
        assert answer["translatedText"] == ["Grunzochse", "Guten Tag."]
        answer = api.post("/translate", json=asked | {"q": f"<p>{DOG}</p>", "format": "html"}).json()
        assert answer["translatedText"] == f"<p>{HUND}</p>"
        answer = api.post("/translate", json=asked | {"q": DOG, "alternatives": 1}).json()
        assert len(answer["alternatives"]) == 1

        german = {"q": f"{HUND} {VOGEL}", "api_key": "sesame"}
        answer = api.post("/translate", json=german | {"source": "auto", "target": "en"}).json()
        assert (answer["translatedText"], answer["detectedLanguage"]["language"]) == (f"{DOG} {BIRD}", "de")
        [detected] = api.post("/detect", json=german).json()
        assert (detected["language"], 0 < detected["confidence"] <= 100) == ("de", True)

        answer = api.post("/translate_file", data=asked, files={"file": ("a.txt", f"{DOG}\n")}).json()
        assert api.get(answer["translatedFileUrl"]).text == f"{HUND}\n"
        for change, status in (({"api_key": "wrong"}, 403), ({"target": "xx"}, 400)):
            refusal = api.post("/translate", json=asked | {"q": DOG} | change)
            assert (refusal.status_code, "error" in refusal.json()) == (status, True)


def test_the_demos_endpoints_take_the_languages(tmp_path):
    from gradio_client import Client, handle_file

    write("a.md", f"# {DOG}\n")
    with listening("demo --model export/several", GRADIO_TEMP_DIR=str(tmp_path / "gradio")) as address:
        client = Client(address, download_files=tmp_path / "downloads")
        assert client.predict(DOG, 5, "en", "fr", api_name="/translate") == CHIEN
        result = client.predict(handle_file("a.md"), 5, "en", "de", api_name="/translate_file")
        assert read(result) == f"# {HUND}\n"
