"""Fine-tune a pretrained model on a few pairs, and give its scores, CPU time and peak memory.

    python benchmarks/fine_tuning.py ../shared/data/multi30k --minutes 5 [--set lora_rank=8] [--split test]
    python benchmarks/fine_tuning.py ../shared/data/multi30k --minutes 5 --plain 0.0003

The minutes are those of one thread, on the CPU's clock. With `--minutes 0` the model is scored as it is.
`--plain` trains with a plain loop instead: AdamW at that rate, falling to zero, on shuffled batches of 16.
The result is scored as an int8 export.
"""

import argparse
import json
import resource
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from hubmt.cli import main
from hubmt.corpus.multilingual import Reader


def hubmt(*arguments: object) -> str:
    with redirect_stdout(StringIO()) as output:
        if code := main(list(map(str, arguments))):
            raise SystemExit(code)
    return output.getvalue()


def train_ours(arguments: argparse.Namespace, folder: Path) -> None:
    settings = [f"--set={one}" for one in (f"max_pairs={arguments.pairs}", *arguments.set)]
    corpora = "--train", arguments.data / "train", "--valid", arguments.data / "valid"
    start = "--init-from", arguments.model, "--max-minutes", arguments.minutes
    hubmt("train", *corpora, *languages(arguments), *start, *settings, "--output-dir", folder)


def train_plain(arguments: argparse.Namespace, folder: Path) -> None:
    """It takes a T5 model that has a prefix for the languages."""
    torch.manual_seed(1)
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForSeq2SeqLM.from_pretrained(arguments.model).train()
    prefix = model.config.task_specific_params[f"translation_{'_to_'.join(arguments.languages)}"]["prefix"]
    corpus = Reader.of(*arguments.languages).read([arguments.data / "train"]).first(arguments.pairs)
    pairs: Any = [(source, target) for _, source, target in corpus.rows()]
    optimizer, began, steps = torch.optim.AdamW(model.parameters(), fused=True), time.process_time(), 0
    while True:
        for sources, targets in torch.utils.data.DataLoader(pairs, batch_size=16, shuffle=True):
            if (left := 1 - (time.process_time() - began) / (60 * arguments.minutes)) <= 0:
                print(f"{steps * 16 / len(pairs):.2f} epochs")
                model.save_pretrained(folder)
                tokenizer.save_pretrained(folder)
                return
            texts = {"text": [prefix + source for source in sources], "text_target": list(targets)}
            batch = tokenizer(**texts, padding=True, truncation=True, max_length=256, return_tensors="pt")
            batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
            model(**batch).loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.param_groups[0]["lr"] = arguments.plain * left
            optimizer.step()
            optimizer.zero_grad()
            steps += 1


def languages(arguments: argparse.Namespace) -> list[str]:
    return ["--source-lang", arguments.languages[0], "--target-lang", arguments.languages[1]]


def measure(arguments: argparse.Namespace, scratch: Path) -> str:
    folder = (arguments.output_dir or scratch / "model") if arguments.minutes else arguments.model
    if arguments.minutes:
        (train_plain if arguments.plain else train_ours)(arguments, folder)
    minutes, peak = time.process_time() / 60, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    hubmt("export", folder, "--format=ctranslate2", "--quantization=int8", "--output-dir", scratch / "int8")
    test = "--test", arguments.data / arguments.split, *languages(arguments), "--beams", arguments.beams
    scores = json.loads(hubmt("eval", "--model", scratch / "int8", *test, "--json"))
    return (
        f"BLEU {scores['bleu']:.2f}, chrF {scores['chrf']:.2f}, length ratio {scores['length_ratio']:.2f}, "
        f"after {minutes:.1f} minutes and at most {peak:.2f} GB\n{scores['signatures']['bleu']}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Score a fine-tuning.")
    parser.add_argument("data", type=Path, help="a folder with train, valid and test files")
    parser.add_argument("--languages", nargs=2, default=["en", "de"])
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--pairs", type=int, default=2000)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a recipe setting")
    parser.add_argument("--plain", type=float, metavar="RATE")
    parser.add_argument("--split", choices=["valid", "test"], default="valid")
    parser.add_argument("--beams", type=int, default=1)
    parser.add_argument("--output-dir", type=Path, help="keeps the model")
    torch.set_num_threads(1)
    time.monotonic = time.process_time  # hubmt's budget follows this clock.
    with TemporaryDirectory() as scratch:
        print(measure(parser.parse_args(), Path(scratch)))
