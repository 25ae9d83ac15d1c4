"""The command's quick way to open a Transformer gives what the full model gives."""

import json
import subprocess
import sys

import pytest

import hubmt
from hubmt.loading import open_translator
from hubmt.loading.bare import BareBackend
from hubmt.translation.request import Request


@pytest.mark.parametrize(
    ("settings", "is_bare"),
    [
        ({}, True),
        ({"length_penalty": 2.0, "num_beams": 5}, True),
        ({"repetition_penalty": 3.0}, True),
        ({"no_repeat_ngram_size": 1}, False),
    ],
)
def test_it_finds_the_same_hypotheses_with_the_same_scores(reverser_copy, toy, settings, is_bare):
    path = reverser_copy / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))
    bare, full = open_translator(reverser_copy, None, None, None, bare=True), hubmt.load(reverser_copy)
    assert isinstance(bare.backend, BareBackend) == is_bare
    sources = [*toy.test_sources[:20], "ant ant www.a.org ant", "zebra"]
    for request in (Request(1), Request(3, hypotheses=3)):
        ours, theirs = (
            [one.hypothesis for found in model.run(sources, request) for one in found]
            for model in (bare, full)
        )
        assert [one.text for one in ours] == [one.text for one in theirs]
        assert [one.score for one in ours] == pytest.approx([one.score for one in theirs], abs=1e-5)


def test_the_command_translates_without_importing_transformers():
    code = "import sys; sys.modules['transformers'] = None; from hubmt.cli import main; main(['translate'])"
    result = subprocess.run(
        [sys.executable, "-c", code], input=b"A dog runs.\n", capture_output=True, check=True
    )
    assert result.stdout.decode() == hubmt.load().translate("A dog runs.\n")
