"""Follow docs/tutorial.md as a reader would, in a folder that holds only the examples."""

import re
import shlex
import shutil
from pathlib import Path

from huggingface_hub import ModelCard

# The test's environment is installed, and logged in to the loopback Hub.
SET_UP = ["make .venv/installed", "source .venv/bin/activate", "hf auth login"]


def shortened(command):
    """The one change to the page's commands."""
    return re.sub(r"--max-(steps|minutes) \d+", "--max-steps 2", command)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, flags=re.MULTILINE | re.DOTALL)


def shows(excerpt, output, any_numbers):
    """Whether `output` has the excerpt's lines. A line of "..." stands for lines left out."""

    def lines(text):
        text = re.sub(r"\d[\d.]*", "0", text) if any_numbers else text
        return {" ".join(line.split()) for line in text.splitlines()}

    return lines(excerpt) - {"..."} <= lines(output)


def test_the_tutorial_leads_from_a_spreadsheet_to_a_published_model(root, tmp_path, monkeypatch, cli, hub):
    page = (root / "docs/tutorial.md").read_text(encoding="utf-8")
    shutil.copytree(root / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    example = Path("examples/cooking.csv").read_text(encoding="utf-8")
    assert example.startswith(blocks(page, "csv")[0])
    Path("my-pairs.csv").write_text(example.replace("English,German", "English,French"), encoding="utf-8")

    commands = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    results = []
    for command in commands:
        if command not in SET_UP:
            text, arguments = re.fullmatch(r'(?:echo "(.*)" \| )?hubmt (.*)', shortened(command)).groups("")
            results.append(cli(*shlex.split(arguments), stdin=text.encode()))
            assert results[-1].code == 0, (command, results[-1].err)

    prepared, first_score, *_, own_score, own_translation = results
    shown_prepared, shown_first_score, *_ = blocks(page, "text")
    assert shows(shown_prepared, prepared.out, any_numbers=False)
    assert shows(shown_first_score, first_score.out, any_numbers=True)
    assert re.search(r"^chrF +\d", own_score.out, flags=re.MULTILINE)
    assert own_translation.out.strip() not in ("", "Your sentence.")

    published = hub.files("your-name/cooking-en-de")
    assert published["model.safetensors"] == Path("runs/cooking/model.safetensors").read_bytes()
    card = ModelCard(published["README.md"].decode())
    assert {result.metric_type for result in card.data.eval_results} == {"bleu", "chrf"}
    assert "cooking example (model-written)" in card.text
    assert card.data.license == "cc-by-sa-4.0"
