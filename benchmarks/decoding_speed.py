"""Decoding beside `MarianMTModel.generate`, by decoder depth, and as the input grows.

    python benchmarks/decoding_speed.py ../shared/data/multi30k/test [--model en-de] [--rounds 3]

Marian is post-norm, so it cannot take our weights. It has our shape instead, and on each batch runs for
exactly as many steps as our longest translation there has tokens, which is the least that it could need.
With our weights, stock beam search needs more steps than that, which the row "same weights" shows: plain
`generate` on our model. Ours is timed from text to text. The systems take turns, and the median counts.
Run it on an idle machine.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from marian import marian_like

import hubmt
from hubmt.corpus.formats.lines import read_lines
from hubmt.loading.folders import find_model
from hubmt.modeling.configuration_transformer import HubmtTransformerConfig
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.publishing.export import export_ctranslate2
from hubmt.scoring.metrics import Scorer
from hubmt.training.run.hardware import processor_name

BEAMS = 5


def take_turns(ways: dict[str, Callable[[], Any]], rounds: int) -> tuple[dict[str, float], dict[str, Any]]:
    times: dict[str, list[float]] = {name: [] for name in ways}
    outputs = {}
    for _ in range(rounds):
        for name, way in ways.items():
            started = time.perf_counter()
            outputs[name] = way()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds) for name, seconds in times.items()}, outputs


def stock_way(
    ours: Any, sources: list[str], translations: list[str], size: int, attention: str
) -> Callable[[], Any]:
    marian: Any = marian_like(ours.config, attention).eval()
    marian.final_logits_bias[0, ours.config.eos_token_id] = -1e4
    pairs = sorted(
        zip(sources, translations, strict=True), key=lambda pair: len(ours.tokenizer(pair[0]).input_ids)
    )
    batches = [list(zip(*pairs[start : start + size], strict=True)) for start in range(0, len(pairs), size)]
    steps = [max(map(len, ours.tokenizer(list(targets)).input_ids)) for _, targets in batches]

    @torch.inference_mode()
    def translate() -> None:
        for (texts, _), count in zip(batches, steps, strict=True):
            inputs = ours.tokenizer(list(texts), return_tensors="pt", padding=True)
            ours.tokenizer.batch_decode(marian.generate(**inputs, num_beams=BEAMS, max_new_tokens=count))

    return translate


def same_weights(ours: Any, sources: list[str]) -> None:
    by_length = sorted(sources, key=lambda text: len(ours.tokenizer(text).input_ids))
    for start in range(0, len(sources), 64):
        inputs = ours.tokenizer(by_length[start : start + 64], return_tensors="pt", padding=True)
        ours.tokenizer.batch_decode(ours.model.generate(**inputs, num_beams=BEAMS))


def against_stock(model: str, sources: list[str], references: list[str], scratch: Path, rounds: int) -> None:
    translators = {"hubmt": hubmt.load(model, device="cpu")}
    for precision in ("float32", "int8"):
        export_ctranslate2(find_model(model), scratch / precision, precision)
        translators[f"exported {precision}"] = hubmt.load(
            scratch / precision, device="cpu", threads=torch.get_num_threads()
        )
    ways: dict[str, Any] = {name: partial(one.translate, sources, BEAMS) for name, one in translators.items()}
    translations = ways["hubmt"]()
    for size, attention in ((64, "sdpa"), (64, "eager"), (128, "eager")):
        ways[f"stock {attention} {size}"] = stock_way(
            translators["hubmt"], sources, translations, size, attention
        )
    ways["same weights"] = partial(same_weights, translators["hubmt"], sources)
    seconds, outputs = take_turns(ways, rounds)
    stock, scorer = min(seconds[name] for name in ways if name.startswith("stock")), Scorer("de")
    for name, spent in seconds.items():
        score = f"  chrF {scorer.score(outputs[name], [references])['chrf']:.2f}" if outputs[name] else ""
        print(f"{name:17} {spent:6.2f} s  {stock / spent:.2f} times stock's best{score}", flush=True)


def by_depth(rounds: int) -> None:
    """Untrained, so both are held to 16 tokens in and 16 out."""
    sources = torch.randint(3, 16_000, (10, 1, 16))

    @torch.inference_mode()
    def translate(model: Any) -> None:
        for ids in sources:
            model.generate(
                ids,
                num_beams=BEAMS,
                max_new_tokens=16,
                suppress_tokens=[2],
                custom_generate=model.fast_search,
            )

    models = {
        f"6+{depth}": HubmtTransformer(HubmtTransformerConfig(decoder_layers=depth)).eval()
        for depth in (2, 6)
    }
    seconds, _ = take_turns({name: partial(translate, model) for name, model in models.items()}, rounds)
    each = ", ".join(f"{name} {1000 * spent / len(sources):.0f} ms" for name, spent in seconds.items())
    print(f"width 512, a sentence at a time: {each}, ratio {seconds['6+6'] / seconds['6+2']:.2f}", flush=True)


def command(*flags: Any) -> str:
    """The time and peak memory of a whole command. A small process starts it, or it would share ours."""
    code = (
        "import resource, subprocess as s, sys, time; started = time.perf_counter(); "
        "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); print(f'{time.perf_counter() - started:.2f} s, "
        "{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.2f} GB')"
    )
    hubmt_command: list[Any] = [Path(sys.executable).parent / "hubmt", *map(os.fspath, flags)]
    return subprocess.check_output([sys.executable, "-c", code, *hubmt_command], text=True).strip()


def by_size(model: str, lines: list[str], scratch: Path) -> None:
    print(f"hubmt --help: {command('--help')}")
    for count in (1000, 10_000):
        (scratch / "input").write_text("".join(f"{line}\n" for line in lines[:count]), encoding="utf-8")
        for name, folder in (("hubmt", model), ("exported int8", scratch / "int8")):
            print(
                f"{name}, {count:,} lines: {command('translate', '--model', folder, scratch / 'input')}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time decoding against stock transformers.")
    parser.add_argument(
        "test", type=Path, help="the prefix of English and German files, with train.en beside"
    )
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    english, german = (read_lines(Path(f"{arguments.test}.{code}")) for code in ("en", "de"))
    print(f"{processor_name()}, {torch.get_num_threads()} threads, {len(english):,} sentences, beam {BEAMS}")
    with TemporaryDirectory() as folder:
        against_stock(arguments.model, english, german, Path(folder), arguments.rounds)
        by_depth(arguments.rounds)
        by_size(arguments.model, read_lines(arguments.test.with_name("train.en")), Path(folder))
