"""Kill a run at random moments until it ends, and compare its weights with an unbroken run's.

    python benchmarks/kills.py ../shared/data/multi30k [--processes 2] [--kills 20]

The model is small and saves every few steps, so that many of the kills fall inside a save.
"""

import argparse
import os
import random
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

SETTINGS = "width=32 feed_forward=64 encoder_layers=1 decoder_layers=1 batch_tokens=256 max_pairs=600"
MORE = "valid_share=0.02 vocab_size=500 max_output_tokens=8 validate_every=3 patience=null augment=0.3"


def start(command: list[str], processes: int) -> list[subprocess.Popen[bytes]]:
    """The processes of one run, set up as a launcher would, so that each can be killed itself."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    shared |= {"WORLD_SIZE": str(processes), "LOCAL_WORLD_SIZE": str(processes), "ACCELERATE_USE_CPU": "true"}
    ranks = [shared | {"RANK": str(rank), "LOCAL_RANK": str(rank)} for rank in range(processes)]
    return [
        subprocess.Popen(
            command,
            env=os.environ | {"OMP_NUM_THREADS": "1"} | own,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        for own in (ranks if processes > 1 else [{}])
    ]


def finish(run: list[subprocess.Popen[bytes]]) -> None:
    for process in run:
        error = process.communicate()[1]
        if process.returncode:
            raise SystemExit(error.decode())


def survives(data: Path, scratch: Path, processes: int, kills: int, longest_wait: float = 1.0) -> bool:
    flags = [
        "--train",
        str(data),
        "--source-lang",
        "en",
        "--target-lang",
        "de",
        f"--max-steps={max(30, 6 * kills)}",
    ]
    command = [sys.executable, str(Path(__file__).parent.parent / "train.py"), *flags]
    command += [f"--set={setting}" for setting in f"{SETTINGS} {MORE}".split()]
    whole, broken = scratch / "whole", scratch / "broken"
    finish(start([*command, f"--output-dir={whole}"], processes))

    chance, in_saves = random.Random(processes), 0
    for _ in range(kills):
        run = start([*command, f"--output-dir={broken}"], processes)
        assert run[0].stderr is not None
        # Before this line a run has written nothing, so a kill would prove nothing.
        if not any(line.startswith(b"Device") for line in run[0].stderr):
            raise SystemExit("The run ended before its kills were used up. Shorten `longest_wait`.")
        time.sleep(chance.uniform(0, longest_wait))
        for process in chance.sample(run, len(run)):
            process.kill()
        for process in run:
            process.communicate()
        in_saves += any(broken.rglob(".staging-*"))
    last = max((path.stem for path in broken.glob("checkpoints/*.pt")), default="nothing")
    finish(start([*command, f"--output-dir={broken}"], processes))
    same = (whole / "model.safetensors").read_bytes() == (broken / "model.safetensors").read_bytes()
    print(
        f"{processes} process(es), {kills} kills up to {last}, {in_saves} inside a write: identical = {same}"
    )
    return same


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Check that a run that is killed again and again ends the same."
    )
    parser.add_argument("data", type=Path, help="the folder with Multi30k's train files")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--kills", type=int, default=20)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        sys.exit(not survives(arguments.data / "train", Path(folder), arguments.processes, arguments.kills))
