"""The release tests know hubmt only as its users do, so that no change to its inside touches them.

Of `tests/conftest.py` they need only the environment: a Hub on loopback, its token, and an empty cache.
"""

import json
import shlex
import shutil
import sys
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryFile
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

STORED = Path(__file__).parent.parent / "stored"
RELEASE = STORED / "0.1.0"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def released():
    """What the release stored, what it gave then, and `unpack` to put its folders in the working one."""

    def unpack(*names):
        for name in names:
            shutil.unpack_archive(RELEASE / f"{name}.zip")

    expected = json.loads((RELEASE / "expected.json").read_bytes())
    return SimpleNamespace(**expected, folder=RELEASE, runs=STORED / "format-1", unpack=unpack)


@pytest.fixture(scope="session")
def command():
    """Runs a command line as the `hubmt` executable does, but in this process, and returns its output."""
    [script] = entry_points(group="console_scripts", name="hubmt")

    def run(line, stdin=b"", *, fails=False, main=None):
        # Real files, since a command may ask for a stream's descriptor or its bytes.
        with (
            TemporaryFile("w+", encoding="utf-8") as given,
            TemporaryFile("w+", encoding="utf-8") as printed,
            pytest.MonkeyPatch.context() as patch,
        ):
            given.buffer.write(stdin.encode() if isinstance(stdin, str) else stdin)
            given.seek(0)
            patch.setattr(sys, "argv", ["hubmt", *shlex.split(line)])
            patch.setattr(sys, "stdin", given)
            patch.setattr(sys, "stdout", printed)
            try:
                status = (main or script.load())()
            except SystemExit as stop:
                status = stop.code
            assert bool(status) == fails, f"`hubmt {line}` ended with {status}"
            printed.seek(0)
            return printed.read()

    return run


@pytest.fixture(scope="session")
def hub_client():
    """The Hub's own client, and `files` to read all of a repository with it."""
    from huggingface_hub import HfApi

    api = HfApi()
    assert urlsplit(api.endpoint).hostname == "127.0.0.1", "These tests push, so they need the loopback Hub."

    def files(name, kind="model"):
        names = [file.rfilename for file in api.repo_info(name, repo_type=kind).siblings]
        return {file: Path(api.hf_hub_download(name, file, repo_type=kind)).read_bytes() for file in names}

    return SimpleNamespace(api=api, files=files)


@pytest.fixture(scope="session")
def assert_holds():
    """Asserts that JSON data has all that is expected. Later releases may add keys at any depth."""

    def check(found, expected, tolerance=1e-4, place="data"):
        if isinstance(expected, dict):
            for key, value in expected.items():
                assert key in found, f"{place} lacks {key}"
                check(found[key], value, tolerance, f"{place}.{key}")
        elif isinstance(expected, list):
            assert len(found) == len(expected), place
            for index, value in enumerate(expected):
                check(found[index], value, tolerance, f"{place}[{index}]")
        elif isinstance(expected, float):
            assert found == pytest.approx(expected, rel=tolerance), place
        elif ".signatures." in place:  # A signature ends in sacreBLEU's version.
            assert found.partition("|version:")[0] == expected.partition("|version:")[0], place
        else:
            assert found == expected, place

    return check
