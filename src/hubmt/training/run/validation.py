"""Score a model on the validation pairs, and choose the length penalty of its beam search on them."""

import math
from dataclasses import dataclass
from typing import Any

from accelerate import PartialState
from accelerate.utils import gather_object
from transformers import GenerationConfig

from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.store import SIDES, Corpus
from hubmt.families import Family, Tokenizer
from hubmt.messages import say
from hubmt.modeling.translator import Translator
from hubmt.scoring.likelihood import free_running, summed_loss, teacher_forced
from hubmt.scoring.metrics import Scorer
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.records import Signatures, Tuning, Validation

NEUTRAL, LONGER, SHORTER = 1.0, (1.5, 2.0), (0.5,)
FEWEST_PAIRS, MOST_PAIRS = 200, 1000  # To tune on. On fewer, the choice would follow chance.
TUNING_COST = 5  # In greedy validations of as many pairs.


@dataclass(frozen=True)
class Validator:
    corpus: Corpus
    pairs: Pairs
    family: Family
    tokenizer: Tokenizer
    scorer: Scorer
    recipe: Recipe

    def validate(self, model: Any, step: int) -> Validation:
        """Score as `hubmt eval --beams 1` does, with the work shared among the processes."""
        rank, processes, pairs = PartialState().process_index, PartialState().num_processes, self.pairs
        feeds = {"valid_loss": teacher_forced}
        if self.recipe.best_by == "free_loss":
            feeds["valid_free_loss"] = free_running
        rows, own = pairs.rows[rank::processes], self.corpus.column("source")[rank::processes]
        start = model.generation_config.decoder_start_token_id
        losses = {key: summed_loss(model, pairs, rows, feed, start) for key, feed in feeds.items()}
        if math.isfinite(losses["valid_loss"]):  # Otherwise the run is about to be stopped.
            own = self._translate(model, own, beams=1)

        shards, translations = gather_object([(own, losses)]), [""] * len(self.corpus)
        for index, (shard, _) in enumerate(shards):
            translations[index::processes] = shard
        scores = self.scorer.score(translations, [self.corpus.column("target")])
        return Validation(
            step=step,
            **{key: sum(sums[key] for _, sums in shards) / pairs.target_tokens(pairs.rows) for key in losses},
            valid_bleu=scores["bleu"],
            valid_chrf=scores["chrf"],
            signatures=Signatures(bleu=scores["signatures"]["bleu"], chrf=scores["signatures"]["chrf"]),
        )

    @property
    def tuning_cost(self) -> float:
        """It is counted in validations, and is zero where no penalty is tuned."""
        tuned = self.recipe.length_penalty == "tuned" and len(self.corpus) >= FEWEST_PAIRS
        return TUNING_COST * min(1, MOST_PAIRS / len(self.corpus)) if tuned else 0

    def tune_length_penalty(self, model: Any) -> Tuning:
        """Go one way from the neutral penalty for as long as BLEU rises."""
        sources, targets = map(self.corpus.sample(MOST_PAIRS).column, SIDES)

        def bleu(penalty: float) -> float:
            set_length_penalty(model.generation_config, penalty)
            return self.scorer.score(self._translate(model, sources), [targets])["bleu"]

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
        tried = ", ".join(f"{score:.2f} at {penalty:g}" for penalty, score in sorted(scores.items()))
        say(f"Length penalty {best:g}. BLEU on validation with beam 5: {tried}.")
        return Tuning(chosen=best, bleu={str(penalty): score for penalty, score in scores.items()})

    def _translate(self, model: Any, sources: list[str], **options: Any) -> list[str]:
        translator = Translator(self.family.backend(model, self.tokenizer)).between()
        return translator.translate(sources, split_sentences=False, **options)


def set_length_penalty(generation: GenerationConfig, penalty: float) -> None:
    # transformers refuses to save a penalty without beams, so plain `generate` gets the translator's five.
    generation.num_beams, generation.length_penalty = (None, None) if penalty == 1 else (5, penalty)
