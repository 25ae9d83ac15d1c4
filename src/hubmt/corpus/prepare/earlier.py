"""What an earlier `prepare` left in its folder, and whether replacing that would lose someone's work."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from hubmt.corpus.cache import digests, file_digest
from hubmt.corpus.split import among
from hubmt.corpus.store import SIDES, Corpus
from hubmt.messages import HubmtError, say

FORMAT_VERSION = 1
REPORT, PLOT = "report.json", "lengths.png"


def signed(report: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The report with a digest of each file in the folder, and of itself."""
    return report | {"digests": digests(folder) | {REPORT: report_digest(report)}}


def report_digest(report: dict[str, Any]) -> str:
    return xxh3_128_hexdigest(json.dumps(report | {"digests": None}, sort_keys=True).encode())


@dataclass(frozen=True)
class Earlier:
    folder: Path
    names: set[str]
    report: dict[str, Any]

    @classmethod
    def found_in(cls, folder: Path, names: list[str], inputs: list[Path]) -> "Earlier":
        """Those of `names` that are there. Any that `prepare` did not write, or that it reads, is refused."""
        present, report = {name for name in names if (folder / name).exists()}, read_report(folder / REPORT)
        ours = set(report.get("files", []))
        for name in sorted(present):
            if name not in ours or any(map((folder / name).samefile, inputs)):
                raise HubmtError(f"prepare would overwrite {folder / name}. Give another --output-dir.")
        if others := ours - set(names):
            raise HubmtError(
                f"{folder} holds another language pair ({min(others)}). Give another --output-dir."
            )
        return cls(folder, present, report)

    def make_way(self, new: dict[str, str], corpus: Corpus, languages: tuple[str, str]) -> None:
        """Refuses unless each file is as it was written, or as it is about to be."""
        written = self.report.get("digests", {})
        found = {name: file_digest(self.folder / name) for name in sorted(self.names - {REPORT})}
        found |= {REPORT: report_digest(self.report)} if written else {}
        changed = [name for name in found if found[name] not in (written.get(name), new.get(name))]
        if changed and written:
            raise self.edited(changed[0])
        if changed := [name for name in changed if name != PLOT]:
            self.make_way_unsigned(changed, corpus, languages)

    def make_way_unsigned(self, changed: list[str], corpus: Corpus, languages: tuple[str, str]) -> None:
        """Reports once had no digests. Files that hold nothing but pairs of this corpus are safe to replace.

        Any other is taken as edited if it is newer than the report. Copying loses such dates, so an older one
        is kept too, in a folder of its own.
        """
        sides = (chain.from_iterable(map(BytesIO, corpus.plain_text(side))) for side in SIDES)
        source, target = map(line_keys, sides)
        known, doubtful = 3 * source + target, set(changed)
        for prefix, size in (self.report["parts"] | {"all": self.report["kept"]}).items():
            names, keys = [f"{prefix}.{language}" for language in languages], []
            for name in filter(self.names.__contains__, names):
                with (self.folder / name).open("rb") as file:
                    keys.append(line_keys(file))
                if len(keys[-1]) != size:
                    raise self.edited(name)
            if len(keys) == 2 and among(3 * keys[0] + keys[1], known).all():
                doubtful -= set(names)
        for name in sorted(doubtful):
            if (self.folder / name).stat().st_mtime > (self.folder / REPORT).stat().st_mtime:
                raise self.edited(name)
        if doubtful:
            kept = Path(mkdtemp(prefix="earlier-", dir=self.folder))
            for name in self.names:
                (self.folder / name).rename(kept / name)
            say(
                f"note: the files that were in {self.folder} may have been edited, so they are now in {kept}."
            )

    def edited(self, name: str) -> HubmtError:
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
