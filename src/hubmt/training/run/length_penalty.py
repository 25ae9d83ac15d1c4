"""The beam search's length penalty, chosen on validation for the saved model and kept in its folder."""

from typing import Any

from hubmt.corpus.store import SIDES
from hubmt.files import staged
from hubmt.loading.classes import read_model
from hubmt.messages import say
from hubmt.modeling.backend_torch import TorchBackend
from hubmt.modeling.translator import Translator
from hubmt.training.recipe.networks import set_length_penalty
from hubmt.training.run.setup import Run

NEUTRAL, LONGER, SHORTER = 1.0, (1.5, 2.0), (0.5,)
FEWEST_PAIRS, MOST_PAIRS = 200, 1000  # On fewer, the choice would follow chance.
COST = 5  # In greedy validations of as many pairs.


def is_tuned(run: Run) -> bool:
    return run.recipe.length_penalty == "tuned" and len(run.valid_corpus) >= FEWEST_PAIRS


def cost_in_validations(run: Run) -> float:
    return COST * min(1, MOST_PAIRS / len(run.valid_corpus)) if is_tuned(run) else 0


def tune_length_penalty(run: Run) -> dict[str, Any]:
    """Returns what to record. From the neutral penalty it goes one way for as long as BLEU rises."""
    model = read_model(run.folder.path).to(run.accelerator.device)
    sources, targets = map(run.valid_corpus.sample(MOST_PAIRS).column, SIDES)

    def bleu(penalty: float) -> float:
        set_length_penalty(model.generation_config, penalty)
        translations = Translator(TorchBackend(model, run.tokenizer)).translate(
            sources, split_sentences=False
        )
        return run.scorer.score(translations, [targets])["bleu"]

    best, scores = NEUTRAL, {NEUTRAL: bleu(NEUTRAL)}
    for direction in (LONGER, SHORTER):
        for penalty in direction:
            scores[penalty] = bleu(penalty)
            if scores[penalty] <= scores[best]:
                break
            best = penalty
        if best != NEUTRAL:
            break
    set_length_penalty(model.generation_config, best)
    with staged(run.folder.path) as staging:
        model.generation_config.save_pretrained(staging)
    tried = ", ".join(f"{score:.2f} at {penalty:g}" for penalty, score in sorted(scores.items()))
    say(f"Length penalty {best:g}. BLEU on validation with beam 5: {tried}.")
    return {"chosen": best, "bleu": scores}
