"""A run's text as token ids: its vocabulary, how well an inherited one fits, and what is too long."""

from itertools import chain

from datasets import Dataset
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.pairs import Pairs
from hubmt.corpus.reader import sentences
from hubmt.corpus.vocabulary import learn_tokenizer, pieces_needed
from hubmt.corpus.words import learn_words, unknown_shares
from hubmt.messages import HubmtError, count, say
from hubmt.tokenization.tokenization_words import HubmtWordTokenizer
from hubmt.training.recipe import Recipe

POOR_FIT = 1.5  # Pieces needed, over those of a vocabulary made for the corpus.
MANY_UNKNOWN = 0.1


def new_tokenizer(corpus: Dataset, recipe: Recipe) -> PreTrainedTokenizerFast:
    size = recipe.vocab_size
    if recipe.tokenizer == "words":
        tokenizer = learn_words(corpus, size, recipe.min_count, recipe.lowercase, recipe.word_split)
        if (share := max(unknown_shares(tokenizer, corpus).values())) >= MANY_UNKNOWN:
            say(f"warning: {share:.0%} of one side's words are unknown. See vocab_size and min_count.")
        return tokenizer
    tokenizer = learn_tokenizer(chain(sentences(corpus, "source"), sentences(corpus, "target")), size)
    if len(tokenizer) < size:
        say(f"note: the corpus is too small for {size:,} pieces. The vocabulary has {len(tokenizer):,}.")
    return tokenizer


def warn_of_poor_fit(tokenizer: PreTrainedTokenizerFast, corpus: Dataset, model: object) -> None:
    if isinstance(tokenizer, HubmtWordTokenizer):
        measures, limit, wording = (
            unknown_shares(tokenizer, corpus),
            MANY_UNKNOWN,
            "{:.0%} of its words are unknown",
        )
    else:
        measures, limit = pieces_needed(tokenizer, corpus), POOR_FIT
        wording = "it needs {:.1f} times the pieces of one made for it"
    for side, measure in measures.items():
        if measure >= limit:
            say(
                f"warning: the vocabulary of {model} fits the {side} text badly: {wording.format(measure)}. "
                "Training from scratch may do better."
            )


def encode(
    corpus: Dataset, tokenizer: PreTrainedTokenizerFast, max_tokens: int, role: str, fate: str
) -> Pairs:
    pairs = Pairs(corpus, tokenizer, max_tokens)
    if len(pairs.rows) == 0:
        raise HubmtError(
            f"every {role} pair is longer than {max_tokens} tokens. "
            "Put one sentence on each line, or raise the limit with --set max_tokens=N."
        )
    if pairs.too_long:
        say(
            f"note: {count(pairs.too_long, f'{role} pair')} of {len(corpus):,} over the limit of "
            f"{max_tokens} tokens (max_tokens): {fate}."
        )
    return pairs
