import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def test_imports_point_one_way(root, tmp_path):
    # import-linter cannot follow `package-dir`, so it reads a copy laid out as the installed package is.
    shutil.copytree(root / "src/hubmt", tmp_path / "hubmt")
    for name in ("demo", "modeling", "tokenization"):
        shutil.copytree(root / name, tmp_path / "hubmt" / name)
    command = [
        Path(sys.executable).parent / "lint-imports",
        "--config",
        root / "pyproject.toml",
        "--no-cache",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("folders", "libraries"),
    [
        # transformers brings huggingface_hub and regex with it. Only the pipeline calls for sentencex,
        # and only the Space of a pretrained model for sentencepiece.
        (
            "modeling tokenization",
            "torch transformers tokenizers huggingface_hub regex sentencex sentencepiece",
        ),
        ("src/hubmt/serving/batching", ""),
        ("src/hubmt/languages", "babel langcodes"),
        ("demo", "transformers huggingface_hub gradio hubmt.languages"),
        (
            "src/hubmt/documents",
            "regex srt webvtt babel lxml yaml translate pyicumessageformat markdown_it mdit_py_plugins"
            " psutil hubmt.languages",
        ),
    ],
)
def test_code_that_travels_imports_only_what_a_hub_user_has(root, folders, libraries):
    allowed = {*libraries.split(), *sys.stdlib_module_names}
    for path in [
        path
        for folder in folders.split()
        for path in (*root.glob(f"{folder}/*.py"), *root.glob(f"{folder}.py"))
    ]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level:
                assert (node.level, path.with_stem(node.module or "").exists()) == (1, True), path
            elif isinstance(node, ast.ImportFrom):
                assert {node.module, node.module.partition(".")[0]} & allowed, path
            elif isinstance(node, ast.Import):
                assert {alias.name.partition(".")[0] for alias in node.names} <= allowed, path


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", Path(sys.executable).parent / "hubmt", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "hubmt.cli" in loaded
    assert not loaded & {"torch", "transformers", "datasets", "numpy", "gradio"}
