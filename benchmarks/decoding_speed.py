"""Decoding beside `MarianMTModel.generate` and plain CTranslate2, by decoder depth, and as the input grows.

    python benchmarks/decoding_speed.py ../shared/data/multi30k/test [--model en-de] [--only peers]

Marian is post-norm, so it cannot take our weights. It has our shape instead, and on each batch runs for
exactly as many steps as our longest translation there has tokens, which is the least that it could need.
With our weights, stock beam search needs more steps than that, which the row "same weights" shows: plain
`generate` on our model. Ours is timed from text to text. CTranslate2 has our weights in int8, and only a
tokenizer around it. The systems take turns, and the median counts. Run it on an idle machine.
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

import ctranslate2
import torch
from marian import marian_like

import hubmt
from hubmt.corpus.formats.lines import read_lines
from hubmt.modeling.configuration_transformer import HubmtTransformerConfig
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.scoring.metrics import Scorer
from hubmt.training.run.hardware import processor_name

BEAMS = 5
ENGINES, PEERS = ("auto", "ctranslate2", "torch"), ("Marian", "CTranslate2")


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
    marian: Any = marian_like(ours.model.config, attention).eval()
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


def plain_ctranslate2(ours: Any, folder: Path, sources: list[str], workers: int) -> Callable[[], list[str]]:
    threads = {"inter_threads": workers, "intra_threads": torch.get_num_threads() // workers}
    engine, tokenizer = ctranslate2.Translator(str(folder), **threads), ours.tokenizer
    search = {"beam_size": BEAMS, "max_batch_size": 32, "length_penalty": ours.backend.length_penalty or 1}

    def translate() -> list[str]:
        pieces = list(map(tokenizer.convert_ids_to_tokens, tokenizer(sources).input_ids))
        found = engine.translate_batch(pieces, **search)
        return [tokenizer.convert_tokens_to_string(one.hypotheses[0]).strip() for one in found]

    return translate


def against_peers(model: str, sources: list[str], references: list[str], scratch: Path, rounds: int) -> None:
    threads = torch.get_num_threads()
    ours = {name: hubmt.load(model, device="cpu", threads=threads, engine=name) for name in ENGINES}
    ways: dict[str, Any] = {f"hubmt {name}": partial(one.translate, sources) for name, one in ours.items()}
    for translator in ours.values():
        translator.translate("It is warm.")
    translations = ways["hubmt auto"]()
    for size, attention in ((64, "sdpa"), (128, "eager")):
        ways[f"Marian {attention} {size}"] = stock_way(ours["torch"], sources, translations, size, attention)
    ways["same weights"] = partial(same_weights, ours["torch"], sources)
    export = hubmt.export(model, format="ctranslate2", quantization="int8", output_dir=scratch / "int8")
    for workers in {1, threads}:
        ways[f"CTranslate2 {workers}"] = plain_ctranslate2(ours["torch"], export, sources, workers)
    seconds, outputs = take_turns(ways, rounds)
    peers = {peer: min(seconds[name] for name in ways if name.startswith(peer)) for peer in PEERS}
    for name, spent in seconds.items():
        line = f"{name:17} {spent:6.2f} s" + "".join(f"  {peers[one] / spent:5.2f}× {one}" for one in PEERS)
        if outputs[name]:
            scores = Scorer("de").score(outputs[name], [references])
            line += f"  chrF {scores['chrf']:.2f}, length ratio {scores['length_ratio']:.3f}"
        print(line, flush=True)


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
        print(f"{count:,} lines: {command('translate', '--model', model, scratch / 'input')}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time decoding against stock transformers.")
    parser.add_argument(
        "test", type=Path, help="the prefix of English and German files, with train.en beside"
    )
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["peers", "depth", "size"])
    arguments = parser.parse_args()
    english, german = (read_lines(Path(f"{arguments.test}.{code}")) for code in ("en", "de"))
    print(f"{processor_name()}, {torch.get_num_threads()} threads, {len(english):,} sentences, beam {BEAMS}")
    with TemporaryDirectory() as folder:
        if arguments.only in (None, "peers"):
            against_peers(arguments.model, english, german, Path(folder), arguments.rounds)
        if arguments.only in (None, "depth"):
            by_depth(arguments.rounds)
        if arguments.only in (None, "size"):
            by_size(arguments.model, read_lines(arguments.test.with_name("train.en")), Path(folder))
