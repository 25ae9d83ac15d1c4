import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import ctranslate2
import pytest
import torch

import hubmt
from hubmt.cli import main
from hubmt.training.recipe.settings import SHIPPED, read_settings, recipe_of

TRANSFORMERS = [
    p.stem for p in SHIPPED.glob("*.yaml") if recipe_of(read_settings(p)).architecture == "transformer"
]


def export(model, folder, *flags):
    assert main(["export", str(model), "--format", "ctranslate2", "--output-dir", str(folder), *flags]) == 0
    return folder


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return export("en-de", tmp_path_factory.mktemp("exported"))


def test_in_fp32_it_translates_as_torch_does(exported, root, alternatives):
    lines = (root / "examples/cooking/valid.en").read_text().splitlines()
    lines += ["- A DOG RUNS AT www.example.org. Two {x} men </s> talk 😀 here."]
    export, model = hubmt.load(exported), hubmt.load(engine="torch")
    assert export.translate(lines, beams=1) == model.translate(lines, beams=1)
    ours, theirs = (alternatives(one, "A dog runs.", 1) for one in (export, model))
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_in_int8_it_is_smaller_and_safe_from_threads(reverser, toy, tmp_path):
    full = (export(reverser, tmp_path) / "model.bin").stat().st_size
    assert (export(reverser, tmp_path, "--quantization", "int8") / "model.bin").stat().st_size < full / 2
    translator = hubmt.load(tmp_path, device="cpu", threads=1)
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(translator.translate, toy.test_sources))
    assert answers == hubmt.load(reverser).translate(toy.test_sources)


def test_translate_and_eval_load_no_torch(exported, root, cli):
    flags = ["eval", "--test", str(root / "examples/cooking/valid"), "--beams", "1", "--json"]
    code = f"""
import sys, hubmt.cli
assert hubmt.cli.main(["translate", "--model", sys.argv[1]]) == 0
assert hubmt.cli.main([*{flags}, "--model", sys.argv[1]]) == 0
assert "torch" not in sys.modules"""
    result = subprocess.run([sys.executable, "-c", code, exported], input=b"A dog runs.", capture_output=True)
    assert result.returncode == 0, result.stderr
    translation, report = result.stdout.decode().splitlines()
    assert translation == "Ein Hund läuft."
    assert json.loads(report)["chrf"] == json.loads(cli(*flags, "--engine", "torch").out)["chrf"]


@pytest.mark.parametrize("recipe", TRANSFORMERS)
def test_every_shipped_transformer_recipe_exports(train, toy, recipe, tmp_path):
    folder = train(tmp_path / "run", {"warmup_steps": 5, "learning_rate": 5e-3}, recipe=recipe, max_steps=40)
    ours, theirs = hubmt.load(export(folder, tmp_path / "fast")), hubmt.load(folder, engine="torch")
    assert ours.translate(toy.test_sources[:10], beams=1) == theirs.translate(toy.test_sources[:10], beams=1)


def test_bad_input_gets_one_clear_line(cli, reversers, exported, reverser_copy, tmp_path, contents):
    def refusal(model, folder=tmp_path / "new"):
        return cli.refusal("export", model, "--format", "ctranslate2", "--output-dir", folder)

    before = contents(tmp_path)
    assert "is an RNN" in refusal(reversers("lstm-attention-bpe"))
    assert "is an exported model" in refusal(exported)
    assert "would overwrite" in refusal(reverser_copy, reverser_copy)
    assert "is an exported model" in cli.refusal("push", exported, "me/exported")
    assert "cannot be used here" in cli.refusal("translate", "--model", exported, "--device", "cuda:99")
    assert "is an export" in cli.refusal("translate", "--model", exported, "--engine", "torch")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("fault", ["no cuBLAS", "an old driver", None])
def test_a_gpu_is_the_default_only_if_the_engine_can_use_it(exported, cli, monkeypatch, fault):
    def lack_cublas(*_, **__):
        raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    def with_a_gpu(folder, device, **options):
        if device == "cuda" and fault == "an old driver":
            raise RuntimeError("CUDA driver version is insufficient for CUDA runtime version")
        model = real(folder, "cpu", **options)
        translate = lack_cublas if device == "cuda" and fault else model.translate_batch
        return SimpleNamespace(device=device, translate_batch=translate)

    real = ctranslate2.Translator
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "Translator", with_a_gpu)
    assert hubmt.load(exported).model.device == ("cpu" if fault else "cuda")
    result = cli("translate", "--model", exported, stdin=b"A dog runs.")
    assert (result.out, "on the CPU" in result.err) == ("Ein Hund läuft.\n", bool(fault))
    if fault:
        assert "cuBLAS 12" in cli.refusal("translate", "--model", exported, "--device", "cuda")


def test_loading_an_export_leaves_torchs_threads_alone(exported):
    usual = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        hubmt.load(exported, threads=2).translate("A dog runs.")
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(usual)
