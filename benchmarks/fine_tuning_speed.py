"""Target tokens a second in fine-tuning a pretrained model, beside `Seq2SeqTrainer` on the same model.

    python benchmarks/fine_tuning_speed.py ../shared/data/software/help [--model ID] [--set dropout=0.1]

Both have the whole vocabulary, the same dropout, label smoothing and clipping, and batches of like length
with as many tokens. Each system runs in a process of its own, and they take turns. Run it on an idle machine.
"""

import argparse
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from training_speed import Clock, train_ours, train_stock
from transformers import AutoModelForSeq2SeqLM

from hubmt.cli.options import parse_setting
from hubmt.corpus.multilingual import Reader
from hubmt.training.recipe.settings import check_settings
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.hardware import describe_hardware
from hubmt.training.run.request import Request
from hubmt.training.run.setup import set_up

SYSTEMS = ["stock eager", "stock sdpa", "hubmt"]


def measure(arguments: argparse.Namespace) -> str:
    given = {"max_pairs": 2000, "max_minutes": 10} | dict(map(parse_setting, arguments.set))
    corpora, clock = ([arguments.data / "train"], [arguments.data / "valid"]), Clock(arguments.seconds)
    request = Request(*corpora, Reader.of("en", "de"), check_settings(given, "--set"), arguments.model)
    with TemporaryDirectory() as scratch:
        run = set_up(request, RunFolder(Path(scratch)))
        if arguments.only == "hubmt":
            train_ours(run, clock.tick)
        else:
            attention = arguments.only.split()[1]
            stock = AutoModelForSeq2SeqLM.from_config(run.model.config, attn_implementation=attention)
            stock.load_state_dict(run.model.state_dict())
            train_stock(run, clock.tick, scratch, run.accelerator.mixed_precision, stock)
    return f"{clock.speed()} {describe_hardware(run.accelerator)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time fine-tuning against Seq2SeqTrainer.")
    parser.add_argument("data", type=Path, help="a folder with English-German train and valid files")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a recipe setting")
    parser.add_argument("--seconds", type=float, default=40, help="for each system in each round")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", choices=SYSTEMS, help="one system, in this process")
    if (arguments := parser.parse_args()).only:
        print(measure(arguments))
        sys.exit()
    speeds: dict[str, list[float]] = {system: [] for system in SYSTEMS}
    for system in SYSTEMS * arguments.rounds:
        command = [sys.executable, *sys.argv, "--only", system]
        last = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).splitlines()[-1]
        measured, hardware = last.split(" ", 1)
        speeds[system].append(float(measured))
    medians = {system: statistics.median(rounds) for system, rounds in speeds.items()}
    best = max(speed for system, speed in medians.items() if system != "hubmt")
    print(f"{arguments.model} on {hardware}")
    for system, speed in medians.items():
        print(f"  {system:12} {speed:6,.0f} tokens/s  {speed / best:.2f} times stock")
