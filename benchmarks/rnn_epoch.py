"""An epoch of `multi30k-lstm`, beside the same model trained the plain way, in one run.

    python benchmarks/rnn_epoch.py ../shared/data/multi30k [--steps N]

The plain way is random batches of 128, a Python loop over a cell with the output layer inside it, and fp32.
Both are timed over their updates alone: batching, forward, backward, clipping and the optimiser. They take
turns, a step each, so that whatever else slows the machine slows both. Run it on an idle machine.
"""

import argparse
import time
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hubmt.corpus.multilingual import Reader
from hubmt.modeling.modeling_rnn import reverse_real
from hubmt.training.data.batches import BatchOrder
from hubmt.training.recipe.settings import read_settings
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.hardware import describe_hardware
from hubmt.training.run.request import Request
from hubmt.training.run.setup import Run, set_up
from hubmt.training.step.trainer import Trainer

PAD, START = 0, 1


class PlainLSTM(nn.Module):
    def __init__(self, source_words: int, target_words: int) -> None:
        super().__init__()
        self.source_embedding = nn.Embedding(source_words, 256)
        self.target_embedding = nn.Embedding(target_words, 256)
        self.encoder = nn.LSTM(256, 512, batch_first=True)
        self.cell = nn.LSTMCell(256, 512)
        self.output = nn.Linear(512, target_words)
        self.dropout = nn.Dropout(0.5)
        for weight in self.parameters():
            nn.init.uniform_(weight, -0.08, 0.08)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        _, (hidden, memory) = self.encoder(self.dropout(self.source_embedding(source)))
        state, token, logits = (hidden[0], memory[0]), torch.full_like(target[:, 0], START), []
        for truth in target.unbind(1):
            state = self.cell(self.dropout(self.target_embedding(token)), state)
            logits.append(self.output(state[0]))
            token = truth if torch.rand(()) < 0.5 else logits[-1].argmax(-1)
        return functional.cross_entropy(torch.cat(logits), target.T.flatten(), ignore_index=PAD)


class PlainTrainer:
    def __init__(self, run: Run) -> None:
        self.pairs, self.device = run.text.pairs, run.accelerator.device
        self.model = PlainLSTM(len(run.text.tokenizer.source), len(run.text.tokenizer)).to(self.device)
        self.optimizer = torch.optim.Adam(self.model.parameters(), 1e-3)
        rows = np.random.default_rng(123).permutation(self.pairs.rows)
        self.order = np.split(rows, range(128, len(rows), 128))

    def step(self, rows: np.ndarray) -> Tensor:
        batch = self.pairs.batch(rows, self.device)
        loss = self.model(reverse_real(batch.source, (batch.source != PAD).sum(1)), batch.target)
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.detach()


def measure(run: Run, steps: int | None) -> None:
    ours, plain = Trainer(run.model, run.family, run.recipe, run.accelerator), PlainTrainer(run)
    pairs, numbers = run.text.pairs, count()
    assert sum(weight.numel() for weight in plain.model.parameters()) == run.model.num_parameters()
    ways: dict[str, Any] = {
        "plain": (plain.step, plain.order),
        "hubmt": (lambda rows: ours.step(pairs, rows, next(numbers), 1e-3), BatchOrder(pairs, run.recipe)),
    }
    seconds, tokens = dict.fromkeys(ways, 0.0), dict.fromkeys(ways, 0)
    steps = min(steps or len(plain.order), len(plain.order))
    for number in range(steps):
        for name, (step, order) in ways.items():
            started = time.perf_counter()
            float(step(order[number]))  # Reading the loss waits for a GPU.
            seconds[name] += time.perf_counter() - started
            tokens[name] += pairs.target_tokens(order[number])
    print(f"{steps} of {len(plain.order)} steps; hubmt on {describe_hardware(run.accelerator)}")
    speeds = {name: tokens[name] / seconds[name] for name in ways}
    for name in ways:
        print(f"{name}: {seconds[name]:.1f} s, {speeds[name]:,.0f} target tokens a second")
    print(f"ratio: {speeds['hubmt'] / speeds['plain']:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time an epoch of multi30k-lstm against the plain way.")
    parser.add_argument("data", type=Path, help="the folder with Multi30k's train and valid files")
    parser.add_argument("--steps", type=int, help="stop before the epoch's end")
    arguments = parser.parse_args()
    corpora = [arguments.data / "train"], [arguments.data / "valid"]
    with TemporaryDirectory() as scratch:
        request = Request(*corpora, Reader.of("en", "de"), read_settings("multi30k-lstm"))
        measure(set_up(request, RunFolder(Path(scratch))), arguments.steps)
