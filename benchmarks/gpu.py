"""Check hubmt on a CUDA GPU, time it there, and print the figures as JSON.

    python benchmarks/gpu.py ../shared/data/multi30k [--t5 google-t5/t5-small] [--only NAME ...]

The checks run side by side, each in a process of its own. The timings follow, one at a time. The exit status
is 1 if a check fails. The export is checked only if CTranslate2 is installed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from operator import eq
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import torch

import hubmt

Figures = dict[str, Any]
HUBMT = [sys.executable, "-c", "import sys, hubmt.cli; sys.exit(hubmt.cli.main())"]
TRAIN = Path(__file__).parents[1] / "train.py"
LAUNCH = [sys.executable, "-m", "accelerate.commands.launch"]
# With no dropout, a GPU's run differs from the CPU's by rounding alone.
SHORT = "sample_pairs=2000 max_valid_pairs=50 dropout=0 batch_tokens=512 max_steps=60 learning_rate=0.002"
SMALL = "vocab_size=1000 width=64 encoder_layers=2 max_output_tokens=30"
MOST_DIFFERENCE = 0.02  # Of the validation loss.
LONGEST_SECONDS = 200  # For one check or timing.
MULTI30K = "max_epochs=12 batch_tokens=4096 encoder_layers=6 validate_every=5000 length_penalty=1.5"


def train_command(folder: Path, settings: str, *flags: str, launcher: Sequence[str] = ()) -> list[Any]:
    corpus = ["--train", DATA / "train", "--valid", DATA / "valid", "--source-lang=en", "--target-lang=de"]
    return [
        *([*launcher, TRAIN] if launcher else [*HUBMT, "train"]),
        *corpus,
        "--output-dir",
        folder,
        *flags,
        *(f"--set={x}" for x in settings.split()),
    ]


def best_of(folder: Path) -> Figures:
    return json.loads((folder / "run.json").read_bytes())["best"]


def against_the_cpu(
    settings: str, variants: list[str], scratch: Path, *flags: str, launcher: Sequence[str] = ()
) -> Figures:
    """Train once on the CPU in fp32, and once on the GPU for each variant."""

    def loss(variant: str) -> float:
        environment = os.environ | {"ACCELERATE_USE_CPU": str(variant == "cpu"), "OMP_NUM_THREADS": "2"}
        own, start = ("precision=fp32", ()) if variant == "cpu" else (variant, launcher)
        command = train_command(
            scratch / variant, f"{SHORT} best_by=loss {settings} {own}", *flags, launcher=start
        )
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        return best_of(scratch / variant)["valid_loss"]

    with ThreadPoolExecutor() as pool:
        losses = dict(zip(names := ["cpu", *variants], pool.map(loss, names), strict=True))
    return {"passed": all(abs(one / losses["cpu"] - 1) < MOST_DIFFERENCE for one in losses.values())} | losses


def launched(scratch: Path) -> Figures:
    """The launcher alone asks for fp16. On one GPU it refuses --multi_gpu, so that is left out."""
    gpus = min(2, torch.cuda.device_count())
    launcher = [
        *LAUNCH,
        *(["--multi_gpu"] if gpus > 1 else []),
        f"--num_processes={gpus}",
        "--mixed_precision=fp16",
    ]
    figures = against_the_cpu(SMALL, ["precision=auto"], scratch, launcher=launcher)
    [hardware] = json.loads((scratch / "precision=auto/run.json").read_bytes())["hardware"]
    as_asked = hardware.endswith("fp16") and hardware.startswith("2 processes") == (gpus > 1)
    left_out = {} if gpus > 1 else {"not run": "--multi_gpu, which needs two GPUs"}
    return figures | {"passed": figures["passed"] and as_asked, "hardware": hardware} | left_out


def kill_and_resume(scratch: Path) -> Figures:
    settings = f"{SHORT} {SMALL} dropout=0.1 max_steps=400 validate_every=100 best_by=loss"
    killed, whole = (
        subprocess.Popen(train_command(scratch / name, settings)) for name in ("killed", "whole")
    )
    while killed.poll() is None and not any(scratch.glob("killed/checkpoints/*.pt")):
        time.sleep(0.01)
    killed.kill()
    cut_short = killed.wait() != 0
    subprocess.run(train_command(scratch / "killed", settings), check=True)
    whole.wait()
    resumed, unbroken = (best_of(scratch / name)["valid_loss"] for name in ("killed", "whole"))
    return {
        "passed": cut_short and abs(resumed / unbroken - 1) < 0.002,
        "resumed": resumed,
        "whole": unbroken,
    }


def no_waiting(scratch: Path) -> Figures:
    """CUDA is told to raise at any call that waits for it, once each shape has been recorded."""
    from training_speed import set_up_run, train_ours

    def tick(_: int) -> bool:
        torch.cuda.set_sync_debug_mode("error" if 250 <= (step := next(steps)) < 280 else "default")
        return step == 280

    for compiled in (False, True):
        settings = {"max_steps": 1000, "augment": 0, "batch_tokens": 4096, "compile": compiled}
        steps = iter(range(1, 1000))
        train_ours(set_up_run(DATA, settings, scratch), tick)
    return {"passed": True}


def same_translations(model: Any, device: str | None, scratch: Path) -> Figures:
    sources = (DATA / "valid.en").read_text(encoding="utf-8").splitlines()[:200]
    ours, theirs = hubmt.load(model, device=device), hubmt.load(device="cpu", threads=2)
    share = fmean(map(eq, ours.translate(sources), theirs.translate(sources)))
    return {"passed": share >= 0.97, "the same as on the CPU": share, "device": str(ours.model.device)}


def export(scratch: Path) -> Figures:
    if not find_spec("ctranslate2"):
        return {"passed": None, "not run": "CTranslate2 is not installed"}
    flags: list[Any] = ["--format=ctranslate2", "--output-dir", scratch / "export"]
    subprocess.run([*HUBMT, "export", "en-de", *flags], check=True)
    # With no device named, it takes the CPU where cuBLAS 12 is missing.
    return same_translations(scratch / "export", None, scratch)


def training_speed(scratch: Path) -> Figures:
    from training_speed import OURS, STOCK, measure

    stock = [setting for setting in STOCK if "bf16" in setting]
    speeds = {setting: measure(DATA, 256, setting, 2)["speed"] for setting in [*stock, *OURS]}
    ratios = {setting: speeds[setting] / max(speeds[one] for one in stock) for setting in OURS}
    return {"target tokens a second": speeds, "times stock": ratios}


def time_to_bleu(scratch: Path) -> Figures:
    """The time is that of the whole command, with an empty cache."""
    started, environment = time.perf_counter(), os.environ | {"HF_DATASETS_CACHE": str(scratch / "cache")}
    subprocess.run(train_command(scratch / "run", f"{MULTI30K} compile=true"), env=environment, check=True)
    seconds = time.perf_counter() - started
    scores = hubmt.evaluate(scratch / "run", test=DATA / "test", protocol="moses")
    return {"seconds": seconds, "test BLEU": scores["bleu"], "signature": scores["signatures"]["bleu"]}


HALVES = ["precision=fp16", "precision=bf16"]
CHECKS: dict[str, Callable[[Path], Figures]] = {
    "transformer": partial(
        against_the_cpu, SMALL, [*HALVES, *(f"{half} compile=true micro_batch_tokens=256" for half in HALVES)]
    ),
    "rnn": partial(against_the_cpu, f"{SMALL} architecture=rnn", HALVES),
    "t5": lambda scratch: against_the_cpu("max_steps=20", HALVES[1:], scratch, f"--init-from={T5}"),
    "launcher": launched,
    "resume": kill_and_resume,
    "waiting": no_waiting,
    "decoding": partial(same_translations, "en-de", "cuda"),
    "export": export,
}
TIMINGS = {"training": training_speed, "multi30k": time_to_bleu}


def in_a_process(name: str) -> Figures:
    command = [sys.executable, __file__, str(DATA), f"--t5={T5}", f"--here={name}"]
    with TemporaryFile("w+") as output:  # A pipe would stay open in any process that outlives a failed check.
        status = subprocess.run(
            ["timeout", str(LONGEST_SECONDS), *command], stdout=output, stderr=output
        ).returncode
        output.seek(0)
        lines = output.read().splitlines()
    results = [json.loads(line) for line in lines if line.startswith('{"')]
    figures = results[-1] if status == 0 else {"passed": False, "status": status, "output": lines[-25:]}
    print(name, figures, file=sys.stderr, flush=True)
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Check and time hubmt on a GPU.")
    parser.add_argument("data", type=Path, help="the folder with Multi30k's files")
    parser.add_argument("--t5", default="google-t5/t5-small", help="the T5 model to fine-tune")
    parser.add_argument("--only", nargs="+", choices=[*CHECKS, *TIMINGS], default=[*CHECKS, *TIMINGS])
    parser.add_argument("--here", help=argparse.SUPPRESS)
    arguments, began = parser.parse_args(), time.perf_counter()
    DATA: Path = arguments.data
    T5: str = arguments.t5
    if not torch.cuda.is_available():
        sys.exit("error: PyTorch finds no CUDA GPU.")
    if arguments.here:
        with TemporaryDirectory() as name:
            print(json.dumps((CHECKS | TIMINGS)[arguments.here](Path(name))))
        sys.exit()
    checks, timings = ([name for name in table if name in arguments.only] for table in (CHECKS, TIMINGS))
    with ThreadPoolExecutor() as pool:
        results = dict(zip(checks, pool.map(in_a_process, checks), strict=True))
    results |= {name: in_a_process(name) for name in timings}
    facts = {"gpu": torch.cuda.get_device_name(), "torch": torch.__version__}
    print(json.dumps(facts | results | {"seconds": round(time.perf_counter() - began)}, indent=2))
    sys.exit(any(result.get("passed") is False for result in results.values()))
