"""Read what an earlier `prepare` left in its folder, so that the next loses no edit and keeps the split."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from hubmt.caching import file_digest
from hubmt.corpus.formats.archives import refusing_errors, unpacked
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.prepare.report import DROPPED, FORMAT_VERSION, PLOT, REPORT, report_digest
from hubmt.corpus.prepare.selection import SPLIT, History
from hubmt.corpus.split import distinct
from hubmt.corpus.store import text_keys
from hubmt.files import set_aside
from hubmt.messages import HubmtError

HISTORY, HISTORY_VERSION = "split.npz", 1


class PreviousOutput:
    def __init__(self, folder: Path, languages: tuple[str, str], inputs: list[Path]) -> None:
        """Find the files that are in the way. Refuse any that `prepare` did not write, or that it reads."""
        sides = [f"{prefix}.{code}" for prefix in (*SPLIT, "all") for code in languages]
        outputs = {REPORT, PLOT, DROPPED, HISTORY, *sides}
        self.folder, self.languages, self.report = folder, languages, read_report(folder / REPORT)
        self.names = {name for name in outputs if (folder / name).exists()}
        ours = set(self.report.get("files", []))
        for name in sorted(self.names):
            if name not in ours or any(map((folder / name).samefile, inputs)):
                raise HubmtError(f"prepare would overwrite {folder / name}. Give another --output-dir.")
        if others := ours - outputs:
            raise HubmtError(
                f"{folder} holds another language pair ({min(others)}). Give another --output-dir."
            )

    def history(self) -> History:
        """The text files count too: an earlier release wrote only those, and the sides may have swapped."""
        history = dict.fromkeys(SPLIT, np.zeros(0, np.uint64))
        if (path := self.folder / HISTORY).exists():
            advice = "Upgrade hubmt if a later release wrote it, or else delete it."
            with refusing_errors(f"{path} cannot be read", advice), np.load(path) as stored:
                if stored["version"] != HISTORY_VERSION:
                    raise ValueError(f"it has version {stored['version']}")
                history = {part: stored[part] for part in SPLIT}
        for part in SPLIT:
            if (path := self.folder / f"{part}.{self.languages[0]}").exists():
                sources = unpacked(path).lines(ReadOptions(*self.languages))
                history[part] = distinct(history[part], text_keys(sources))
        return history

    def protect_edits(self, new: dict[str, str]) -> None:
        """Refuse unless each file is as it was written, or as the `new` digests say it is about to be."""
        written = self.report.get("digests", {})
        for name in sorted(self.names):
            path = self.folder / name
            found = report_digest(self.report) if name == REPORT else file_digest(path)
            if found in (written.get(name), new.get(name)):
                continue
            if written:
                raise HubmtError(
                    f"{path} has changed since prepare wrote it, and the change would be lost. "
                    "Give another --output-dir, or move the file away."
                )
            if name not in (PLOT, REPORT):  # The first release stored no digests.
                set_aside(path, "may have been edited")


def read_report(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    with refusing_errors(
        f"prepare would overwrite {path}, which it cannot read", "Give another --output-dir."
    ):
        report = json.loads(path.read_bytes())
        if report["format_version"] != FORMAT_VERSION:
            raise ValueError(f"it has version {report['format_version']}")
        return report | {
            "files": list(map(str.strip, report["files"])),
            "digests": dict(report.get("digests", {})),
        }
