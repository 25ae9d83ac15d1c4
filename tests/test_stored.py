"""The stored formats are complete and closed. `release/` tests that they still open."""

import json
from pathlib import Path

import pytest
from transformers import AutoConfig

STORED = Path(__file__).parent / "stored"
RUNS = sorted(path.parent for path in STORED.glob("*/*/config.json"))


def test_every_family_is_stored(architecture_names):
    assert {json.loads((run / "config.json").read_bytes())["model_type"] for run in RUNS} == {
        f"hubmt-{name}" for name in architecture_names
    }


def test_the_code_that_travels_refuses_a_newer_format_too(reverser_copy):
    path = reverser_copy / "config.json"
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(ValueError, match="in format 2"):
        AutoConfig.from_pretrained(reverser_copy, trust_remote_code=True)
