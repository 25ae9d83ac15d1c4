"""A run with `hints` shows the model terms, and its translator shows a glossary's in the same form."""

import re

import pytest

import hubmt
from hubmt.text.stand_ins import TERM, TERM_END, TERM_TARGET
from hubmt.training.step.trainer import Trainer

HINT = re.compile(rf"{TERM} ([\w ]+){TERM_TARGET} ([\w ]+){TERM_END}")


def spelt(text, ending):
    """A short and common word would be taken for grammar, which is no term."""
    return " ".join(word + ending for word in text.split())


@pytest.mark.parametrize("hints", [False, True])
def test_terms_are_shown_in_training_and_in_translating_if_the_run_has_hints(
    train, toy, monkeypatch, tmp_path, hints
):
    real, taught = Trainer.step, []

    def step(trainer, pairs, rows, *others):
        batch = pairs.batch(rows, "cpu")
        taught.extend(zip(batch.source.tolist(), batch.target.tolist(), strict=True))
        return real(trainer, pairs, rows, *others)

    monkeypatch.setattr(Trainer, "step", step)
    sides = ([spelt(line, ending) for line in toy.train_sources[:300]] for ending in ("ling", "chen"))
    settings = {"hints": 0.9999 * hints, "augment": 0, "max_tokens": 64, "max_output_tokens": 4}
    folder = train(tmp_path / "run", settings, train=toy.write(tmp_path / "c", *sides), max_steps=2)

    translator, read = hubmt.load(folder, engine="torch"), []
    pairs = [translator.tokenizer.batch_decode(list(pair), skip_special_tokens=True) for pair in taught]
    shown = [(term, target) for source, target in pairs for _, term in HINT.findall(source)]
    assert len(shown) > len(pairs) / 2 if hints else shown == []
    assert all(term in target for term, target in shown)

    translator.model.encoder.register_forward_pre_hook(
        lambda _, __, inputs: read.extend(inputs["input_ids"].tolist()), with_kwargs=True
    )
    translator.translate("antling beeling", beams=1, glossary={"beeling": "Biene"})
    assert HINT.findall(translator.tokenizer.decode(read[0])) == [("beeling", "Biene")] * hints
