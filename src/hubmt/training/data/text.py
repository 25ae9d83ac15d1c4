"""Turns a run's text into token ids: it learns the vocabulary, and leaves out what is too long."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import tokenizers
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.cache import cached
from hubmt.corpus.encode.ids import encode_corpus
from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.store import SIDES, Corpus
from hubmt.families import Family, Sample
from hubmt.loading.classes import read_tokenizer
from hubmt.messages import HubmtError, count, say
from hubmt.training.data.mixture import Mixture, with_tag
from hubmt.training.recipe.settings import Recipe

VOCABULARY_SAMPLE = 500_000  # Pairs.


@dataclass(frozen=True)
class TrainingText:
    mixture: Mixture
    tokenizer: PreTrainedTokenizerFast
    pairs: Pairs  # Those of the whole mixture.
    sources: np.ndarray  # The key of each source that the weights will have been trained on.


def new_tokenizer(corpus: Corpus, family: Family, recipe: Recipe) -> PreTrainedTokenizerFast:
    def build(folder: Path) -> None:
        if len(corpus) >= VOCABULARY_SAMPLE:
            say(f"Learning the vocabulary on {len(corpus):,} pairs.")
        family.learn_tokenizer(corpus.sentences, asdict(recipe)).save_pretrained(folder)

    word_rules = recipe.min_count, recipe.lowercase, recipe.word_split
    inputs = corpus.fingerprint, recipe.tokenizer, recipe.vocab_size, word_rules, tokenizers.__version__
    tokenizer = read_tokenizer(cached("vocabulary", inputs, build))
    family.warn_of_poor_fit(tokenizer, sample_text(corpus), None)
    return tokenizer


def sample_text(corpus: Corpus, pairs: int = 10_000) -> Sample:
    return dict(zip(SIDES, map(corpus.sample(pairs).column, SIDES), strict=True))


def encode_training(mixture: Mixture, family: Family, tokenizer: PreTrainedTokenizerFast) -> Pairs:
    sources, targets = encode_corpus(mixture.corpus, family, tokenizer)
    # The tag is the start token, which every vocabulary has and no text can spell. Where a tokenizer opens
    # each source with it anyway, a tagged one has two.
    sources = with_tag(sources, mixture.back_translated(), tokenizer.bos_token_id)
    pairs = Pairs([sources, targets], tokenizer.pad_token_id, tokenizer.model_max_length)
    return checked(pairs, mixture.parts[0].count(pairs.rows), "training", "left out")


def encode_validation(corpus: Corpus, family: Family, tokenizer: PreTrainedTokenizerFast) -> Pairs:
    sides = encode_corpus(corpus, family, tokenizer)
    pairs = Pairs(sides, tokenizer.pad_token_id, tokenizer.model_max_length)
    return checked(pairs, len(pairs.rows), "validation", "left out of the loss, not the scores")


def checked(pairs: Pairs, fitting: int, role: str, action: str) -> Pairs:
    if not fitting:
        raise HubmtError(
            f"every {role} pair is longer than {pairs.max_tokens} tokens. "
            "Put one sentence on each line, or raise the limit with --set max_tokens=N."
        )
    if pairs.too_long:
        say(
            f"note: {count(pairs.too_long, f'{role} pair')} of {len(pairs.lengths):,} over the limit of "
            f"{pairs.max_tokens} tokens (max_tokens): {action}."
        )
    return pairs
