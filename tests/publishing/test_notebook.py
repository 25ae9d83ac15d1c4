import os
import sys
from pathlib import Path

import nbformat
from nbclient import execute
from openpyxl import Workbook


def test_the_notebook_takes_a_free_account_from_a_spreadsheet_to_the_hub(
    root, toy, hub, tmp_path, monkeypatch
):
    monkeypatch.setattr(hub, "free_account", True)
    book = Workbook()
    for row in [("English", "Malay"), *((line, toy.backwards(line)) for line in toy.train_sources[:300])]:
        book.active.append(row)
    book.save(tmp_path / "sentences.xlsx")
    notebook = nbformat.read(root / "examples/spreadsheet_to_hub.ipynb", as_version=4)
    tagged = {tag: cell for cell in notebook.cells for tag in cell.metadata.get("tags", [])}
    notebook.cells.remove(tagged["install"])
    tagged["parameters"].source += "\nMINUTES = 0.02"
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # For the kernel.
    execute(notebook, cwd=tmp_path)
    assert b"**test**" in hub.files("your-name/en-ms")["README.md"]
    assert hub.repos["model", "your-name/en-ms"].private
