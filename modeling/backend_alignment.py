"""Where a model looks in a sentence as it writes each part of the translation."""

from threading import Lock
from typing import Any

import regex
import torch
from torch import Tensor

from .backend import Alignment
from .text_markup import WORDY

SAME_WORD = regex.compile(rf"(?<={WORDY}){WORDY}|\p{{M}}")
TOKENIZING = Lock()  # A call switches the tokenizer between its source and target modes.


@torch.inference_mode()
def align(model: Any, tokenizer: Any, sentence: str, translation: str) -> Alignment | None:
    """The last decoder layer's attention to the source, averaged over its heads, if the model has any."""
    with TOKENIZING:
        source = tokenizer(sentence, return_offsets_mapping=True, verbose=False)
        target = tokenizer(text_target=translation, return_offsets_mapping=True, verbose=False)
    ids, labels = (torch.tensor([side.input_ids], device=model.device) for side in (source, target))
    if (layers := model(ids, labels=labels, output_attentions=True).cross_attentions) is None:
        return None
    specials = {tokenizer.bos_token_id: tokenizer.bos_token, tokenizer.eos_token_id: tokenizer.eos_token}
    source_names, columns = gather(sentence, source.input_ids, source.offset_mapping, specials)
    target_names, rows = gather(translation, target.input_ids, target.offset_mapping, specials)
    weights = rows @ layers[-1][0].mean(0).float().cpu() @ columns.T
    return Alignment(source_names, target_names, (weights / rows.sum(1, keepdim=True)).tolist())


def gather(
    text: str, ids: list[int], offsets: list[tuple[int, int]], specials: dict[int, str]
) -> tuple[list[str], Tensor]:
    """Join the pieces of each word, or its script would be misshapen. Returns a 0/1 (names, pieces)."""
    names: list[str] = []
    owners, reached = [], 0
    for token, (start, end) in zip(ids, offsets, strict=True):
        if token in specials:
            names.append(specials[token])
        elif start < reached or (names and reached and (names[-1].isspace() or SAME_WORD.match(text, start))):
            names[-1] += text[reached:end]
        else:
            names.append(text[start:end])
        reached = max(reached, end)
        owners.append(len(names) - 1)
    return [name.strip() for name in names], torch.eye(len(names))[owners].T
