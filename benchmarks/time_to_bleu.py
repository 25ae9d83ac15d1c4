"""Seconds from text files to 30 BLEU on Multi30k's validation set (greedy), beside JoeyNMT.

    python -m venv joey && joey/bin/pip install torch joeynmt==2.3.0 importlib_metadata sentencepiece==0.2.0
    python benchmarks/time_to_bleu.py ../shared/data/multi30k --joey joey/bin/python [--stop-at-ratio 4]

Ours is the whole command. JoeyNMT gets our shape and vocabulary size, and is not charged for learning the
vocabulary or for decoding in validation. Run it on an idle machine.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

GOAL = 30
EPOCHS = 2.4
# The plain Transformer of docs/results.md, which has the shape that JoeyNMT is given.
SAME_SHAPE = "positions=sinusoids feed_forward=512 schedule=linear weight_decay=0.1 learning_rate=0.007"
LEARN_PIECES = """
import sys, sentencepiece
sentencepiece.SentencePieceTrainer.train(
    input=sys.argv[1:], model_prefix="pieces", vocab_size=4096, model_type="bpe", character_coverage=1.0,
    minloglevel=2)
open("pieces.txt", "w").writelines(line.split("\\t")[0] + "\\n" for line in list(open("pieces.vocab"))[3:])
"""


def ours(data: Path, scratch: Path) -> float:
    flags: list[Any] = [
        "--train",
        data / "train",
        "--valid",
        data / "valid",
        "--output-dir",
        scratch / "ours",
    ]
    flags += [
        "--source-lang=en",
        "--target-lang=de",
        f"--set=max_epochs={EPOCHS}",
        "--set=validate_every=5000",
        *(f"--set={setting}" for setting in SAME_SHAPE.split()),
    ]
    started, environment = time.perf_counter(), os.environ | {"HF_DATASETS_CACHE": str(scratch / "cache")}
    subprocess.run(
        [Path(sys.executable).parent / "hubmt", "train", *flags],
        env=environment,
        check=True,
        capture_output=True,
    )
    seconds, record = time.perf_counter() - started, json.loads((scratch / "ours/run.json").read_text())
    best = record["best"]
    print(
        f"hubmt: {best['valid_bleu']:.2f} BLEU ({best['signatures']['bleu']}) "
        f"in {seconds:.0f} s on {record['hardware'][0]}"
    )
    if best["valid_bleu"] < GOAL:
        raise SystemExit("That is short of the goal. Raise EPOCHS.")
    return seconds


def joey_config(data: Path, rate: float, batch: int, warmup: int, every: int) -> dict[str, Any]:
    pieces = {"level": "bpe", "voc_file": "pieces.txt", "tokenizer_cfg": {"model_file": "pieces.model"}}
    layers = {"type": "transformer", "num_heads": 4, "hidden_size": 128, "ff_size": 512, "layer_norm": "pre"}
    layers |= {"dropout": 0.0, "embeddings": {"embedding_dim": 128, "scale": True}}
    training = {"optimizer": "adamw", "adam_betas": [0.9, 0.98], "scheduling": "warmupinversesquareroot"}
    return {
        "name": "peer",
        "model_dir": "joey",
        "use_cuda": False,
        "data": {"train": str(data / "train"), "dev": str(data / "valid")}
        | {"src": pieces | {"lang": "en"}, "trg": pieces | {"lang": "de"}},
        "testing": {"beam_size": 1, "batch_size": 128, "max_output_length": 60, "eval_metrics": ["bleu"]},
        "training": training
        | {"learning_rate": rate, "learning_rate_warmup": warmup, "learning_rate_min": 1e-8, "epochs": 100}
        | {"batch_size": batch, "batch_type": "token", "normalization": "tokens", "label_smoothing": 0.1}
        | {
            "clip_grad_norm": 1.0,
            "validation_freq": every,
            "logging_freq": 50,
            "early_stopping_metric": "bleu",
        },
        "model": {"tied_embeddings": True, "tied_softmax": True}
        | {"encoder": layers | {"num_layers": 6}, "decoder": layers | {"num_layers": 2}},
    }


def joey(
    python: Path, data: Path, scratch: Path, config: dict[str, Any], limit: float
) -> tuple[float, float]:
    """Its seconds and BLEU at the first validation that reaches the goal or is past the `limit`."""
    subprocess.run(
        [python, "-c", LEARN_PIECES, data / "train.en", data / "train.de"], cwd=scratch, check=True
    )
    (scratch / "joey.yaml").write_text(yaml.safe_dump(config))
    started, log = time.perf_counter(), []
    command: list[Any] = [python, "-m", "joeynmt", "train", "joey.yaml"]
    with subprocess.Popen(
        command, cwd=scratch, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        for line in process.stdout or ():
            log.append(line)
            if found := re.search(r"Generation took ([\d.]+)", line):
                started += float(found[1])
            if found := re.search(r"Evaluation result.*bleu: +([\d.]+)", line):
                seconds, bleu = time.perf_counter() - started, float(found[1])
                print(f"JoeyNMT: {bleu:.2f} BLEU after {seconds:.0f} s", flush=True)
                if bleu >= GOAL or seconds > limit:
                    process.kill()
                    return seconds, bleu
    raise SystemExit("".join(log[-20:]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time to 30 BLEU against JoeyNMT.")
    parser.add_argument("data", type=Path, help="the folder with Multi30k's train and valid files")
    parser.add_argument("--joey", type=Path, required=True, help="the Python of JoeyNMT's environment")
    parser.add_argument("--stop-at-ratio", type=float, default=4)
    parser.add_argument("--rate", type=float, default=3e-3, help="JoeyNMT's peak rate")
    parser.add_argument("--batch", type=int, default=2048, help="its tokens a batch, padding included")
    parser.add_argument("--warmup", type=int, default=300, help="its warm-up steps")
    arguments = parser.parse_args()
    folder = arguments.data.absolute()
    settings = joey_config(folder, arguments.rate, arguments.batch, arguments.warmup, every=250)
    with TemporaryDirectory() as name:
        own = ours(folder, Path(name))
        theirs, score = joey(
            arguments.joey.absolute(), folder, Path(name), settings, arguments.stop_at_ratio * own
        )
    print(f"ratio: {'' if score >= GOAL else 'more than '}{theirs / own:.2f}")
