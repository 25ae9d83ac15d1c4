"""A run's text as token ids: its vocabulary, how well an inherited one fits, and what is too long."""

from itertools import chain
from pathlib import Path

import tokenizers
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.cache import cached
from hubmt.corpus.encode.ids import encode_corpus
from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.encode.vocabulary import learn_lowercase, learn_tokenizer, pieces_needed
from hubmt.corpus.encode.words import learn_words, unknown_shares
from hubmt.corpus.store import SIDES, Corpus
from hubmt.loading.classes import read_tokenizer
from hubmt.messages import HubmtError, count, say
from hubmt.tokenization.tokenization_words import HubmtWordTokenizer
from hubmt.training.data.mixture import Mixture, with_tag
from hubmt.training.recipe.settings import Recipe

POOR_FIT = 1.5  # Pieces needed, over those of a vocabulary made for the corpus.
MANY_UNKNOWN = 0.1
VOCABULARY_SAMPLE = 500_000  # Pairs.


def new_tokenizer(corpus: Corpus, recipe: Recipe) -> PreTrainedTokenizerFast:
    size, word_rules = recipe.vocab_size, (recipe.min_count, recipe.lowercase, recipe.word_split)

    def build(folder: Path) -> None:
        if len(corpus) >= VOCABULARY_SAMPLE:
            say(f"Learning the vocabulary on {len(corpus):,} pairs.")
        if recipe.tokenizer == "words":
            learned = learn_words(corpus, size, *word_rules)
        else:
            learn = learn_tokenizer if recipe.tokenizer == "bpe" else learn_lowercase
            learned = learn(chain.from_iterable(chain(*map(corpus.sentences, SIDES))), size)
        learned.save_pretrained(folder)

    inputs = corpus.fingerprint, recipe.tokenizer, size, word_rules, tokenizers.__version__
    tokenizer = read_tokenizer(cached("vocabulary", inputs, build))
    if recipe.tokenizer == "words":
        if (share := max(unknown_shares(tokenizer, corpus).values())) >= MANY_UNKNOWN:
            say(f"warning: {share:.0%} of one side's words are unknown. See vocab_size and min_count.")
    elif len(tokenizer) < size:
        say(f"note: the corpus is too small for {size:,} pieces. The vocabulary has {len(tokenizer):,}.")
    return tokenizer


def warn_of_poor_fit(tokenizer: PreTrainedTokenizerFast, corpus: Corpus, model: object) -> None:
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


def encode_training(mixture: Mixture, tokenizer: PreTrainedTokenizerFast, max_tokens: int) -> Pairs:
    sources, targets = encode_corpus(mixture.corpus, tokenizer)
    # The tag is the start token, which every vocabulary has and no text can spell. Where a tokenizer opens
    # each source with it anyway, a tagged one has two.
    sources = with_tag(sources, mixture.back_translated(), tokenizer.bos_token_id)
    pairs = Pairs([sources, targets], tokenizer.pad_token_id, max_tokens)
    check_lengths(pairs, mixture.shares[0].count(pairs.rows) > 0, max_tokens, "training", "left out")
    return pairs


def encode_validation(corpus: Corpus, tokenizer: PreTrainedTokenizerFast, max_tokens: int) -> Pairs:
    pairs = Pairs(encode_corpus(corpus, tokenizer), tokenizer.pad_token_id, max_tokens)
    check_lengths(
        pairs, len(pairs.rows) > 0, max_tokens, "validation", "left out of the loss, not the scores"
    )
    return pairs


def check_lengths(pairs: Pairs, any_fits: bool, max_tokens: int, role: str, action: str) -> None:
    if not any_fits:
        raise HubmtError(
            f"every {role} pair is longer than {max_tokens} tokens. "
            "Put one sentence on each line, or raise the limit with --set max_tokens=N."
        )
    if pairs.too_long:
        say(
            f"note: {count(pairs.too_long, f'{role} pair')} of {len(pairs.lengths):,} over the limit of "
            f"{max_tokens} tokens (max_tokens): {action}."
        )
