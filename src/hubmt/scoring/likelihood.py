"""How likely a model finds the references: loss, perplexity and bits a token."""

import math
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hubmt.corpus.encode.pairs import Batch, Pairs
from hubmt.modeling.modeling_seq2seq import CACHE_FIELD
from hubmt.scoring.records import Likelihoods
from hubmt.translation.translator import Translator

BATCH_TOKENS, GPU_LOGITS, CPU_LOGITS = 2048, 2**26, 2**23
LARGEST_EXPONENT = 700  # Of a float.

# From a model, a batch and the decoder's first token to the logits, (pairs, target, vocabulary).
Feed = Callable[[Any, Batch, int], Tensor]


def teacher_forced(model: Any, batch: Batch, start: int) -> Tensor:
    """The decoder is fed the reference."""
    fed = functional.pad(batch.target[:, :-1], (1, 0), value=start)
    mask = batch.source != model.config.pad_token_id
    return model(batch.source, mask, decoder_input_ids=fed, use_cache=False).logits


def free_running(model: Any, batch: Batch, start: int) -> Tensor:
    """The decoder is fed its own best guesses, for as many steps as the reference has."""
    mask = batch.source != model.config.pad_token_id
    inputs = {"encoder_outputs": model.get_encoder()(batch.source, mask), "attention_mask": mask}
    fed, logits = torch.full_like(batch.target[:, :1], start), []
    for _ in range(batch.target.size(1)):
        output = model(decoder_input_ids=fed, use_cache=True, **inputs)
        fed, inputs[CACHE_FIELD] = output.logits.argmax(-1), output[CACHE_FIELD]
        logits.append(output.logits)
    return torch.cat(logits, 1)


@torch.inference_mode()
def summed_loss(model: Any, pairs: Pairs, rows: np.ndarray, feed: Feed, start: int) -> float:
    """The negative log-likelihood of the rows' targets, end tokens included, in nats."""
    most_logits = CPU_LOGITS if model.device.type == "cpu" else GPU_LOGITS
    total, tokens = 0.0, min(BATCH_TOKENS, most_logits // model.config.vocab_size)
    for share in pairs.divide(pairs.by_length(rows), tokens):
        batch = pairs.batch(share, model.device)
        logits, labels = feed(model, batch, start).flatten(0, 1), batch.target.flatten()
        total += float(
            functional.cross_entropy(logits, labels, ignore_index=pairs.target.pad_id, reduction="sum")
        )
    return total


def perplexity(loss: float) -> float:
    return math.exp(min(loss, LARGEST_EXPONENT))


def likelihoods(translator: Translator, sources: list[str], targets: list[str]) -> Likelihoods:
    """Both ways of feeding, as means over the tokens of the whole pairs that are within the model's limit."""
    config, start = translator.config, translator.direction.start[0]
    encoded = translator.encode(sources), translator.encode(targets, "target")
    sides = [(np.fromiter(chain(*ids), int), np.fromiter(map(len, ids), int)) for ids in encoded]
    pairs = Pairs(sides, config.pad_token_id, config.max_tokens)
    rows = np.array([row for row in pairs.rows if sources[row] and targets[row]])
    report: Any = {"loss_sentences": len(rows), "teacher_forced": None, "free_running": None}
    if len(rows):
        for name, feed in (("teacher_forced", teacher_forced), ("free_running", free_running)):
            loss = summed_loss(translator.model, pairs, rows, feed, start) / pairs.target_tokens(rows)
            report[name] = {
                "loss": loss,
                "perplexity": perplexity(loss),
                "bits_per_token": loss / math.log(2),
            }
    return report
