"""How long `hubmt train` takes to make its first step on a large corpus, with an empty cache and then again.

    python benchmarks/training_start.py CORPUS [--processes 2] [--steps N]

Each start is a new run of the tiny size. With `--steps`, a third is left to finish, for its memory.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

TRAIN = Path(__file__).parent.parent / "train.py"
FLAGS = ["--source-lang=en", "--target-lang=ms", "--set=size=tiny", "--set=batch_tokens=4096"]


def start(corpus: Path, processes: int, folder: Path, steps: int | None) -> str:
    launcher = ["-m", "torch.distributed.run", "--standalone", f"--nproc_per_node={processes}"]
    flags = [*FLAGS, f"--train={corpus}", f"--output-dir={folder}", f"--max-steps={steps or 1}"]
    environment = os.environ | {"HF_DATASETS_CACHE": str(folder.parent / "cache")}
    started, peak, metrics = time.perf_counter(), 0, folder / "metrics.jsonl"
    job = psutil.Popen([sys.executable, *launcher * (processes > 1), TRAIN, *flags], env=environment)
    while job.poll() is None and (steps or not (metrics.exists() and metrics.stat().st_size)):
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, *(process.memory_info().rss for process in [job, *job.children()]))
        time.sleep(0.1)
    seconds = time.perf_counter() - started
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, "hubmt train")
    if job.returncode is None:
        for process in [*job.children(), job]:
            process.send_signal(signal.SIGKILL)
        job.wait()
    return f"{seconds:.1f} s, at most {peak / 1e9:.2f} GB a process"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time hubmt train up to its first step.")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--steps", type=int)
    arguments = parser.parse_args()
    starts = {"first": None, "second": None} | ({"whole": arguments.steps} if arguments.steps else {})
    with TemporaryDirectory() as scratch:
        for name, steps in starts.items():
            print(
                f"\n{name}: {start(arguments.corpus, arguments.processes, Path(scratch, name), steps)}",
                flush=True,
            )
        for entry in sorted(filter(Path.is_dir, Path(scratch, "cache/hubmt").iterdir())):
            size = sum(file.stat().st_size for file in entry.iterdir())
            print(f"cached {entry.name.partition('-')[0]}: {size / 1e9:.2f} GB")
