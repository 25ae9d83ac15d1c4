"""Choose the settings of a finished model's beam search, on its validation pairs."""

from statistics import fmean
from typing import Any

from transformers import GenerationConfig

from hubmt.corpus.store import SIDES
from hubmt.messages import say
from hubmt.modeling.text_languages import Pair
from hubmt.training.run.records import LengthControl, Tuning
from hubmt.training.run.validation import Validator

NEUTRAL, LONGER, SHORTER = 1.0, (1.5, 2.0), (0.5,)
FEWEST_PAIRS, MOST_PAIRS = 200, 1000  # To tune on. On fewer, the choice would follow chance.
TUNING_COST = 5  # In greedy validations of as many pairs.
WEAK = 45  # Below this chrF a model ends too soon and repeats itself, and its BLEU says little.
CONTROL_PAIRS, FEWEST_EACH = 300, 100
REPETITION_PENALTIES = (2.0, 2.0, 3.0, 1.3)  # The first try mostly serves to correct the lengths.
LEAST_GAIN = 0.5  # In chrF.
# chrF weighs recall above precision, so it would reward padding. Output may exceed the references this much.
LONGEST = 1.05


class Trial:
    """It translates a sample of the validation pairs under the model's present settings."""

    def __init__(self, validator: Validator, model: Any, size: int) -> None:
        self.validator, self.model, each = validator, model, max(FEWEST_EACH, size // len(validator.sets))
        self.texts = {
            pair: list(map(one.corpus.sample(each).column, SIDES)) for pair, one in validator.sets.items()
        }

    def score(self, metric: str) -> tuple[float, dict[Pair, float]]:
        """Return the mean score, and for each pair of languages the output's length over the references'."""
        translator, scores, lengths = self.validator.translator(self.model), [], {}
        for pair, (sources, targets) in self.texts.items():
            output = translator.between(*pair).translate(sources, split_sentences=False)
            found: Any = self.validator.sets[pair].scorer.score(output, [targets])
            scores.append(found[metric])
            lengths[pair] = sum(map(len, output)) / sum(map(len, targets))
        return fmean(scores), lengths


def tuning_cost(validator: Validator) -> float:
    """It is counted in validations, and is zero where nothing is tuned."""
    recipe, size = validator.recipe, len(validator.corpus)
    tuned = (recipe.length_penalty == "tuned" or recipe.length_control) and size >= FEWEST_PAIRS
    return TUNING_COST * min(1, MOST_PAIRS / size) if tuned else 0


def tune(validator: Validator, model: Any, greedy_chrf: float) -> Tuning:
    """Set the model's generation config, and return what was chosen."""
    penalty, generation = validator.recipe.length_penalty, model.generation_config
    users_own = generation.repetition_penalty not in (None, 1) or hasattr(generation, "min_length_ratios")
    if validator.recipe.length_control and greedy_chrf < WEAK and not users_own:
        control = tune_length_control(Trial(validator, model, CONTROL_PAIRS))
        if control:
            return Tuning(chosen=NEUTRAL if penalty == "tuned" else penalty, length_control=control)
    return (
        tune_length_penalty(Trial(validator, model, MOST_PAIRS))
        if penalty == "tuned"
        else Tuning(chosen=penalty)
    )


def tune_length_penalty(trial: Trial) -> Tuning:
    """Go one way from the neutral penalty for as long as BLEU rises."""

    def bleu(penalty: float) -> float:
        set_length_penalty(trial.model.generation_config, penalty)
        return trial.score("bleu")[0]

    best, scores = NEUTRAL, {NEUTRAL: bleu(NEUTRAL)}
    for direction in (LONGER, SHORTER):
        for penalty in direction:
            scores[penalty] = bleu(penalty)
            if scores[penalty] <= scores[best]:
                break
            best = penalty
        if best != NEUTRAL:
            break
    set_length_penalty(trial.model.generation_config, best)
    tried = ", ".join(f"{score:.2f} at {penalty:g}" for penalty, score in sorted(scores.items()))
    say(f"Length penalty {best:g}. BLEU on validation with beam 5: {tried}.")
    return Tuning(chosen=best, bleu={str(penalty): score for penalty, score in scores.items()})


def tune_length_control(trial: Trial) -> LengthControl | None:
    """Try each repetition penalty. Each try corrects the minimum lengths by how long its output was."""
    generation, translator = trial.model.generation_config, trial.validator.translator(trial.model)
    ratios: dict[Pair, float] = {}
    for pair, (sources, targets) in trial.texts.items():
        ratios[pair] = sum(map(len, translator.backend.vocabulary.encode(targets, "target")))
        ratios[pair] /= sum(map(len, sources))
    sentences, (plain, lengths) = (
        sum(len(sources) for sources, _ in trial.texts.values()),
        trial.score("chrf"),
    )
    longest = max(LONGEST, fmean(lengths.values()))  # A model that loops is too long to begin with.
    best: LengthControl | None = None
    for penalty in REPETITION_PENALTIES:
        stored = {" ".join(translator.between(*pair).pair): round(ratios[pair], 4) for pair in ratios}
        generation.repetition_penalty, generation.min_length_ratios = penalty, stored
        chrf, lengths = trial.score("chrf")
        if fmean(lengths.values()) <= longest and chrf > (best.chrf if best else plain + LEAST_GAIN):
            best = LengthControl(
                repetition_penalty=penalty,
                min_length_ratios=stored,
                sentences=sentences,
                chrf=chrf,
                chrf_without=plain,
            )
        ratios = {pair: ratio / min(1.5, max(0.67, lengths[pair])) for pair, ratio in ratios.items()}
    if best is None:
        generation.repetition_penalty = None
        del generation.min_length_ratios
        return None
    generation.repetition_penalty, generation.min_length_ratios = (
        best.repetition_penalty,
        best.min_length_ratios,
    )
    say(
        f"A minimum length and a repetition penalty of {best.repetition_penalty:g} raise chrF with beam 5 "
        f"from {plain:.2f} to {best.chrf:.2f}, on {sentences:,} validation pairs. The model keeps them."
    )
    return best


def set_length_penalty(generation: GenerationConfig, penalty: float) -> None:
    # transformers refuses to save a penalty without beams, so plain `generate` gets the translator's five.
    generation.num_beams, generation.length_penalty = (None, None) if penalty == 1 else (5, penalty)
