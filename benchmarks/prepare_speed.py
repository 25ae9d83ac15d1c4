"""`hubmt prepare --filters subtitles` beside OpusFilter with the same rules, in one run.

    python benchmarks/prepare_speed.py PREFIX [--opusfilter PATH_OF_ITS_COMMAND]

Each is timed as a whole command, from an empty cache. hubmt also splits, reports and plots; OpusFilter only
filters and deduplicates. Install it in an environment of its own, and run this on an idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from hubmt.corpus.prepare.filters import HTML_TAG, MUSIC, ONLY_A_NOTE


def timed(command: list[str | Path], scratch: Path) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in GB."""
    environment, started = os.environ | {"HF_DATASETS_CACHE": str(scratch / "cache")}, time.perf_counter()
    with (scratch / "log").open("wb") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((scratch / "log").read_text())
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def opusfilter_config(prefix: Path, scratch: Path) -> Path:
    """One regular expression stands in for its HtmlTagFilter, which parses each line and is far slower."""
    filters = [
        {"LengthFilter": {"unit": "word", "min_length": 3, "max_length": 80}},
        {"LengthFilter": {"unit": "char", "min_length": 10, "max_length": 400}},
        {"LengthRatioFilter": {"unit": "word", "threshold": 3.0001}},
        {"RegExpFilter": {"regexps": f"{MUSIC}|{HTML_TAG.pattern}|{ONLY_A_NOTE}"}},
    ]
    raw, filtered, kept = ([f"{name}.en", f"{name}.ms"] for name in (prefix.resolve(), "filtered", "kept"))
    repeats = {"compare": [0], "lowercase": True}
    steps = [
        {"type": "filter", "parameters": {"inputs": raw, "outputs": filtered, "filters": filters}},
        {"type": "remove_duplicates", "parameters": {"inputs": filtered, "outputs": kept, **repeats}},
    ]
    path = scratch / "opusfilter.yaml"
    path.write_text(yaml.safe_dump({"common": {"output_directory": str(scratch)}, "steps": steps}))
    return path


def measure(prefix: Path, opusfilter: Path | None, scratch: Path) -> None:
    flags = ["--source-lang=en", "--target-lang=ms", "--filters=subtitles", f"--output-dir={scratch / 'out'}"]
    ours, memory = timed([Path(sys.executable).with_name("hubmt"), "prepare", prefix, *flags], scratch)
    report = json.loads((scratch / "out/report.json").read_bytes())
    print(f"hubmt: {ours:.1f} s, {memory:.2f} GB, kept {report['kept']:,} of {report['read']:,}")
    if opusfilter:
        theirs, memory = timed([opusfilter, opusfilter_config(prefix, scratch)], scratch)
        kept = (scratch / "kept.en").read_bytes().count(b"\n")
        print(f"OpusFilter: {theirs:.1f} s, {memory:.2f} GB, kept {kept:,}\nratio: {theirs / ours:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time hubmt prepare, alone or against OpusFilter.")
    parser.add_argument("prefix", type=Path, help="of an .en and an .ms file")
    parser.add_argument("--opusfilter", type=Path)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        measure(arguments.prefix, arguments.opusfilter, Path(folder))
