"""Choose the settings of a finished model's beam search, on its validation pairs."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

from transformers import GenerationConfig

from hubmt.corpus.store import SIDES
from hubmt.messages import say
from hubmt.training.run.records import Tuning
from hubmt.training.run.validation import Validator

NEUTRAL, LONGER, SHORTER = 1.0, (1.5, 2.0), (0.5,)
FEWEST_PAIRS, MOST_PAIRS = 200, 1000  # To tune on. On fewer, the choice would follow chance.
FEWEST_EACH = 100  # For each pair of languages.
TUNING_COST = 5  # In greedy validations of as many pairs.


def tuning_cost(validator: Validator) -> float:
    """It is counted in validations, and is zero where nothing is tuned."""
    size = len(validator.corpus)
    tuned = validator.recipe.length_penalty == "tuned" and size >= FEWEST_PAIRS
    return TUNING_COST * min(1, MOST_PAIRS / size) if tuned else 0


def tune_length_penalty(validator: Validator, model: Any) -> Tuning:
    """Leave on the model the penalty that gives the best BLEU."""
    size = max(FEWEST_EACH, MOST_PAIRS // len(validator.sets))

    def bleu(penalty: float) -> float:
        set_length_penalty(model.generation_config, penalty)
        translator, scores = validator.translator(model), []
        for pair, valid in validator.sets.items():
            sources, targets = map(valid.corpus.sample(size).column, SIDES)
            output = translator.between(*pair).translate(sources, split_sentences=False)
            scores.append(valid.scorer.score(output, [targets])["bleu"])
        return fmean(scores)

    scores = try_penalties(bleu)
    best = max(scores, key=scores.__getitem__)  # Of equals, the first that was tried.
    set_length_penalty(model.generation_config, best)
    tried = ", ".join(f"{score:.2f} at {penalty:g}" for penalty, score in sorted(scores.items()))
    say(f"Length penalty {best:g}. BLEU on validation with beam 5: {tried}.")
    return Tuning(chosen=best, bleu={str(penalty): score for penalty, score in scores.items()})


def try_penalties(bleu: Callable[[float], float]) -> dict[float, float]:
    """Go one way from the neutral penalty for as long as BLEU rises, and return the score of each."""
    scores = {NEUTRAL: bleu(NEUTRAL)}
    for direction in (LONGER, SHORTER):
        for penalty in direction:
            best, scores[penalty] = max(scores.values()), bleu(penalty)
            if scores[penalty] <= best:
                break
        if max(scores.values()) > scores[NEUTRAL]:
            break
    return scores


def set_length_penalty(generation: GenerationConfig, penalty: float) -> None:
    # transformers refuses to save a penalty without beams, so plain `generate` gets the translator's five.
    generation.num_beams, generation.length_penalty = (None, None) if penalty == 1 else (5, penalty)
