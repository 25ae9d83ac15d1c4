"""Every public function, class, argument, flag, recipe key, JSON key and endpoint of release 0.1.0."""

import gzip
import json
import math
import os
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
import time
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
import sacrebleu
import torch
import yaml
from huggingface_hub import ModelCard
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

import hubmt

ROOT = Path(__file__).parents[2]
PAIR = "--source-lang en --target-lang de"
LANGUAGES = {"source_lang": "en", "target_lang": "de"}
DATA = f"--train prepared/train --valid prepared/valid {PAIR}"
TINY = {"width": 8, "encoder_layers": 1, "decoder_layers": 1, "max_tokens": 16, "precision": "fp32"}
SCORES = ("bleu", "chrf", "chrf++")
PNG = b"\x89PNG"
DOG, HUND = "The red dog sleeps.", "Der rote Hund schläft."
BIRD, VOGEL = "The blue bird swims.", "Der blaue Vogel schwimmt."
SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>{}</i>\n"
VTT = "WEBVTT\n\n00:01.000 --> 00:02.000\n{}\n"


@pytest.fixture(autouse=True)
def toy_files(in_an_empty_folder, released):
    """`run` is a Transformer that knows sentences like DOG, and `prepared` has 36, 6 and 6 such pairs."""
    released.unpack("run", "prepared")


def read_json(path):
    return json.loads(Path(path).read_bytes())


def read_yaml(path):
    return yaml.safe_load(Path(path).read_bytes())


def lines(path):
    return Path(path).read_text(encoding="utf-8").splitlines()


def write(path, texts, encoding="utf-8"):
    Path(path).write_bytes("".join(f"{text}\n" for text in texts).encode(encoding))


def pairs(prefix):
    return list(zip(lines(f"{prefix}.en"), lines(f"{prefix}.de"), strict=True))


def write_pairs(prefix, rows):
    for language, texts in zip(("en", "de"), zip(*rows, strict=True), strict=True):
        write(f"{prefix}.{language}", texts)


def write_odd_table(path, prefix):
    """A table that only ODD_TABLE's flags can read."""
    write(path, ["id,theirs,ours", *(f"x,{de},{en}" for en, de in pairs(prefix))], "cp1252")


ODD_TABLE = "--source-column ours --target-column 2 --encoding cp1252"


def flags(settings):
    words = {key: value if isinstance(value, str) else json.dumps(value) for key, value in settings.items()}
    return shlex.join(word for key, value in words.items() for word in ("--set", f"{key}={value}"))


def quoted(path):
    return shlex.quote(str(path))


def metrics(run, key):
    return [line for line in map(json.loads, lines(f"{run}/metrics.jsonl")) if key in line]


def trained_pairs(run):
    return [data["pairs"] for data in read_json(f"{run}/config.json")["training_data"]]


def script(name):
    return lambda: runpy.run_path(str(ROOT / name), run_name="__main__")


# The package and the command


def test_the_package_and_the_command_name_what_they_offer(command):
    assert {"HubmtError", "load", "push", "train"} <= set(hubmt.__all__)
    assert version("hubmt") in command("--version")
    names = "prepare", "train", "sweep", "eval", "compare", "translate", "align", "push", "demo", "export"
    assert all(name in command("--help") for name in names)


def test_bad_input_raises_hubmt_error_or_fails_the_command_with_no_result(command):
    with pytest.raises(hubmt.HubmtError, match="missing"):
        hubmt.load("prepared/missing")
    with pytest.raises(hubmt.HubmtError, match="no_such_key"):
        hubmt.train(train="prepared/train", **LANGUAGES, output_dir="new", settings={"no_such_key": 1})
    assert command("eval --model run --test prepared/missing", fails=True) == ""


# Translating


def test_the_translator_takes_a_text_or_a_list():
    translator = hubmt.load(model="run", revision=None, device="cpu", threads=1)
    assert translator.translate(f"{DOG} {BIRD}") == f"{HUND} {VOGEL}"
    texts = [f"  - {DOG}", "", f"{BIRD}\n{DOG}", DOG.upper()]
    expected = [f"  - {HUND}", "", f"{VOGEL}\n{HUND}", HUND.upper()]
    assert translator.translate(texts, beams=5, batch_size=128, split_sentences=True) == expected
    assert translator.translate(texts, 1, 1) == expected
    assert translator.translate(f"{DOG} {BIRD}", split_sentences=False) != f"{HUND} {VOGEL}"


def test_the_embedded_model_is_the_default_and_copies_an_address(command):
    sources = ["A dog runs across the meadow.", "Two men are playing at www.example.org today."]
    dog, men = hubmt.load().translate(sources)
    assert "Hund" in dog
    assert "www.example.org" in men
    assert command("translate", sources[0]) == command("translate --model en-de", sources[0]) == f"{dog}\n"


def test_translate_reads_standard_input_or_a_file(command):
    assert command("translate --model run", f"{DOG} {BIRD}\n\n{DOG}\n") == f"{HUND} {VOGEL}\n\n{HUND}\n"
    write("letter.txt", [DOG, BIRD], "utf-16")
    options = "--beams 1 --batch-size 1 --encoding utf-16 --device cpu --threads 1"
    assert command(f"translate --model run {options} letter.txt") == f"{HUND}\n{VOGEL}\n"
    whole = hubmt.load("run").translate(f"{DOG} {BIRD}", split_sentences=False)
    assert command("translate --model run --no-split", f"{DOG} {BIRD}") == f"{whole}\n"


@pytest.mark.parametrize(("name", "form"), [("film.srt", SRT), ("film.vtt", VTT)], ids=["srt", "vtt"])
def test_translate_changes_only_the_text_of_subtitles(command, name, form):
    Path(name).write_bytes(form.format(DOG).encode())
    assert command(f"translate --model run {name}") == form.format(HUND)


def test_align_prints_the_translation_and_draws_it(command):
    assert command(f"align --model run --beams 2 --output dog.png '{DOG}'") == f"{HUND}\n"
    assert Path("dog.png").read_bytes().startswith(PNG)
    command(f"align --model run --output dog.svg '{DOG}'")
    assert "Hund</text>" in Path("dog.svg").read_text(encoding="utf-8")


def test_an_export_translates_as_its_model_does(command):
    for folder, options in (("fp32", ""), ("int8", "--quantization int8")):
        command(f"export run --format ctranslate2 {options} --output-dir {folder}")
        assert command(f"translate --model {folder} --threads 1", DOG) == f"{HUND}\n"
    models = [hubmt.load(folder, device="cpu").model for folder in ("fp32", "int8")]
    assert [model.compute_type.startswith("int8") for model in models] == [False, True]
    assert hubmt.load("int8").tokenizer.encode(DOG).ids == hubmt.load("run").tokenizer(DOG).input_ids


def test_the_demo_translates_a_text_and_a_file(tmp_path):
    from gradio_client import Client, handle_file

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"demo --model run --host 127.0.0.1 --port {port} --device cpu --threads 1"
    executable = shutil.which("hubmt", path=Path(sys.executable).parent)
    environment = os.environ | {"GRADIO_TEMP_DIR": str(tmp_path / "gradio")}
    with subprocess.Popen([executable, *options.split()], env=environment) as server:
        try:
            deadline, client = time.monotonic() + 300, None
            while client is None:
                assert server.poll() is None and time.monotonic() < deadline
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        client = Client(f"http://127.0.0.1:{port}", download_files=tmp_path / "downloads")
                time.sleep(0.1)
            assert client.predict(DOG, 5, api_name="/translate") == HUND
            assert client.predict(BIRD, api_name="/translate") == VOGEL
            for name, form in (("film.srt", SRT), ("film.vtt", VTT), ("letter.txt", "{}\n")):
                Path(name).write_bytes(form.format(DOG).encode())
                result = client.predict(handle_file(name), 5, api_name="/translate_file")
                assert Path(result).read_text(encoding="utf-8") == form.format(HUND)
        finally:
            server.kill()


# The classes


@pytest.mark.parametrize(
    ("name", "model_class", "tokenizer_class"),
    [
        ("rotary", "modeling_transformer.HubmtTransformer", "tokenization_bpe.HubmtTokenizer"),
        ("lstm", "modeling_rnn.HubmtRNN", "tokenization_lowercase.HubmtLowercaseTokenizer"),
        ("gru", "modeling_rnn.HubmtRNN", "tokenization_words.HubmtWordTokenizer"),
    ],
)
def test_a_saved_model_works_through_transformers(released, name, model_class, tokenizer_class):
    expected, translator = read_json(released.runs / name / "expected.json"), hubmt.load(released.runs / name)
    sources, translations = expected["sources"], expected["translations"]
    translator.model.save_pretrained("saved")
    config_class = f"{model_class.replace('modeling', 'configuration')}Config"
    config = AutoConfig.from_pretrained("saved", trust_remote_code=True)
    tokenizer = AutoTokenizer.from_pretrained("saved", trust_remote_code=True)
    model = AutoModel.from_pretrained("saved", trust_remote_code=True)
    assert type(AutoModelForSeq2SeqLM.from_pretrained("saved", trust_remote_code=True)) is type(model)
    for remote, installed, path in [
        (config, translator.model.config, config_class),
        (model, translator.model, model_class),
        (tokenizer, translator.tokenizer, tokenizer_class),
    ]:
        module, class_name = path.split(".")
        assert type(remote).__name__ == type(installed).__name__ == class_name
        assert Path("saved", f"{module}.py").is_file()
    assert (config.source_lang, config.target_lang, config.format_version >= 1) == ("en", "de", True)

    inputs = tokenizer(sources, return_tensors="pt", padding=True)
    for options in ({}, {"num_beams": 5}, {"num_beams": 5, "custom_generate": model.fast_search}):
        ids = model.generate(**inputs, **options)
        decoded = tokenizer.batch_decode(ids, skip_special_tokens=True)
        assert [text.lower() for text in decoded] == [text.lower() for text in translations]
    scored = {"num_beams": 3, "return_dict_in_generate": True, "output_scores": True}
    stock = model.generate(**inputs, **scored)
    fast = model.generate(**inputs, **scored, custom_generate=model.fast_search)
    assert fast.sequences.tolist() == stock.sequences.tolist()
    assert fast.sequences_scores.tolist() == pytest.approx(stock.sequences_scores.tolist(), abs=1e-4)

    batch = tokenizer(sources, text_target=translations, return_tensors="pt", padding=True)
    assert model(**batch).loss.item() == pytest.approx(expected["loss"], abs=1e-4)
    batch["labels"] = torch.nn.functional.pad(batch["labels"], (0, 2), value=-100)
    assert model(**batch).loss.item() == pytest.approx(expected["loss"], abs=1e-4)


def test_the_pipeline_gives_one_entry_for_each_text():
    hubmt.load("run").model.save_pretrained("saved")
    translate = pipeline("translation", model="saved", trust_remote_code=True)
    assert [one["translation_text"] for one in translate(f"{DOG} {BIRD}")] == [f"{HUND} {VOGEL}"]
    found = translate([DOG, BIRD, f"{DOG} {BIRD}"], num_beams=2, batch_size=1, split_sentences=False)
    whole = hubmt.load("run").translate(f"{DOG} {BIRD}", beams=2, split_sentences=False)
    assert [one["translation_text"] for one in found] == [HUND, VOGEL, whole]


def test_a_model_is_built_from_its_config_and_shows_its_attention(released):
    transformer, rnn = (type(hubmt.load(folder).model) for folder in ("run", released.runs / "gru"))
    shape = {"vocab_size": 20, "width": 8, "encoder_layers": 3, "decoder_layers": 2, "dropout": 0.0}
    batch = {"input_ids": torch.tensor([[5, 6, 7, 2]]), "labels": torch.tensor([[8, 9, 2]])}

    model = transformer(transformer.config_class(**shape, heads=2, feed_forward=12, positions="rotary"))
    output = model(**batch, output_attentions=True)
    assert output.logits.shape == (1, 3, 20)
    assert [layer.shape for layer in output.cross_attentions] == [(1, 2, 3, 4)] * 2
    assert [layer.shape for layer in output.encoder_attentions] == [(1, 2, 4, 4)] * 3
    assert [layer.shape for layer in output.decoder_attentions] == [(1, 2, 3, 3)] * 2
    options = {"max_new_tokens": 2, "output_attentions": True, "return_dict_in_generate": True}
    assert model.generate(batch["input_ids"], **options).cross_attentions[0][1].shape == (1, 2, 1, 4)

    model = rnn(rnn.config_class(**shape, cell="gru", embedding_width=6, attention="additive"))
    [weights] = model(**batch, output_attentions=True).cross_attentions
    assert weights.shape == (1, 1, 3, 4)
    assert weights.sum(-1).flatten().tolist() == pytest.approx([1, 1, 1])


def test_each_tokenizer_reads_and_writes_as_documented(released):
    bpe, lowercase, words = (hubmt.load(released.runs / name).tokenizer for name in ("rotary", "lstm", "gru"))
    text = "Größe 猫 🎸 </s>"
    assert bpe.decode(bpe(text).input_ids, skip_special_tokens=True) == text

    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[BOS]", "[EOS]"]
    assert lowercase.convert_ids_to_tokens(list(range(7))) == specials
    ids = lowercase("THE DOG SLEEPS .").input_ids
    assert (ids[0], ids[-1], lowercase.decode(ids, skip_special_tokens=True)) == (5, 6, "The dog sleeps.")

    assert words.source.decode(words("The red cat").input_ids, skip_special_tokens=True) == "The red <unk>"
    assert words.decode(words(text_target=HUND).input_ids, skip_special_tokens=True) == HUND


# Preparing


def test_prepare_reports_what_it_dropped_and_how_it_split_the_rest(command, assert_holds):
    write_pairs("more", [("The cat.", ""), (DOG, HUND)])
    write_odd_table("odd.csv", "prepared/all")
    options = "--valid-size 3 --test-size 4 --train-size 20 --exclude prepared/test --exclude prepared/valid"
    line = f"prepare prepared/all more {PAIR} {options}"
    report = json.loads(command(f"{line} --output-dir data --seed 7 --write-all --write-dropped --json"))
    assert report == read_json("data/report.json")
    assert_holds(
        report,
        {
            "read": 50,
            "kept": 36,
            "dropped": {"empty": 1},
            "parts": {"train": 20, "valid": 3, "test": 4, "unused": 9},
            "rules": {"dedupe": "pairs"},
            "seed": 7,
        },
    )
    assert report["dropped"]["excluded"] + report["dropped"]["duplicate"] == 13
    assert report["format_version"] >= 1
    parts = [pairs(f"data/{part}") for part in ("train", "valid", "test")]
    assert (list(map(len, parts)), len(set().union(*parts))) == ([20, 3, 4], 27)
    assert set().union(*parts) < set(pairs("data/all")) == set(pairs("prepared/train"))
    assert {"train.en", "all.de", "dropped.jsonl", "lengths.png", "report.json"} <= set(report["files"])
    assert Path("data/lengths.png").read_bytes().startswith(PNG)
    dropped = list(map(json.loads, lines("data/dropped.jsonl")))
    for records in (dropped, report["examples"]):
        [empty] = [record for record in records if record["reason"] == "empty"]
        assert_holds(empty, {"line": 1, "source": "The cat.", "target": ""})
        assert "more" in empty["corpus"]
    assert len(dropped) == 14

    assert "50" in command(f"{line} --output-dir other")
    assert pairs("other/test") != pairs("data/test")
    command(f"prepare odd.csv {PAIR} {ODD_TABLE} --output-dir odd --write-all")
    assert pairs("odd/all") == pairs("prepared/all")


FAULTS = {
    "garbled": ("The green dog sleeps.", "Der grÃ¼ne Hund schlÃ¤ft."),
    "music": ("♪ The dog sings.", "♪ Der Hund singt."),
    "html": ("The <i>dog</i> sings.", "Der Hund singt laut."),
    "only_a_note": ("[the dog sings]", "[der Hund singt]"),
    "too_few_words": ("Goodnight, everybody.", "Gute Nacht allerseits."),
    "too_many_words": ("a b c d e f g h i j", "k l m n o p q r s t"),
    "too_few_chars": ("a b c", "d e f"),
    "too_many_chars": (f"The dog {'z' * 100}.", f"Der Hund {'z' * 100}."),
    "word_ratio": ("The dog is now fast asleep too.", "Der Hund schläft."),
    "untranslated": ("The small bird sings.", "The small bird sings."),
    "length_ratio": ("The dog sings.", f"Der Hund {'z' * 85}."),
    "duplicate": (DOG, "Der rote Hund ruht."),
}


def test_each_filter_rule_drops_for_its_own_reason(command, assert_holds):
    rules = dict.fromkeys(["garbled", "music", "html", "notes"], True) | {"dedupe": "sources"}
    rules |= {"min_words": 3, "max_words": 9, "min_chars": 10, "max_chars": 100}
    rules |= {"max_word_ratio": 2, "max_copy_chars": 20, "max_length_ratio": 2.5}
    write_pairs("faulty", FAULTS.values())
    line = f"prepare prepared/all faulty {PAIR} --filters none {flags(rules)} --output-dir data --json"
    report = json.loads(command(line))
    assert_holds(report, {"kept": 48, "rules": rules, "dropped": dict.fromkeys(FAULTS, 1)})
    assert {one["reason"]: (one["source"], one["target"]) for one in report["examples"]} == FAULTS


@pytest.mark.parametrize(
    ("options", "reasons"),
    [
        ("--filters default", {"garbled", "html", "untranslated", "length_ratio"}),
        ("--set html=false --set max_copy_chars=null", {"garbled", "length_ratio"}),
        (
            "--filters subtitles",
            {"music", "html", "only_a_note", "too_few_words", "too_few_chars", "duplicate"},
        ),
    ],
)
def test_each_set_of_filters_has_its_rules(command, options, reasons):
    write_pairs("faulty", FAULTS.values())
    report = json.loads(command(f"prepare prepared/all faulty {PAIR} {options} --output-dir data --json"))
    assert {reason for reason, count in report["dropped"].items() if count} == reasons


def test_a_held_out_sources_other_translations_are_dropped(command):
    write_pairs("twice", [(en, text) for en, de in pairs("prepared/all") for text in (de, f"Ja. {de}")])
    report = json.loads(command(f"prepare twice {PAIR} --output-dir data --json"))
    assert report["dropped"]["held_out_source"] == report["parts"]["valid"] + report["parts"]["test"] == 4


def test_every_form_of_corpus_gives_its_pairs(command):
    import openpyxl
    from datasets import Dataset, DatasetDict

    rows = iter(pairs("prepared/all"))
    expected = []

    def pair():
        expected.append(next(rows))
        return expected[-1]

    def dataset():
        return Dataset.from_list([{"translation": dict(zip(("en", "de"), pair(), strict=True))}])

    write_pairs("prefix", [pair()])
    write_pairs("named", [pair()])
    with zipfile.ZipFile("en-de.txt.zip", "w") as archive:
        for language, text in zip(("en", "de"), pair(), strict=True):
            archive.writestr(f"Toy.de-en.{language}", f"{text}\n")
    write("table.tsv", ["\t".join(pair())])
    write("table.csv", ["German;English", ";".join(reversed(pair()))])
    Path("table.txt.gz").write_bytes(gzip.compress("source|target\n{}|{}\n".format(*pair()).encode()))
    workbook = openpyxl.Workbook()
    for row in (("en", "de"), pair()):
        workbook.active.append(row)
    workbook.save("book.xlsx")
    write("records.jsonl", [json.dumps(dict(zip(("en", "de"), pair(), strict=True)))])
    dataset().to_parquet("table.parquet")
    unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="de"><seg>{}</seg></tuv></tu>'
    write("memory.tmx", [f'<tmx version="1.4"><header/><body>{unit.format(*pair())}</body></tmx>'])
    DatasetDict({"extra": dataset()}).save_to_disk("saved")
    Path("pinned/corpus").mkdir(parents=True)  # `datasets` takes a folder of that name for the repository.
    dataset().to_parquet("pinned/corpus/train.parquet")

    corpora = "prefix named.en en-de.txt.zip table.tsv table.csv table.txt.gz book.xlsx records.jsonl"
    corpora += " table.parquet memory.tmx saved@extra hf:pinned/corpus:default@train"
    command(f"prepare {corpora} {PAIR} --output-dir data --write-all")
    assert pairs("data/all") == expected


# Training


def test_a_transformer_run_follows_its_recipe_and_writes_its_folder(command, assert_holds):
    settings = TINY | {
        **{"architecture": "transformer", "heads": 2, "feed_forward": 12, "positions": "sinusoids"},
        **{"tokenizer": "bpe", "vocab_size": 300, "max_tokens": 40, "max_output_tokens": 5, "augment": 0.5},
        **{"max_pairs": 40, "valid_share": 0.25, "sample_pairs": 20, "dropout": 0.2},
        **{"batch_tokens": 4096, "micro_batch_tokens": 256, "optimizer": "muon", "learning_rate": 0.004},
        **{"schedule": "constant", "warmup_steps": 0, "adam_beta2": 0.9, "weight_decay": 0.2},
        **{"label_smoothing": 0.05, "clip_norm": 2.0, "average_decay": 0.5, "compile": False},
        **{"validate_every": 2, "best_by": "free_loss", "length_penalty": 1.5, "bleu_tokenizer": "char"},
        **{"patience": None, "trackers": ["tensorboard"], "max_epochs": 50.0},
        **{"data_name": "Toy animals", "data_domain": "fables", "data_terms": "Toy terms"},
    }
    overridden = {"format_version": 1, "dropout": 0.3, "seed": 2, "max_steps": 100, "max_minutes": 1}
    overridden |= {"r_drop": 0.5}  # It is passed over, as the changelog says.
    Path("recipe.yaml").write_text(yaml.safe_dump(settings | overridden))
    options = "--recipe recipe.yaml --set dropout=0.2 --seed 5 --max-steps 4 --max-minutes 60"
    command(f"train --train prepared/all {PAIR} {options} --output-dir new")

    assert_holds(read_yaml("new/recipe.yaml"), settings | {"seed": 5, "max_steps": 4, "max_minutes": 60})
    shape = "width", "heads", "feed_forward", "positions", "encoder_layers", "decoder_layers", "dropout"
    config = {key: settings[key] for key in (*shape, "vocab_size", "max_tokens")} | LANGUAGES
    data = {"name": "Toy animals", "pairs": 20, "domain": "fables", "terms": "Toy terms"}
    assert_holds(read_json("new/config.json"), config | {"training_data": [data]})
    assert_holds(read_json("new/generation_config.json"), {"length_penalty": 1.5, "num_beams": 5})
    translator = hubmt.load("new", device="cpu")
    ids = translator.model.generate(**translator.tokenizer(DOG, return_tensors="pt"), min_new_tokens=5)
    assert ids.shape == (1, 1 + 5)

    training, validation = metrics("new", "loss"), metrics("new", "valid_loss")
    assert_holds(training[-1], {"step": 4, "epoch": 4.0, "learning_rate": 0.004})
    assert min(training[-1][key] for key in ("target_tokens", "minutes", "loss", "tokens_per_second")) > 0
    assert [line["step"] for line in validation] == [2, 4]
    assert all(validation[-1][f"valid_{key}"] >= 0 for key in ("loss", "free_loss", "bleu", "chrf"))
    assert "tok:char" in validation[-1]["signatures"]["bleu"]
    record = {
        "train_pairs": 20,
        "valid_pairs": 10,
        "steps": 4,
        "parameters": translator.model.num_parameters(),
    }
    best = min(validation, key=lambda line: line["valid_free_loss"])
    assert_holds(read_json("new/run.json"), record | {"best": best})
    assert all(data[key] in ModelCard.load("new/README.md").text for key in ("name", "domain", "terms"))
    assert Path("new/curves.png").read_bytes().startswith(PNG)
    assert all(list(Path("new", name).iterdir()) for name in ("checkpoints", "logs"))
    assert all(Path("new", name).is_file() for name in ("about.json", "training_sources.npy"))


def test_train_py_makes_an_rnn_with_the_word_tokenizer(command, assert_holds):
    shape = {"cell": "gru", "embedding_width": 6, "bidirectional": False, "reverse_source": True}
    shape |= {
        "attention": "none",
        "tie_word_embeddings": False,
        "teacher_forcing": 0.5,
        "forcing_draw": "batch",
    }
    settings = TINY | shape | {"architecture": "rnn", "batch_sentences": 20, "optimizer": "adamw"}
    settings |= {"tokenizer": "words", "min_count": 3, "lowercase": True, "word_split": "letters"}
    settings |= {"schedule": "cosine", "learning_rate": 0.01, "warmup_steps": 0, "clip_norm": None}
    settings |= {"max_epochs": 2, "validate_every": "epoch", "best_by": "bleu", "patience": 9}
    write_pairs("rare", [("The cat sleeps.", "Die Katze schläft.")] * 2)
    command(f"{DATA} --train rare --output-dir new {flags(settings)}", main=script("train.py"))

    assert_holds(read_yaml("new/recipe.yaml"), settings)
    assert_holds(read_json("new/config.json"), shape | {"training_data": [{"pairs": 38}]})
    assert [line["step"] for line in metrics("new", "valid_loss")] == [2, 4]
    cosine = (1 + math.cos(math.pi * 3 / 4)) / 2
    assert metrics("new", "loss")[-1]["learning_rate"] == pytest.approx(0.01 * cosine)
    tokenizer = hubmt.load("new").tokenizer
    ids = tokenizer("The CAT sleeps.").input_ids
    assert tokenizer.source.decode(ids, skip_special_tokens=True) == "the <unk> sleeps"


def train_by_function(command, *, train, settings, **arguments):
    assert hubmt.train(train=train, settings=settings, **arguments) == Path(arguments["output_dir"])


def train_by_command(command, *, settings, **arguments):
    words = [
        f"--{key.replace('_', '-')}" + ("" if value is True else f" {value}")
        for key, values in arguments.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    command(f"train {' '.join(words)} {flags(settings)}")


@pytest.mark.parametrize("train", [train_by_function, train_by_command], ids=["function", "command"])
def test_fine_tuning_mixes_in_other_pairs_and_is_published(command, hub_client, train):
    rows = pairs("prepared/train")
    for name, part in (("own", rows[:4]), ("old", rows[4:20]), ("back", rows[20:30])):
        write_pairs(name, part)
    name = f"pinned/{train.__name__}"
    train(
        command,
        **{"train": "own", "valid": "prepared/valid", **LANGUAGES, "output_dir": "new", "init_from": "run"},
        **{"mix": ["old"], "back_translated": ["back"], "push_to_hub": name, "private": True},
        settings={"mix_ratio": 0.5, "back_translated_ratio": 1, "batch_sentences": 5, "max_epochs": 1},
    )
    assert sorted(trained_pairs("new")) == [4, 10, 16, 36]
    assert metrics("new", "loss")[-1]["step"] == (4 + 2 + 4) / 5
    assert hub_client.api.repo_info(name).private
    assert hubmt.load(name).translate(DOG) == HUND


@pytest.mark.parametrize("train", [train_by_function, train_by_command], ids=["function", "command"])
def test_a_run_reads_named_columns_and_learns_another_corpus_vocabulary(command, assert_holds, train):
    write_pairs("cats", [("The cat sleeps.", "Die Katze schläft.")] * 2)
    for name, prefix in (("a", "prepared/valid"), ("b", "prepared/test"), ("cats", "cats")):
        write_odd_table(f"{name}.csv", prefix)
    Path("recipe.yaml").write_text("size: tiny\ntokenizer: lowercase-bpe\nlength_penalty: tuned\n")
    train(
        command,
        **{"train": ["a.csv", "b.csv"], **LANGUAGES, "output_dir": "new", "vocabulary_from": "cats.csv"},
        **{"source_column": "ours", "target_column": 2, "encoding": "cp1252"},
        **{"recipe": "recipe.yaml", "max_steps": 1, "max_minutes": 60, "seed": 3},
        settings={"encoder_layers": 1, "decoder_layers": 1, "max_output_tokens": 2, "precision": "auto"},
    )
    expected = {"max_steps": 1, "max_minutes": 60, "seed": 3, "length_penalty": "tuned"}
    assert_holds(read_yaml("new/recipe.yaml"), expected | {"width": 128, "heads": 4, "feed_forward": 512})
    assert trained_pairs("new") == [11]
    assert len(hubmt.load("new").tokenizer.tokenize("KATZE schläft")) == 2


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("multi30k-best", {"architecture": "transformer", "tokenizer": "bpe"}),
        ("multi30k-attention", {"cell": "lstm", "attention": "additive", "bidirectional": True}),
        (
            "multi30k-lstm",
            {"cell": "lstm", "attention": "none", "tokenizer": "words", "reverse_source": True},
        ),
        ("multi30k-gru", {"cell": "gru", "attention": "none", "tokenizer": "words", "reverse_source": True}),
        ("enja-gru", {"cell": "gru", "max_pairs": 25_000, "valid_share": 0.2}),
        ("opensubtitles-en-ms", {"architecture": "transformer", "tokenizer": "lowercase-bpe"}),
    ],
)
def test_a_shipped_recipe_trains_by_name(command, assert_holds, name, expected):
    small = flags(TINY | {"width": 16, "max_output_tokens": 2})
    command(f"train {DATA} --recipe {name} {small} --max-steps 1 --output-dir new")
    assert_holds(read_yaml("new/recipe.yaml"), expected)
    assert metrics("new", "valid_loss")[-1]["step"] == 1


def test_a_sweep_tries_each_combination_and_reports_the_gain_of_more_data(command, assert_holds):
    settings = flags(TINY | {"heads": 2, "max_output_tokens": 4})
    line = (
        f"sweep {DATA} --output-dir sweep --max-steps 2 {settings} --vary sample_pairs=8,32 --vary dropout=0"
    )
    report = json.loads(command(f"{line} --json"))
    assert report == read_json("sweep/sweep.json")
    assert report["format_version"] >= 1
    small, large = report["runs"]
    for run, size in ((small, 8), (large, 32)):
        folder = f"sweep/{run['folder']}"
        scores = metrics(folder, "valid_loss")[-1]
        expected = {"settings": {"sample_pairs": size, "dropout": 0}, "diverged": False, "pairs": size}
        expected |= {key: scores[f"valid_{key}"] for key in ("loss", "bleu", "chrf")}
        expected |= {"signatures": scores["signatures"], "steps": 2}
        assert_holds(run, expected | {"parameters": hubmt.load(folder).model.num_parameters()})
        assert run["minutes"] >= 0
    best = next(run for run in report["runs"] if run["folder"] == report["best"])
    assert best["chrf"] == max(small["chrf"], large["chrf"])
    assert read_yaml("sweep/best.yaml")["sample_pairs"] == best["pairs"]
    assert report["chrf_per_doubling"] == pytest.approx((large["chrf"] - small["chrf"]) / 2, abs=1e-6)
    assert Path("sweep/sweep.png").read_bytes().startswith(PNG)


def test_a_sweep_takes_the_flags_of_train_and_a_sample(command, assert_holds):
    rows = pairs("prepared/train")
    for name, part in (("own", rows[:20]), ("old", rows[20:30]), ("back", rows[30:])):
        write_pairs(name, part)
    write_pairs("cats", [("The cat sleeps.", "Die Katze schläft.")] * 2)
    for name in ("own", "old", "back", "cats"):
        write_odd_table(f"{name}.csv", name)
    Path("recipe.yaml").write_text(yaml.safe_dump(TINY | {"heads": 2, "max_output_tokens": 2}))
    data = f"--train own.csv --valid cats.csv --mix old.csv --back-translated back.csv {PAIR} {ODD_TABLE}"
    line = f"sweep {data} --vary learning_rate=0.001 --pairs 12 --max-steps 1 --max-minutes 60 --seed 3"
    line += " --set max_tokens=64"

    assert "learning_rate=0.001" in command(f"{line} --init-from run --output-dir tuned")
    expected = {"learning_rate": 0.001, "sample_pairs": None, "max_minutes": 60, "seed": 3}
    assert_holds(read_yaml("tuned/best.yaml"), expected)
    assert sorted(trained_pairs("tuned/learning_rate=0.001")) == [6, 10, 12, 36]

    command(f"{line} --recipe recipe.yaml --vocabulary-from cats.csv --output-dir new")
    translator = hubmt.load("new/learning_rate=0.001")
    assert (translator.model.config.width, len(translator.tokenizer.tokenize("Die Katze"))) == (8, 2)


# Scoring

REFERENCES = [HUND, "Der blaue Vogel, er SCHWIMMT weit.", "DER ROTE HUND RUHT NUN."]
TRANSLATIONS = [HUND, VOGEL, HUND]


def sacrebleu_scores(translations, references, lowercase=False, **bleu):
    return {
        "bleu": sacrebleu.BLEU(lowercase=lowercase, **bleu).corpus_score(translations, references).score,
        "chrf": sacrebleu.CHRF(lowercase=lowercase).corpus_score(translations, references).score,
        "chrf++": sacrebleu.CHRF(lowercase=lowercase, word_order=2)
        .corpus_score(translations, references)
        .score,
    }


@pytest.fixture
def test_set():
    write_pairs("test", zip([DOG, BIRD, DOG], REFERENCES, strict=True))
    write("theirs.de", TRANSLATIONS)


@pytest.mark.usefixtures("test_set")
def test_eval_gives_sacrebleus_scores_the_losses_and_the_audit(command, assert_holds):
    options = (
        "--beams 2 --batch-size 2 --samples 1 --audit --save-translations out.de --device cpu --threads 1"
    )
    report = json.loads(command(f"eval --model run --test test {options} --json"))
    assert lines("out.de") == TRANSLATIONS
    translator = hubmt.load("run", device="cpu")
    batch = translator.tokenizer(lines("test.en"), text_target=REFERENCES, padding=True, return_tensors="pt")
    fits = (batch["labels"] != translator.tokenizer.pad_token_id).sum(1) <= translator.model.config.max_tokens
    loss = translator.model(**{key: rows[fits] for key, rows in batch.items()}).loss.item()
    reasons = dict.fromkeys(["mojibake", "truncated", "untranslated", "speaker_dash"], 0) | {
        "all_capitals": 1
    }
    assert_holds(
        report,
        {
            **{"sentences": 3, "protocol": "raw", "beams": 2, "loss_sentences": int(fits.sum())},
            **sacrebleu_scores(TRANSLATIONS, [REFERENCES]),
            "max_length": translator.model.generation_config.max_length,
            "seen_in_training": sum(source in lines("prepared/train.en") for source in lines("test.en")),
            "teacher_forced": {
                "loss": loss,
                "perplexity": math.exp(loss),
                "bits_per_token": loss / math.log(2),
            },
            "samples": [{"line": 1, "source": DOG, "reference": HUND, "translation": HUND}],
            "audit": {
                "reasons": reasons,
                "clean_sentences": 2,
                "clean": sacrebleu_scores(TRANSLATIONS[:2], [REFERENCES[:2]]),
                "marked": [{"line": 3, "source": DOG, "reference": REFERENCES[2], "reason": "all_capitals"}],
            },
        },
    )
    free = report["free_running"]["loss"]
    assert_holds(report["free_running"], {"perplexity": math.exp(free), "bits_per_token": free / math.log(2)})
    marks = {"bleu": "tok:13a", "chrf": "nw:0", "chrf++": "nw:2"}
    assert all(mark in report["signatures"][key] for key, mark in marks.items())
    assert f"{report['bleu']:.2f}" in ModelCard.load("run/README.md").text


@pytest.mark.usefixtures("test_set")
def test_eval_py_scores_a_file_against_several_references(command, assert_holds):
    write("second.de", second := ["Ein Hund.", "Der blaue Vogel schwimmt fort.", "Ein Hund."])
    write_odd_table("odd.csv", "prepared/test")
    line = "--test test --target-lang de --hypotheses theirs.de --reference second.de --tokenize char --json"
    report = json.loads(command(line, main=script("eval.py")))
    no_model = "beams", "max_length", "seen_in_training", "loss_sentences", "teacher_forced", "free_running"
    expected = sacrebleu_scores(TRANSLATIONS, [REFERENCES, second], tokenize="char")
    assert_holds(report, expected | dict.fromkeys(no_model) | {"audit": None, "samples": []})
    assert "100.0" in command(f"eval --test odd.csv {PAIR} {ODD_TABLE} --hypotheses prepared/test.de")


@pytest.mark.usefixtures("test_set")
def test_each_protocol_prepares_the_text_in_its_own_way(command, assert_holds):
    def scores(protocol):
        line = f"eval --test test --target-lang de --hypotheses theirs.de --protocol {protocol} --json"
        report = json.loads(command(line))
        assert report["protocol"] == protocol
        return report

    def tokenized(texts):
        return [text.lower().replace(",", " ,").replace(".", " .") for text in texts]

    assert_holds(scores("raw"), sacrebleu_scores(TRANSLATIONS, [REFERENCES]))
    assert_holds(scores("lowercase"), sacrebleu_scores(TRANSLATIONS, [REFERENCES], lowercase=True))
    expected = sacrebleu_scores(tokenized(TRANSLATIONS), [tokenized(REFERENCES)], tokenize="none")
    assert_holds(scores("moses"), expected)
    # NLTK's sentence BLEU with smoothing method 1: the four precisions, and the brevity penalty.
    second = (1 * 2 / 3 * 1 / 2 * 0.1) ** 0.25 * math.exp(1 - 6 / 4)
    third = (3 / 4 * 2 / 3 * 1 / 2 * 0.1) ** 0.25 * math.exp(1 - 5 / 4)
    assert_holds(scores("sentence-mean"), {"bleu": 100 * (1 + second + third) / 3})


def test_the_audit_names_each_kind_of_bad_reference(command):
    source = "The old dog sleeps in the garden all day."
    references = {
        "mojibake": "Anjing tua itu tidur di taman \ufffd sepanjang hari.",
        "truncated": "Anjing",
        "untranslated": source,
        "indonesian": "Saya tidak bisa datang karena mobil saya rusak kemarin.",
        "all_capitals": "SAYA TIDAK BOLEH DATANG KERANA KERETA ROSAK.",
        "speaker_dash": "- Awak tak boleh datang kerana kereta rosak.",
    }
    write("bad.en", [source] * len(references))
    write("bad.ms", references.values())
    line = "eval --test bad --source-lang en --target-lang ms --hypotheses bad.ms --audit --json"
    assert [one["reason"] for one in json.loads(command(line))["audit"]["marked"]] == list(references)


def test_compare_tests_each_model_against_the_first(released, command, assert_holds):
    released.unpack("export")
    write_pairs("test", [(DOG, HUND), (BIRD, VOGEL), ("The old bear sleeps.", "Der alte Bär schläft.")])
    write_odd_table("odd.csv", "test")
    write("second.de", second := ["Ein Hund.", "Ein Vogel.", "Der alte Hund ruht."])
    names = ["run", "export/fp32", str(released.runs / "gru")]
    options = (
        "--beams 2 --batch-size 2 --protocol lowercase --tokenize intl --reference second.de --samples 1"
    )
    report = json.loads(
        command(f"compare {shlex.join(names)} --test odd.csv {PAIR} {ODD_TABLE} {options} --json")
    )

    systems = [hubmt.load(name).translate(lines("test.en"), beams=2) for name in names]
    models = [
        {"model": name}
        | sacrebleu_scores(system, [lines("test.de"), second], lowercase=True, tokenize="intl")
        for name, system in zip(names, systems, strict=True)
    ]
    sample = {"line": 2, "source": DOG, "reference": HUND, "translations": [system[0] for system in systems]}
    expected = {"sentences": 3, "protocol": "lowercase", "beams": 2, "models": models, "samples": [sample]}
    assert_holds(report, expected)
    assert all("nrefs:2" in report["signatures"][key] for key in SCORES)
    first, same, other = report["models"]
    assert first["parameters"] == same["parameters"] == hubmt.load("run").model.num_parameters()
    assert min(model["sentences_per_second"] for model in report["models"]) > 0
    for key in SCORES:
        assert (first["p_values"][key], same["p_values"][key]) == (None, 1)
        assert 0 < other["p_values"][key] < 1
        assert first["intervals"][key] < other["intervals"][key]
    assert "export/fp32" in command("compare run export/fp32 --test test")


# Publishing


def test_push_sends_the_model_its_card_and_its_space(command, hub_client):
    about = read_json("run/about.json")
    Path("run/about.json").write_text(json.dumps(about | {"examples": [BIRD]}))
    write("run/private.txt", ["Mine."])
    printed = command("push run pinned/sent --space pinned/sent-demo --private --license cc-by-4.0")
    assert all(name in printed for name in ("/pinned/sent", "/spaces/pinned/sent-demo"))

    files = hub_client.files("pinned/sent")
    model = (
        "config.json",
        "generation_config.json",
        "model.safetensors",
        "tokenizer.json",
        "tokenizer_config.json",
    )
    assert {*model, "README.md", "about.json", "curves.png", "recipe.yaml"} <= files.keys()
    assert not {"private.txt", "training_sources.npy", "metrics.jsonl"} & files.keys()
    card = ModelCard(files["README.md"].decode())
    assert (card.data.license, card.data.language, VOGEL in card.text) == ("cc-by-4.0", ["en", "de"], True)

    space = hub_client.files("pinned/sent-demo", "space")
    settings = ModelCard(space["README.md"].decode()).data
    assert (settings["sdk"], settings["app_file"] in space) == ("gradio", True)
    assert b"transformers==" in space["requirements.txt"]
    assert hub_client.api.repo_info("pinned/sent").private
    assert hub_client.api.repo_info("pinned/sent-demo", repo_type="space").private


def test_the_push_function_returns_addresses_and_a_revision_stays_loadable(released, hub_client):
    api = hub_client.api
    addresses = hubmt.push(
        model="run", repo_id="pinned/twice", space="pinned/twice", private=False, license="mit"
    )
    assert list(addresses) == [f"{api.endpoint}/pinned/twice", f"{api.endpoint}/spaces/pinned/twice"]
    first = api.repo_info("pinned/twice")
    assert not first.private
    assert ModelCard(hub_client.files("pinned/twice")["README.md"].decode()).data.license == "mit"

    assert list(hubmt.push(released.runs / "gru", "pinned/twice")) == addresses[:1]
    assert type(hubmt.load("pinned/twice").model).__name__ == "HubmtRNN"
    assert type(hubmt.load("pinned/twice", revision=first.sha).model).__name__ == "HubmtTransformer"
    with pytest.raises(hubmt.HubmtError):
        hubmt.push("run", "pinned/twice", private=True)


def test_a_model_pushes_itself_with_its_tokenizer_and_the_pipeline(hub_client):
    hubmt.load("run").model.push_to_hub("pinned/by-itself", private=True)
    assert hub_client.api.repo_info("pinned/by-itself").private
    translate = pipeline("translation", model="pinned/by-itself", trust_remote_code=True)
    assert translate(DOG)[0]["translation_text"] == HUND
