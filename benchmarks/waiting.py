"""Time what surrounds the inner loops: the command's start, and a short run's work outside its steps.

python benchmarks/waiting.py ../shared/data/multi30k     # on an idle machine
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import hubmt
from hubmt.training.run import job
from hubmt.training.run.hardware import processor_name


def seconds(command: list[Any]) -> float:
    started = time.perf_counter()
    subprocess.run(command, input=b"A dog runs across the meadow.\n", capture_output=True, check=True)
    return time.perf_counter() - started


def cold_start() -> None:
    commands: list[list[Any]] = [
        [Path(sys.executable).parent / "hubmt", "translate"],
        [sys.executable, "-c", "import torch"],
    ]
    ours, torch = map(median, zip(*(list(map(seconds, commands)) for _ in range(7)), strict=True))
    print(f"one sentence: {ours:.2f} s, {ours / torch:.2f} times the {torch:.2f} s of `import torch`")


def outside_the_steps(data: Path) -> None:
    """Start-up ends where the loop begins, so the validation before the first step counts."""
    began, loop = list[float](), job.run_loop

    def timed_loop(*arguments: Any) -> None:
        began.append(time.perf_counter())
        loop(*arguments)

    with TemporaryDirectory() as scratch, patch.object(job, "run_loop", timed_loop):
        corpus: dict[str, Any] = {"train": data / "train", "valid": data / "valid", "source_lang": "en"}
        folder = hubmt.train(**corpus, target_lang="de", init_from="en-de", max_minutes=1, output_dir=scratch)
        total = time.perf_counter() - began[0]
        lines = [
            json.loads(line)
            for line in (folder / "metrics.jsonl").read_text().splitlines()
            if '"loss"' in line
        ]
    before = [0, *(line["target_tokens"] for line in lines)]
    steps = sum(
        (line["target_tokens"] - old) / line["tokens_per_second"]
        for line, old in zip(lines, before, strict=False)
    )
    print(f"a minute of fine-tuning: {1 - steps / total:.0%} of {total:.1f} s outside the steps")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time the waiting around translation and training.")
    parser.add_argument("data", type=Path, help="the folder with Multi30k's train and valid files")
    print(processor_name())
    cold_start()
    outside_the_steps(parser.parse_args().data)
