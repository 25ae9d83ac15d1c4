"""LoRA and gradient checkpointing, on each kind of model."""

import copy
import json
from functools import partial

import pyarrow as pa
import pytest
import torch
import yaml
from accelerate import Accelerator
from processes import ranks
from published_models import KINDS, WORDS, sentences
from safetensors.torch import load_file

import hubmt
from hubmt.corpus.encode.pairs import Pairs
from hubmt.families import NewText
from hubmt.families.pretrained_memory import fit_memory
from hubmt.loading.pytorch import open_backend, read_family
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run import setup
from hubmt.training.step.loss import batch_loss
from hubmt.training.step.trainer import Trainer

TEXT = sentences(60, 1, WORDS | {"hch": ["Ameiseŋ", "Bieneʷ", "Katzeɨ", "HundÄ", "Fuchs+", "EuleᏣᎳ"]})
SIDES = {"source": TEXT["en"], "target": TEXT["hch"]}
NLLB = {"vocab_size": 256_206, "width": 1024, "encoder_layers": 12, "decoder_layers": 12}


@pytest.fixture
def base(published, reverser):
    return lambda name: reverser if name == "own" else published(name)


@pytest.fixture
def flags(toy, tmp_path):
    corpus = toy.write(tmp_path / "corpus", *SIDES.values())
    settings = {"lora_rank": 2, "validate_every": 3, "best_by": "loss", "max_output_tokens": 8}
    languages = "--source-lang=en", "--target-lang=de"
    return [
        "--train",
        corpus,
        "--valid",
        corpus,
        *languages,
        *(f"--set={k}={v}" for k, v in settings.items()),
    ]


def trainer_for(folder, untied=False, **settings):
    text = NewText([("en", "hch")], lambda side: [SIDES[side]], SIDES)
    parent = read_family(folder).adapt("base", open_backend(folder), text, {})
    family, tokenizer = parent.family, parent.tokenizer
    recipe = Recipe(**parent.inherited | {"max_tokens": 60, "optimizer": "scaled-adamw"} | settings)
    if untied:
        family.trained["tied"] = False
    torch.manual_seed(0)
    model = family.new_model(vars(recipe), tokenizer)
    model.load_state_dict(parent.weights)
    encoded = [family.encode(pa.array(SIDES[side]), tokenizer, side, ("en", "hch")) for side in SIDES]
    trainer = Trainer(model, family, recipe, Accelerator(cpu=True), new_ids=parent.new_ids)
    return trainer, Pairs(encoded, tokenizer.pad_token_id, 60), slice(*parent.new_ids)


def result_of(trainer):
    with trainer.result() as model:
        return copy.deepcopy(model)


@pytest.mark.parametrize("name", [*KINDS, "own", "untied"])
def test_the_merged_model_has_the_loss_and_the_new_rows_gradients_of_the_one_in_training(base, name):
    folder, settings = base(name.replace("untied", "t5")), {"lora_rank": 2, "dropout": 0, "average_decay": 0}
    trainer, pairs, new = trainer_for(folder, name == "untied", **settings)
    before = result_of(trainer)
    for step in range(3):
        trainer.step(pairs, pairs.rows, step, 0.02)
    after, family = result_of(trainer).requires_grad_(), trainer.family
    assert after.state_dict().keys() == before.state_dict().keys()

    total = trainer.passes(pairs, [pairs.rows], 1)
    batch = pairs.batch(pairs.rows, "cpu")
    loss, expected = batch_loss(partial(family.decoder_states, after), family.projection(after), batch, 0.1)
    loss.backward()
    torch.testing.assert_close(total, expected)
    for table in ("get_input_embeddings", "get_output_embeddings"):
        old, merged, training = (getattr(model, table)() for model in (before, after, trainer.model))
        torch.testing.assert_close(training.new_rows.grad, merged.weight.grad[new], atol=1e-3, rtol=1e-3)
        changed = (old.weight != merged.weight).any(1).nonzero().flatten().tolist()
        assert changed == list(range(new.start, new.stop)) != []
        assert training.weight.grad is None


@pytest.mark.parametrize(("name", "rank"), [("nllb", 0), ("t5", 2), ("own", 2)])
def test_checkpointing_keeps_less_and_leaves_the_updates_as_they_are(base, name, rank):
    weights, kept = [], []
    for checkpointing in (False, True):
        trainer, pairs, _ = trainer_for(base(name), lora_rank=rank, gradient_checkpointing=checkpointing)
        kept.append(sizes := [])

        def note(tensor, sizes=sizes):
            sizes.append(tensor.numel())
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            trainer.step(pairs, pairs.rows, 0, 0.02)
        weights.append(result_of(trainer).state_dict())
    torch.testing.assert_close(*weights)
    assert sum(kept[1]) < sum(kept[0]) / 2


@pytest.mark.parametrize("name", ["marian", "own"])
def test_a_lora_run_saves_an_ordinary_model_and_resumes_exactly(base, cli, flags, tmp_path, name):
    run = tmp_path / "run"
    command = "train", *flags, "--init-from", base(name), "--max-steps=6", "--output-dir", run
    assert cli(*command).code == 0
    best = json.loads((run / "run.json").read_bytes())["best"]
    scores = json.loads(cli("eval", "--model", run, "--test", flags[1], "--beams=1", "--json").out)
    assert best["step"] == 6 and scores["chrf"] == pytest.approx(best["valid_chrf"], abs=1)
    unbroken = (run / "model.safetensors").read_bytes()
    assert load_file(run / "model.safetensors").keys() == load_file(base(name) / "model.safetensors").keys()
    for file in ("checkpoints/step-000000006.pt", "model.safetensors"):
        (run / file).unlink()
    assert cli(*command, "--set=gradient_checkpointing=true").code == 0
    assert (run / "model.safetensors").read_bytes() == unbroken


def test_two_processes_learn_what_one_does(published, cli, flags, tmp_path):
    flags += ["--init-from", published("nllb"), "--max-steps=3", "--set=dropout=0", "--set=batch_tokens=256"]
    flags += ["--set=gradient_checkpointing=true"]
    cli("train", *flags, "--output-dir", tmp_path / "one")
    code = "import sys; from hubmt.cli import main; sys.exit(main(sys.argv[1:]))"
    with ranks(2, "-c", code, "train", *flags, "--output-dir", tmp_path / "two") as (first, _):
        assert first.wait() == 0, first.stderr
    one, two = (json.loads((tmp_path / name / "run.json").read_bytes())["best"] for name in ("one", "two"))
    assert two["step"] == 3 and two["valid_loss"] == pytest.approx(one["valid_loss"], rel=1e-3)


@pytest.mark.parametrize(
    ("free", "on_cpu", "asked", "expected"),
    [
        (18, False, {}, (0, False, 1024)),
        (15, False, {}, (0, True, 1024)),
        (13, False, {}, (0, True, 256)),
        (12, False, {}, (16, False, 1024)),
        (8, False, {}, (16, True, 1024)),
        (8, True, {}, (16, False, 256)),
        (99, True, {"lora_rank": 8}, (8, False, 256)),
        (12, False, {"vocab_size": 32_000, "gradient_checkpointing": False}, (0, False, 256)),
    ],
)
def test_the_first_way_that_fits_is_picked(free, on_cpu, asked, expected):
    assert tuple(fit_memory("NLLB", 615e6, NLLB, free * 1e9, on_cpu, asked).values()) == expected


def test_a_run_says_that_it_picked_lora_unless_that_is_forbidden(
    published, cli, flags, monkeypatch, tmp_path
):
    monkeypatch.setattr(setup, "free_memory", lambda: 8e9)
    monkeypatch.setattr("transformers.PreTrainedModel.num_parameters", lambda _: 615_000_000)
    flags.remove("--set=lora_rank=2")
    command = (
        "train",
        *flags,
        "--init-from",
        published("t5"),
        "--max-steps=1",
        "--output-dir",
        tmp_path / "run",
    )
    assert "With --set lora_rank=16 it would fit" in cli.refusal(*command, "--set=lora_rank=0")
    assert "So it runs with --set lora_rank=16" in cli(*command).err
    assert yaml.safe_load((tmp_path / "run/recipe.yaml").read_text())["lora_rank"] == 16


@pytest.mark.parametrize(
    ("start", "settings", "told"),
    [
        (None, {"lora_rank": 2}, "is for fine-tuning"),
        (None, {"gradient_checkpointing": True, "architecture": "rnn"}, "does not apply to an RNN"),
        ("en-de", {"lora_rank": 2, "compile": True}, "does not work with compile"),
        ("en-de", {"lora_rank": 2, "piece_sharing": True}, "freezes"),
    ],
)
def test_settings_that_cannot_go_together_are_refused(toy, tmp_path, start, settings, told):
    with pytest.raises(hubmt.HubmtError, match=told):
        languages = {"source_lang": "en", "target_lang": "de"}
        hubmt.train(train=toy.train, **languages, init_from=start, settings=settings, output_dir=tmp_path)
