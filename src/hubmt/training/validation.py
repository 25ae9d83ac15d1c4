"""Loss, BLEU and chrF on the validation pairs, with the work shared among the processes."""

from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from datasets import Dataset
from transformers import PreTrainedModel

from hubmt.modeling.torch_backend import TorchBackend
from hubmt.modeling.translator import Translator
from hubmt.scoring.metrics import Scorer
from hubmt.tokenization.tokenization_bpe import HubmtTokenizer
from hubmt.training.batches import Pairs
from hubmt.training.loss import batch_loss

BATCH_TOKENS = 2048


def validate(
    model: PreTrainedModel, tokenizer: HubmtTokenizer, corpus: Dataset, pairs: Pairs, accelerator: Accelerator
) -> dict[str, Any]:
    """The scores of greedy translations, as `hubmt eval --beams 1` gives them, and the unsmoothed loss."""
    rank, processes = accelerator.process_index, accelerator.num_processes
    with torch.no_grad():
        loss = sum(
            float(batch_loss(model, model.get_output_embeddings(), pairs.batch(rows, model.device), 0)[1])
            for rows in pairs.divide(pairs.by_length(pairs.rows)[rank::processes], BATCH_TOKENS)
        )
    text = corpus[:]
    own = Translator(TorchBackend(model, tokenizer)).translate(text["source"][rank::processes], beams=1)

    translations, total = [""] * len(corpus), 0.0
    for index, (share, share_loss) in enumerate(gather_object([(own, loss)])):
        translations[index::processes] = share
        total += share_loss
    scores = Scorer(model.config.target_lang).score(translations, [text["target"]])
    return {
        "valid_loss": total / pairs.target_tokens(pairs.rows),
        "valid_bleu": scores["bleu"],
        "valid_chrf": scores["chrf"],
        "signatures": {name: scores["signatures"][name] for name in ("bleu", "chrf")},
    }
