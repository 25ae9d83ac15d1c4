"""Learn a word-level vocabulary for each language, and judge how well they fit another corpus."""

from itertools import chain

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.encode.ids import ROLES
from hubmt.corpus.encode.vocabulary import SPECIAL_TOKENS, wrap
from hubmt.corpus.store import Corpus
from hubmt.tokenization.tokenization_words import UNKNOWN, HubmtWordTokenizer

RESERVED = (*SPECIAL_TOKENS, UNKNOWN)
WORDS = {"spaces": r"\S+", "letters": r"\w+"}


def learn_words(
    corpus: Corpus, vocab_size: int, min_count: int, lowercase: bool, word_split: str
) -> PreTrainedTokenizerFast:
    """Each language's most frequent words, `vocab_size` at most with the four reserved tokens."""
    backend = Tokenizer(models.WordLevel())
    steps = [normalizers.NFC(), *[normalizers.Lowercase()] * lowercase]
    if word_split == "spaces":  # A typed "</s>" would be looked up as the end token. It is an unknown word.
        steps.append(normalizers.Replace(Regex("|".join(SPECIAL_TOKENS)), UNKNOWN))
    backend.normalizer = normalizers.Sequence(steps)
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(WORDS[word_split]), behavior="removed", invert=True)

    def most_frequent(column: str) -> list[str]:
        trainer = trainers.WordLevelTrainer(
            vocab_size=vocab_size, min_frequency=min_count, show_progress=False
        )
        backend.train_from_iterator(corpus.sentences(column), trainer)
        ranks = backend.get_vocab()
        return list(dict.fromkeys([*RESERVED, *sorted(ranks, key=ranks.__getitem__)]))[:vocab_size]

    source, target = most_frequent("source"), most_frequent("target")
    backend.model = models.WordLevel({word: index for index, word in enumerate(target)}, unk_token=UNKNOWN)
    rules = {
        "vocab_size": vocab_size,
        "min_count": min_count,
        "lowercase": lowercase,
        "word_split": word_split,
    }
    return wrap(HubmtWordTokenizer, backend, source_words=source, learned_with=rules)


def unknown_shares(tokenizer: PreTrainedTokenizerFast, corpus: Corpus) -> dict[str, float]:
    """For each side, the share of a sample's words that the vocabulary lacks."""
    sample, shares = corpus.sample(10_000), {}
    for column, role in ROLES.items():
        encoded = tokenizer(**{role: sample.column(column)}, add_special_tokens=False, verbose=False)
        ids = list(chain.from_iterable(encoded.input_ids))
        shares[column] = ids.count(RESERVED.index(UNKNOWN)) / max(1, len(ids))
    return shares
