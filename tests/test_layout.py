import ast
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions
from importlib.resources import files
from pathlib import Path

from hubmt.flattening import flat_files
from hubmt.publishing import space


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


def imports_of(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "")
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_code_in_a_model_folder_imports_only_its_siblings_and_what_a_hub_user_has():
    # transformers brings huggingface_hub and regex with it. Only the pipeline calls for sentencex,
    # and only a pretrained model for sentencepiece.
    libraries = "torch transformers tokenizers huggingface_hub regex sentencex sentencepiece"
    allowed = {*libraries.split(), *sys.stdlib_module_names}
    for name, code in flat_files().items():
        for module in imports_of(code):
            assert module.partition(".")[0] in allowed or f"{module[1:]}.py" in flat_files(), (name, module)


def test_code_in_a_space_imports_only_what_the_space_has():
    required = {*space.REQUIREMENTS, *space.SENTENCEPIECE}
    allowed = {"", *sys.stdlib_module_names}
    for module, distributions in packages_distributions().items():
        if required & {name.lower().replace("_", "-") for name in distributions}:
            allowed.add(module)
    seen, waiting = set(), [path for name in space.PACKAGES for path in files(f"hubmt.{name}").glob("*.py")]
    while waiting:
        seen.add(path := waiting.pop())
        for module in imports_of(path.read_bytes()):
            top, second, *_ = *module.split("."), ""
            if top != "hubmt":
                assert top in allowed, (path, module)
            elif second and second not in space.PACKAGES:
                waiting += {files("hubmt") / f"{second}.py"} - seen


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", Path(sys.executable).parent / "hubmt", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "hubmt.cli" in loaded
    assert not loaded & {"torch", "transformers", "datasets", "numpy", "gradio"}
