"""Check what a previous `prepare` left in its folder, so that replacing it loses nobody's work."""

import json
from collections.abc import Iterable
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from hubmt.corpus.cache import file_digest
from hubmt.corpus.prepare.history import HISTORY
from hubmt.corpus.prepare.report import DROPPED, FORMAT_VERSION, PLOT, REPORT, report_digest
from hubmt.corpus.split import is_in
from hubmt.corpus.store import SIDES, Corpus
from hubmt.messages import HubmtError, say

PREFIXES = ("train", "valid", "test", "all")


class PreviousOutput:
    def __init__(self, folder: Path, languages: tuple[str, str], inputs: list[Path]) -> None:
        """Find the files that are in the way. Refuse any that `prepare` did not write, or that it reads."""
        outputs = {
            REPORT,
            PLOT,
            DROPPED,
            HISTORY,
            *(f"{prefix}.{code}" for prefix in PREFIXES for code in languages),
        }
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

    def protect_edits(self, new: dict[str, str], corpus: Corpus) -> None:
        """Refuse unless each file is as it was written, or as the `new` digests say it is about to be."""
        written = self.report.get("digests", {})
        found = {name: file_digest(self.folder / name) for name in sorted(self.names - {REPORT})}
        found |= {REPORT: report_digest(self.report)} if written else {}
        changed = [name for name in found if found[name] not in (written.get(name), new.get(name))]
        if changed and written:
            raise self.edit_error(changed[0])
        if changed := [name for name in changed if name != PLOT]:
            self.protect_without_digests(changed, corpus)

    def protect_without_digests(self, changed: list[str], corpus: Corpus) -> None:
        """Check a folder from before digests. A file with nothing but pairs of this corpus may be replaced.

        Any other is taken as edited if it is newer than the report. Copying loses such dates, so an older one
        is kept too, in a folder of its own.
        """
        folder = self.folder
        sides = (chain.from_iterable(map(BytesIO, corpus.plain_text(side))) for side in SIDES)
        source, target = map(line_keys, sides)
        known, doubtful = 3 * source + target, set(changed)
        for prefix, size in (self.report["parts"] | {"all": self.report["kept"]}).items():
            names, keys = [f"{prefix}.{language}" for language in self.languages], []
            for name in filter(self.names.__contains__, names):
                with (folder / name).open("rb") as file:
                    keys.append(line_keys(file))
                if len(keys[-1]) != size:
                    raise self.edit_error(name)
            if len(keys) == 2 and is_in(3 * keys[0] + keys[1], known).all():
                doubtful -= set(names)
        for name in sorted(doubtful):
            if (folder / name).stat().st_mtime > (folder / REPORT).stat().st_mtime:
                raise self.edit_error(name)
        if doubtful:
            kept = Path(mkdtemp(prefix="earlier-", dir=folder))
            for name in self.names:
                (folder / name).rename(kept / name)
            say(f"note: the files that were in {folder} may have been edited, so they are now in {kept}.")

    def edit_error(self, name: str) -> HubmtError:
        return HubmtError(
            f"{self.folder / name} has changed since prepare wrote it, and the change would be lost. "
            "Give another --output-dir, or move the file away."
        )


def read_report(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        report = json.loads(path.read_bytes())
        kinds = {"files": list, "parts": dict, "kept": int, "digests": dict}
        sound = all(isinstance(({"digests": {}} | report)[key], kind) for key, kind in kinds.items())
        if sound and report["format_version"] == FORMAT_VERSION and all(map(str.strip, report["files"])):
            return report
    except (ValueError, KeyError, TypeError):
        pass
    raise HubmtError(f"prepare would overwrite {path}, which it cannot read. Give another --output-dir.")


def line_keys(lines: Iterable[bytes]) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, lines), np.uint64)
