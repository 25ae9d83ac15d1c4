"""Score a model on the validation pairs."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from accelerate import PartialState
from accelerate.utils import gather_object

from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.store import Corpus
from hubmt.families import Family, Tokenizer
from hubmt.loading import LoadedTranslator
from hubmt.scoring.likelihood import free_running, summed_loss, teacher_forced
from hubmt.scoring.metrics import Scorer
from hubmt.text.languages import Pair
from hubmt.training.data.mixture import Mixture
from hubmt.training.data.text import encode_pairs
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.records import Scores, Signatures, Validation
from hubmt.translation.translator import Translator


@dataclass(frozen=True)
class ValidationSet:
    """It is for one pair of languages."""

    corpus: Corpus
    pairs: Pairs
    scorer: Scorer

    @cached_property
    def copy_chrf(self) -> float:
        return self.scorer.copy_chrf(self.corpus.column("source"), [self.corpus.column("target")])


class Validator:
    def __init__(self, corpus: Corpus, family: Family, tokenizer: Tokenizer, recipe: Recipe) -> None:
        self.corpus, self.family, self.tokenizer, self.recipe = corpus, family, tokenizer, recipe
        self.sets: dict[Pair, ValidationSet] = {}
        for pair, part in corpus.by_languages().items():
            scorer = Scorer(pair[1], "lowercase" if recipe.loses_case else "raw", recipe.bleu_tokenizer)
            pairs = encode_pairs(Mixture(part, {}, recipe, None), family, tokenizer, "validation")
            self.sets[pair] = ValidationSet(part, pairs, scorer)

    def translator(self, model: Any) -> Translator:
        return LoadedTranslator(self.family.backend(model, self.tokenizer))

    def validate(self, model: Any, step: int) -> Validation:
        translator = self.translator(model)
        found = {
            " ".join(pair): self._score(translator.between(*pair), one) for pair, one in self.sets.items()
        }
        first, *others = each = list(found.values())
        if not others:
            return Validation(step=step, **vars(first))
        figures = [key for key, value in vars(first).items() if isinstance(value, float)]
        means: dict[str, Any] = {key: fmean(getattr(one, key) for one in each) for key in figures}
        bleu = " or ".join(dict.fromkeys(one.signatures.bleu for one in each))
        signatures = Signatures(bleu=bleu, chrf=first.signatures.chrf)
        cuts = "".join(sorted({sign for one in each for sign in one.bleu_cuts}))
        return Validation(step=step, **means, signatures=signatures, bleu_cuts=cuts, pairs=found)

    def _score(self, translator: Translator, valid: ValidationSet) -> Scores:
        """Score as `hubmt eval --beams 1` does, with the work shared among the processes."""
        rank, processes, pairs = PartialState().process_index, PartialState().num_processes, valid.pairs
        feeds = {"valid_loss": teacher_forced}
        if self.recipe.best_by == "free_loss":
            feeds["valid_free_loss"] = free_running
        rows, own = pairs.rows[rank::processes], valid.corpus.column("source")[rank::processes]
        model, start = translator.model, translator.direction.start[0]
        losses = {key: summed_loss(model, pairs, rows, feed, start) for key, feed in feeds.items()}
        if math.isfinite(losses["valid_loss"]):  # Otherwise the run is about to be stopped.
            own = translator.translate(own, beams=1, split_sentences=False)

        shards, translations = gather_object([(own, losses)]), [""] * len(valid.corpus)
        for index, (shard, _) in enumerate(shards):
            translations[index::processes] = shard
        scores = valid.scorer.score(translations, [valid.corpus.column("target")])
        return Scores(
            **{key: sum(sums[key] for _, sums in shards) / pairs.target_tokens(pairs.rows) for key in losses},
            valid_bleu=scores["bleu"],
            valid_chrf=scores["chrf"],
            signatures=Signatures(bleu=scores["signatures"]["bleu"], chrf=scores["signatures"]["chrf"]),
            length_ratio=scores["length_ratio"],
            copy_chrf=valid.copy_chrf,
            bleu_cuts=scores["bleu_cuts"],
        )
