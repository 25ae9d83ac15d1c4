"""Each engine gives what PyTorch gives, and the default one needs no step of the user's."""

import copy
import json
import os
import pickle
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import peft
import pytest
import torch
from safetensors.torch import load_file, save_file

import hubmt
from hubmt.caching import cache_folder
from hubmt.conversion.rounding import converted_scores, exact_scores
from hubmt.engines.onnx.search import Search
from hubmt.loading.pytorch import open_backend
from hubmt.translation.request import Request

SENTENCES = [
    "A black dog is running through the grass.",
    "Select the cells that you want to delete.",
    "Could you tell me where the train station is?",
    "Two children are playing with a ball in the park.",
]


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    return lambda: [entry for entry in cache_folder().glob("converted-*") if entry.is_dir()]


def with_generation(folder, settings):
    path = folder / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))
    return folder


def test_each_kind_of_model_gets_its_fastest_engine(reversers, published):
    assert hubmt.load().backend.engine == "onnx"
    assert hubmt.load(reversers("lstm-attention-bpe")).backend.engine == "torch"
    assert hubmt.load(published("marian")).backend.engine == "ctranslate2"


@pytest.mark.parametrize("engine", ["onnx", "ctranslate2"])
def test_an_engine_translates_as_pytorch_does(reverser, toy, engine):
    ours, theirs = (hubmt.load(reverser, engine=name) for name in (engine, "torch"))
    assert ours.backend.engine == engine
    assert ours.translate(toy.test_sources) == theirs.translate(toy.test_sources)
    assert ours.backend.parameters == theirs.model.num_parameters()


class PyTorchDecoder:
    """It gives the NumPy search the very scores that PyTorch's search has."""

    def __init__(self, model, sources):
        self.model = model
        self.ids = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, sources)), batch_first=True)
        self.mask = (self.ids != 0).numpy()

    @torch.inference_mode()
    def step(self, tokens, parents, sentences):
        logits = self.model(self.ids[sentences], decoder_input_ids=torch.tensor(tokens)).logits
        return logits[:, -1].log_softmax(-1).numpy()


@pytest.mark.parametrize(
    ("settings", "beams", "shortest"),
    [
        ({}, 1, 0),
        ({}, 4, 6),
        ({"length_penalty": 2.0, "num_beams": 5}, 3, 0),
        ({"repetition_penalty": 3.0}, 3, 0),
    ],
)
def test_a_full_beam_finds_the_hypotheses_of_pytorch(reverser_copy, toy, settings, beams, shortest):
    translator = hubmt.load(with_generation(reverser_copy, settings), engine="torch")
    backend, sources, banned = translator.backend, translator.encode([*toy.test_sources[:8], "zebra"]), [0, 5]
    search = Search(
        start=1,
        end=2,
        beams=beams,
        narrows=False,
        banned=banned,
        shortest=shortest,
        longest=backend.max_length - 1,
        length_penalty=settings.get("length_penalty", 1),
        repetition_penalty=settings.get("repetition_penalty"),
    )
    found = search(PyTorchDecoder(translator.model, sources))
    expected = backend.search(sources, [1], beams, beams, banned, shortest)
    assert [backend.decode([one.ids for one in own]) for own in found] == [
        [one.text for one in own] for own in expected
    ]


class ScriptedDecoder:
    """Token 3 or 4 comes first, then 5, 6, 7 and the end. Any other is far less likely."""

    mask = np.ones((1, 1))

    def __init__(self):
        self.rows = []

    def step(self, tokens, parents, sentences):
        self.rows.append(len(tokens))
        scores = np.full((len(tokens), 8), -9.0)
        for token, score in [{3: -0.5, 4: -1.0}, {5: 0}, {6: 0}, {7: 0}, {2: 0}][tokens.shape[1] - 1].items():
            scores[:, token] = score
        return scores


def test_a_beam_narrows_to_what_is_in_doubt_and_keeps_its_rival():
    rules = {"banned": [], "shortest": 0, "longest": 5, "length_penalty": 1, "repetition_penalty": None}
    [found] = Search(start=1, end=2, beams=5, narrows=True, **rules)(decoder := ScriptedDecoder())
    assert decoder.rows == [1, 2, 2, 1, 1]
    assert found == [(-0.1, [3, 5, 6, 7, 2]), (-0.2, [4, 5, 6, 7, 2])]


def test_asking_for_alternatives_gives_some_and_changes_no_translation():
    translator = hubmt.load()
    texts = ["Thank you!", *SENTENCES]
    plain, several = translator.run(texts, Request()), translator.run(texts, Request(hypotheses=5))
    assert [(one.text, one.confidence) for [one] in plain] == [
        (one.text, one.confidence) for one, *_ in several
    ]
    assert min(len({one.text for one in own}) for own in several) >= 3


def test_a_sentence_is_translated_alike_in_any_batch(reverser, toy):
    translator, sources = hubmt.load(reverser, threads=2), toy.test_sources * 2
    random.Random(0).shuffle(sources)
    assert translator.translate(sources, batch_size=7) == list(map(translator.translate, sources))


def test_a_converted_model_starts_without_torch_and_reports_to_nobody(tmp_path):
    expected = hubmt.load().translate("A dog runs.\n")
    code = "import sys; sys.modules['torch'] = None; from hubmt.cli import main; sys.exit(main())"
    environment = {key: value for key, value in os.environ.items() if not key.startswith("ORT_")}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", code, "translate", "--device", "cpu"]
    result = subprocess.run(command, input=b"A dog runs.\n", capture_output=True, check=True, env=environment)
    assert result.stdout.decode() == expected
    assert list(tmp_path.iterdir()) == []  # ONNX Runtime's telemetry would store a device's id here.


def test_a_model_is_converted_once_and_again_when_its_weights_change(reverser_copy, toy, own_cache, contents):
    before, source = contents(reverser_copy), toy.test_sources[0]
    assert hubmt.load(reverser_copy).translate(source) == toy.backwards(source)
    hubmt.load(shutil.copytree(reverser_copy, reverser_copy.with_name("moved")))
    assert len(own_cache()) == 1
    assert contents(reverser_copy) == before

    weights = load_file(path := reverser_copy / "model.safetensors")
    save_file({name: -weight for name, weight in weights.items()}, path, {"format": "pt"})
    assert hubmt.load(reverser_copy).translate(source) != toy.backwards(source)


def test_a_damaged_conversion_is_made_again(reverser, toy, own_cache):
    hubmt.load(reverser)
    (path := own_cache()[0] / "weights.bin").write_bytes(path.read_bytes()[::-1])
    assert hubmt.load(reverser).translate(toy.test_sources[0]) == toy.backwards(toy.test_sources[0])


def test_the_cache_keeps_only_the_conversions_that_were_used_last(
    reverser, reverser_copy, own_cache, monkeypatch
):
    monkeypatch.setattr("hubmt.loading.engines.KEPT_CONVERSIONS", 2)
    hubmt.load(reverser)
    [first] = own_cache()
    for length in (20, 21):
        hubmt.load(reverser)
        hubmt.load(with_generation(reverser_copy, {"max_length": length}))
    assert len(own_cache()) == 2
    assert first in own_cache()


def test_pytorch_translates_where_no_cache_can_be_written(reverser, toy, tmp_path, monkeypatch, cli):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "file"))
    result = cli("translate", "--model", reverser, stdin=toy.test_sources[0].encode())
    assert result.out.strip() == toy.backwards(toy.test_sources[0])
    assert "PyTorch runs it" in result.err


def test_a_setting_that_only_pytorch_follows_is_never_passed_over(reverser_copy, cli):
    with_generation(reverser_copy, {"min_length": 9})
    assert hubmt.load(reverser_copy).backend.engine == "torch"
    for engine in ("onnx", "ctranslate2"):
        assert "min_length" in cli.refusal("translate", "--model", reverser_copy, "--engine", engine)


def test_an_engine_that_cannot_run_a_model_is_refused(reversers, published, cli):
    rnn = reversers("lstm-attention-bpe")
    assert "RNN" in cli.refusal("translate", "--model", rnn, "--engine", "ctranslate2")
    assert "own Transformer" in cli.refusal("translate", "--model", published("marian"), "--engine", "onnx")
    with pytest.raises(hubmt.HubmtError, match="no engine is named 'fast'"):
        hubmt.load(engine="fast")


def test_a_change_to_the_translators_model_shows_in_its_translations(reverser, toy):
    translator, source = hubmt.load(reverser), toy.test_sources[0]
    ids = translator.model.generate(**translator.tokenizer(source, return_tensors="pt"))
    assert translator.tokenizer.decode(ids[0], skip_special_tokens=True) == translator.translate(source)
    assert translator.backend.engine == "onnx"
    with torch.no_grad():
        translator.model.decoder.norm.weight.neg_()
    assert translator.translate(source) != toy.backwards(source)
    assert translator.backend.engine == "torch"


@pytest.mark.parametrize("engine", ["auto", "torch"])
def test_eval_scores_what_translate_gives_and_names_the_engine(toy, tmp_path, cli, engine):
    test, saved = toy.write(tmp_path / "test", SENTENCES, SENTENCES), tmp_path / "saved"
    scored = cli("eval", "--test", test, "--engine", engine, "--save-translations", saved)
    assert f"engine {engine.replace('auto', 'onnx')}" in scored.out
    assert saved.read_text() == cli("translate", f"{test}.en", "--engine", engine).out


@pytest.mark.parametrize("name", ["mbart", "t5"])
def test_a_model_that_int8_would_change_stays_in_fp32(published, name, own_cache, monkeypatch):
    for most_error, expected in ((1e-3, "float32"), (10, "int8")):
        monkeypatch.setattr("hubmt.conversion.rounding.MOST_ERROR", most_error)
        hubmt.cache(clear=True)
        hubmt.load(published(name))
        [folder] = own_cache()
        assert json.loads((folder / "config.json").read_bytes())["export"]["quantization"] == expected
        backend = open_backend(published(name))
        error = (converted_scores(backend, folder) - exact_scores(backend)).abs().max()
        assert (error < 1e-3) == (expected == "float32")


def test_threads_that_ask_for_the_model_at_once_all_get_it(reverser):
    translators = [hubmt.load(reverser) for _ in range(3)] * 2
    with ThreadPoolExecutor(len(translators)) as threads:
        models = list(threads.map(lambda translator: translator.model, translators))
    assert models[:3] == models[3:]
    assert all(model.projection.weight is model.encoder.embedding.weight for model in models)


def test_a_translator_never_hands_out_a_later_model_of_its_folder(reverser_copy):
    translator, weights = hubmt.load(reverser_copy), reverser_copy / "model.safetensors"
    save_file({name: -weight for name, weight in load_file(weights).items()}, weights, {"format": "pt"})
    with pytest.raises(hubmt.HubmtError, match="has changed since it was loaded"):
        _ = translator.model


def test_an_adapter_that_is_merged_into_the_translators_model_shows_in_its_translations(reverser, toy):
    """peft writes through `.data`, which leaves no trace on a tensor but its values."""
    translator, sources = hubmt.load(reverser), toy.test_sources[:8]
    before = translator.translate(sources)
    torch.manual_seed(0)
    config = peft.LoraConfig(target_modules="all-linear", init_lora_weights=False, lora_alpha=1000)
    peft.get_peft_model(translator.model, config).merge_and_unload()
    assert translator.translate(sources) != before
    assert translator.backend.engine == "torch"


def test_a_translator_finds_its_model_after_a_change_of_directory(reverser, tmp_path, monkeypatch):
    monkeypatch.chdir(reverser.parent)
    translator = hubmt.load(reverser.name)
    monkeypatch.chdir(tmp_path)
    assert translator.model.num_parameters() == translator.backend.parameters


@pytest.mark.parametrize("engine", ["auto", "torch"])
@pytest.mark.parametrize(
    ("key", "value"), [("max_length", 1), ("repetition_penalty", -1.0), ("length_penalty", 1000)]
)
def test_a_setting_that_no_search_can_follow_is_refused(reverser_copy, engine, key, value):
    path = reverser_copy / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {key: value}))
    with pytest.raises(hubmt.HubmtError, match=f"{key} is {value}"):
        hubmt.load(reverser_copy, engine=engine)


@pytest.mark.parametrize("engine", ["auto", "torch"])
def test_weights_that_are_not_numbers_are_refused(reverser_copy, engine):
    weights = load_file(path := reverser_copy / "model.safetensors")
    weights["decoder.norm.weight"][0] = torch.nan
    save_file(weights, path, {"format": "pt"})
    with pytest.raises(hubmt.HubmtError, match="not numbers"):
        hubmt.load(reverser_copy, engine=engine)


@pytest.mark.parametrize("engine", ["auto", "torch"])
def test_a_copy_of_a_translator_has_its_corrections_and_its_changed_weights(reverser, toy, engine):
    translator, sources = hubmt.load(reverser, engine=engine), ["ant bee", "owl pig"]
    translator.learn("ant bee", "gnu")
    assert translator.translate(sources) == ["gnu", "pig owl"]
    twin = pickle.loads(pickle.dumps(translator))
    assert (twin.translate(sources), twin.backend.engine) == (["gnu", "pig owl"], translator.backend.engine)
    translator.model.decoder.norm.weight.data.neg_()
    assert copy.deepcopy(translator).translate("owl pig") == translator.translate("owl pig") != "pig owl"
