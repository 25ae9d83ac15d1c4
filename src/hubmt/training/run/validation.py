"""Loss, BLEU and chrF on the validation pairs, with the work shared among the processes."""

import math
from typing import Any

from accelerate.utils import gather_object

from hubmt.corpus.store import SIDES
from hubmt.modeling.backend_torch import TorchBackend
from hubmt.modeling.modeling_seq2seq import Seq2SeqModel
from hubmt.modeling.translator import Translator
from hubmt.scoring.likelihood import free_running, summed_loss, teacher_forced
from hubmt.training.run.setup import Run


def validate(model: Seq2SeqModel, run: Run) -> dict[str, Any]:
    """The unsmoothed loss and the scores of greedy translations, as `hubmt eval --beams 1` gives them."""
    rank, processes = run.accelerator.process_index, run.accelerator.num_processes
    pairs, text = run.valid_pairs, {side: run.valid_corpus.column(side) for side in SIDES}
    feeds = {"valid_loss": teacher_forced}
    if run.recipe.best_by == "free_loss":
        feeds["valid_free_loss"] = free_running
    losses = {
        key: summed_loss(model, pairs, pairs.rows[rank::processes], feed) for key, feed in feeds.items()
    }
    own = text["source"][rank::processes]
    if math.isfinite(losses["valid_loss"]):  # Otherwise the run is about to be stopped.
        own = Translator(TorchBackend(model, run.tokenizer)).translate(own, beams=1, split_sentences=False)

    shares = gather_object([(own, losses)])
    translations = [""] * len(text["source"])
    for index, (share, _) in enumerate(shares):
        translations[index::processes] = share
    scores = run.scorer.score(translations, [text["target"]])
    return {
        **{key: sum(sums[key] for _, sums in shares) / pairs.target_tokens(pairs.rows) for key in losses},
        "valid_bleu": scores["bleu"],
        "valid_chrf": scores["chrf"],
        "signatures": {name: scores["signatures"][name] for name in ("bleu", "chrf")},
    }
