"""How likely a model finds the references: loss, perplexity and bits a token."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.encode.pairs import Batch, Pairs
from hubmt.families.own import OWN
from hubmt.modeling.modeling_seq2seq import CACHE_FIELD, Seq2SeqModel
from hubmt.scoring.records import Likelihoods

BATCH_TOKENS = 2048
LARGEST_EXPONENT = 700  # Of a float.

Feed = Callable[[Seq2SeqModel, Batch], Tensor]  # Gives the logits, (pairs, target, vocabulary).


def teacher_forced(model: Seq2SeqModel, batch: Batch) -> Tensor:
    """The decoder is fed the reference."""
    return model(
        batch.source, decoder_input_ids=model.prepare_decoder_input_ids_from_labels(batch.target)
    ).logits


def free_running(model: Seq2SeqModel, batch: Batch) -> Tensor:
    """The decoder is fed its own best guesses, for as many steps as the reference has."""
    encoded, cache, logits = model.encoder(batch.source), None, []
    fed = torch.full_like(batch.target[:, :1], model.config.bos_token_id)
    for _ in range(batch.target.size(1)):
        output = model(
            batch.source, encoder_outputs=encoded, decoder_input_ids=fed, cache=cache, use_cache=True
        )
        fed, cache = output.logits.argmax(-1), output[CACHE_FIELD]
        logits.append(output.logits)
    return torch.cat(logits, 1)


@torch.inference_mode()
def summed_loss(model: Seq2SeqModel, pairs: Pairs, rows: np.ndarray, feed: Feed) -> float:
    """The negative log-likelihood of the rows' targets, end tokens included, in nats."""
    total = 0.0
    for share in pairs.divide(pairs.by_length(rows), BATCH_TOKENS):
        batch = pairs.batch(share, model.device)
        logits, labels = feed(model, batch).flatten(0, 1), batch.target.flatten()
        total += float(
            functional.cross_entropy(logits, labels, ignore_index=pairs.target.pad_id, reduction="sum")
        )
    return total


def perplexity(loss: float) -> float:
    return math.exp(min(loss, LARGEST_EXPONENT))


def likelihoods(
    model: Seq2SeqModel, tokenizer: PreTrainedTokenizerFast, sources: list[str], targets: list[str]
) -> Likelihoods:
    """Both ways of feeding, as means over the tokens of the whole pairs that are within the model's limit."""
    texts = {"source": sources, "target": targets}
    sides = [OWN.encode(pa.array(text), tokenizer, side) for side, text in texts.items()]
    pairs = Pairs(sides, tokenizer.pad_token_id, model.config.max_tokens)
    rows = np.array([row for row in pairs.rows if sources[row] and targets[row]])
    report: Any = {"loss_sentences": len(rows), "teacher_forced": None, "free_running": None}
    if len(rows):
        for name, feed in (("teacher_forced", teacher_forced), ("free_running", free_running)):
            loss = summed_loss(model, pairs, rows, feed) / pairs.target_tokens(rows)
            report[name] = {
                "loss": loss,
                "perplexity": perplexity(loss),
                "bits_per_token": loss / math.log(2),
            }
    return report
