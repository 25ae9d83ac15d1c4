"""What earlier releases wrote must still open. The folders in `stored/` are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from transformers import AutoConfig

import hubmt

STORED = Path(__file__).parent / "stored"
RUNS = sorted(path.parent for path in STORED.glob("*/*/config.json"))


@pytest.mark.parametrize("folder", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_run_translates_as_it_did_and_can_be_extended(folder, tmp_path):
    expected, translator = json.loads((folder / "expected.json").read_bytes()), hubmt.load(folder)
    assert translator.translate(expected["sources"]) == expected["translations"]
    with torch.no_grad():
        pairs = translator.tokenizer(
            expected["sources"], text_target=expected["translations"], padding=True, return_tensors="pt"
        )
        assert translator.model(**pairs).loss.item() == pytest.approx(expected["loss"], abs=1e-4)

    corpus, run = folder.parent / "corpus", shutil.copytree(folder, tmp_path / "run")
    hubmt.train(train=corpus, valid=corpus, source_lang="en", target_lang="de", output_dir=run, max_steps=302)
    last = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()][-1]
    assert (last["step"], last["valid_loss"] < 1) == (302, True)


def test_every_family_is_stored(architecture_names):
    assert {json.loads((run / "config.json").read_bytes())["model_type"] for run in RUNS} == {
        f"hubmt-{name}" for name in architecture_names
    }


def test_the_code_that_travels_refuses_a_newer_format_too(reverser_copy):
    path = reverser_copy / "config.json"
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(ValueError, match="in format 2"):
        AutoConfig.from_pretrained(reverser_copy, trust_remote_code=True)
