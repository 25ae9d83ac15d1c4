"""Fit the small network that weighs the tokens of similar corrections, and write it into the package.

    python scripts/fit_pointer.py ../shared/data

It goes through stretches of several corpora with the embedded model, as if each pair were a correction, and
learns to make each next reference likely. It takes about six minutes on one core.
"""

import gzip
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save_file
from torch import Tensor

import hubmt
from hubmt.learning.exchanges import exchanges
from hubmt.learning.index import Index, TextPair
from hubmt.learning.pointer import WEIGHTS, Candidates, Pointer, matches
from hubmt.loading import LoadedTranslator

# A corpus, the number of stretches, the pairs in each, and how many of the last ones are learned from.
STRETCHES = [
    ("mozilla", 12, 30, 30),
    ("mozilla", 4, 250, 200),
    ("mozilla", 1, 5000, 200),
    ("game", 2, 300, 120),
    ("manuals", 1, 300, 120),
    ("chat", 1, 300, 120),
]
WEAK_STRETCHES = [("mozilla", 1, 200, 200), ("manuals", 1, 300, 150), ("chat", 1, 200, 100)]
UNRELATED = 0.2  # After a stretch come this share of everyday sentences, which it should leave alone.
LONGEST, EPOCHS, BATCH, RATE = 48, 4, 8, 0.01
NEW_WORD_WEIGHT, UNRELATED_WEIGHT = 3, 2
SURPRISE, WORD_LENGTH = 1, 4  # Their places among a token's traits.


class Sentence(NamedTuple):
    traits: Tensor  # (candidates, traits)
    matches: Tensor  # (tokens, candidates, matches)
    right: Tensor  # (tokens, candidates)
    probabilities: Tensor  # (tokens,), the model's own.
    weights: Tensor


def corpus(name: str) -> list[TextPair]:
    def lines(path: Path) -> list[str]:
        content = path.read_bytes() if path.exists() else gzip.decompress(Path(f"{path}.gz").read_bytes())
        return content.decode().removesuffix("\n").split("\n")

    return list(zip(*(lines(Path(sys.argv[1], f"{name}.{code}")) for code in ("en", "de")), strict=True))


@torch.no_grad()
def observed(translator: LoadedTranslator, index: Index, pair: TextPair, related: bool) -> Iterator[Sentence]:
    guide = translator.guide
    for read, written in exchanges(guide.context, *pair):
        [source], [target] = translator.encode([read]), translator.encode([written], "target")
        if max(len(source), len(target)) > LONGEST or not (found := guide.candidates(index, read, source)):
            continue
        logits, tokens = guide.reader.logits([source], [target]), torch.tensor(target)[:, None]
        fed = torch.tensor([-1] * (len(target) + 1) + translator.direction.start[:1] + target[:-1])
        history = fed.unfold(0, len(target) + 2, 1)[None]  # Each step takes the place of a beam.
        states, end = guide.reader.states(logits), translator.config.eos_token_id
        compared = matches(Candidates.batch([found]), states, logits.log_softmax(-1), history, end)[0]
        right = found.tokens == tokens
        is_new = (right & (found.traits[:, SURPRISE] < -0.25) & (found.traits[:, WORD_LENGTH] > 1.5)).any(1)
        weights = torch.where(is_new, NEW_WORD_WEIGHT, 1) if related else torch.tensor(UNRELATED_WEIGHT)
        probabilities = logits[0].softmax(-1).gather(1, tokens)[:, 0]
        yield Sentence(found.traits.half(), compared.half(), right, probabilities, weights)


def gathered(translator: LoadedTranslator, stretches: list[tuple[str, int, int, int]]) -> Iterator[Sentence]:
    everyday = corpus("everyday/valid")
    for name, repeats, size, last in stretches:
        pairs = corpus(f"general/{name}/train")
        for start in random.sample(range(len(pairs) - size), repeats):
            index, stretch = Index(), list(dict(pairs[start : start + size]).items())
            for at, pair in enumerate(stretch):
                if at >= len(stretch) - last:
                    yield from observed(translator, index, pair, related=True)
                index.add(*pair)
            for pair in random.sample(everyday, round(UNRELATED * last)):
                yield from observed(translator, index, pair, related=False)


def fitted(sentences: list[Sentence]) -> Pointer:
    pointer = Pointer()
    torch.nn.init.constant_(list(pointer.parameters())[-1], -1.5)  # At first it adds next to nothing.
    optimizer = torch.optim.AdamW(pointer.parameters())
    steps = EPOCHS * (len(sentences) // BATCH) + 1
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, RATE, steps, pct_start=0.1, cycle_momentum=False
    )
    for _ in range(EPOCHS):
        random.shuffle(sentences)
        for at, one in enumerate(sentences, start=1):
            added = pointer(one.traits.float(), one.matches.float()).exp()
            losses = added.sum(1).log1p() - (one.probabilities + (added * one.right).sum(1) + 1e-12).log()
            ((losses * one.weights).sum() / len(losses) ** 0.5).backward()
            if at % BATCH == 0:
                torch.nn.utils.clip_grad_norm_(pointer.parameters(), 50)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
    return pointer


if __name__ == "__main__":
    random.seed(0)
    torch.manual_seed(0)
    whole, weak = (hubmt.load(device="cpu").between() for _ in range(2))
    # With half of its encoder it stands in for a model of a scarce language.
    del weak.model.encoder.layers[len(weak.model.encoder.layers) // 2 :]
    save_file(fitted([*gathered(whole, STRETCHES), *gathered(weak, WEAK_STRETCHES)]).state_dict(), WEIGHTS)
