"""Learn the vocabularies of hubmt's own models, and measure how well one fits a corpus."""

from array import array
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

import regex
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerFast

from hubmt.families import Sample, Sentences, Settings
from hubmt.messages import say
from hubmt.tokenization.tokenization_bpe import HubmtTokenizer
from hubmt.tokenization.tokenization_lowercase import HubmtLowercaseTokenizer
from hubmt.tokenization.tokenization_multilingual import HubmtMultilingualTokenizer
from hubmt.tokenization.tokenization_words import UNKNOWN, HubmtWordTokenizer

TOKENIZERS = {
    HubmtTokenizer: "bpe",
    HubmtMultilingualTokenizer: "bpe",
    HubmtLowercaseTokenizer: "lowercase-bpe",
    HubmtWordTokenizer: "words",
}
ROLES = {"source": "text", "target": "text_target"}  # The tokenizer's argument for each side.
SPECIAL_TOKENS = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
RESERVED_WORDS = (*SPECIAL_TOKENS.values(), UNKNOWN)
SMALLEST_VOCABULARY = len(SPECIAL_TOKENS) + 256
POOR_FIT = 1.5  # Pieces needed, over those of a vocabulary made for the corpus.
MANY_UNKNOWN = 0.1
MOST_SEEN = 1_000_000  # Words whose ids are kept while a corpus is encoded.

WORD_SPLITS = {"spaces": r"\S+", "letters": r"\w+"}


def learn_tokenizer(sentences: Sentences, settings: Settings, signs: str = "") -> PreTrainedTokenizerFast:
    if settings["tokenizer"] == "words":
        rules = {key: settings[key] for key in ("vocab_size", "min_count", "lowercase", "word_split")}
        return learn_words(sentences, rules)
    both_sides = chain.from_iterable(chain(*map(sentences, ROLES)))
    if settings["tokenizer"] == "bpe":
        return learn_bpe(both_sides, settings["vocab_size"], signs)
    return learn_lowercase(both_sides, settings["vocab_size"])


def word_splitter(signs: str) -> Any:
    """Make the borders that no piece crosses, for languages that spell words with letters and `signs`.

    They lie around a word with its combining marks and joiners, one digit, or a run of other signs, each with
    the space before it. So no merge can spell a special token. The caps keep BPE, which is quadratic in a
    word's length, quick on scripts without spaces.
    """
    letter = r"[\p{L}\p{M}\x{200C}\x{200D}]"
    forms = [letter]
    for sign in signs:  # Beside a letter, a sign is one. A colon or a quote is so only between two.
        one = r"\p{N}" if sign == "0" else rf"\x{{{ord(sign):X}}}"
        after, before = rf"(?<={letter}){one}{{1,3}}", rf"{one}{{1,3}}(?=\p{{L}})"
        inside_only = regex.match(r'[\p{Terminal_Punctuation}\p{Ps}\p{Pe}"]', sign)
        forms += [rf"{after}(?=\p{{L}})"] if inside_only else [after, before]
    word = f"(?:{'|'.join(forms)})" if signs else letter
    borders = Regex(rf" ?{word}{{1,64}}| ?\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]{{1,16}}|\s")
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    return pre_tokenizers.Sequence([pre_tokenizers.Split(borders, "isolated"), as_bytes])


def learn_bpe(sentences: Iterable[str], vocab_size: int, signs: str = "") -> PreTrainedTokenizerFast:
    """Learn a cased, lossless BPE over bytes. It has fewer pieces than asked if the text repeats little."""
    backend = Tokenizer(models.BPE())
    spaces = normalizers.Replace(Regex(" +"), " "), normalizers.Replace(Regex(r"\A | \z"), "")
    # With a space before it, a word has the same pieces at the start of a sentence as inside it.
    backend.normalizer = normalizers.Sequence([normalizers.NFC(), *spaces, normalizers.Prepend(" ")])
    backend.pre_tokenizer = word_splitter(signs)
    backend.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Strip(" ", left=1)])
    trainer = bpe_trainer(vocab_size, SPECIAL_TOKENS, initial_alphabet=pre_tokenizers.ByteLevel.alphabet())
    backend.train_from_iterator(sentences, trainer)
    stored: Settings = {"learned_with": {"vocab_size": vocab_size}} | (
        {"letter_signs": signs} if signs else {}
    )
    return wrap(HubmtTokenizer, backend, "$A </s>", **SPECIAL_TOKENS, **stored)


def learn_lowercase(sentences: Iterable[str], vocab_size: int) -> PreTrainedTokenizerFast:
    """Learn the English-Malay reference system's BPE, which loses case, spacing and unseen signs."""
    backend = Tokenizer(models.BPE(unk_token="[UNK]"))
    backend.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    # The mark that Metaspace puts before each word is what lets its pieces be joined again.
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Whitespace(), pre_tokenizers.Metaspace()])
    backend.decoder = decoders.Metaspace()
    roles = "PAD", "UNK", "CLS", "SEP", "MASK", "BOS", "EOS"
    special = {f"{role.lower()}_token": f"[{role}]" for role in roles}
    backend.train_from_iterator(sentences, bpe_trainer(vocab_size, special))
    rules = {"vocab_size": vocab_size}
    return wrap(HubmtLowercaseTokenizer, backend, "[BOS] $A [EOS]", **special, learned_with=rules)


def learn_words(sentences: Sentences, rules: Settings) -> PreTrainedTokenizerFast:
    """Keep each language's most frequent words, `vocab_size` at most with the four reserved ones."""
    backend, size, split = Tokenizer(models.WordLevel()), rules["vocab_size"], rules["word_split"]
    steps: list[Any] = (
        [normalizers.NFC(), normalizers.Lowercase()] if rules["lowercase"] else [normalizers.NFC()]
    )
    if split == "spaces":  # A typed "</s>" would be looked up as the end token. It is an unknown word.
        steps.append(normalizers.Replace(Regex("|".join(SPECIAL_TOKENS.values())), UNKNOWN))
    backend.normalizer = normalizers.Sequence(steps)
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(WORD_SPLITS[split]), behavior="removed", invert=True)

    def most_frequent(side: str) -> list[str]:
        limits = {"vocab_size": size, "min_frequency": rules["min_count"]}
        backend.train_from_iterator(sentences(side), trainers.WordLevelTrainer(**limits, show_progress=False))
        ranks = backend.get_vocab()
        return list(dict.fromkeys([*RESERVED_WORDS, *sorted(ranks, key=ranks.__getitem__)]))[:size]

    source, target = map(most_frequent, ROLES)
    backend.model = models.WordLevel({word: index for index, word in enumerate(target)}, unk_token=UNKNOWN)
    stored = {"source_words": source, "learned_with": rules}
    return wrap(HubmtWordTokenizer, backend, "$A </s>", **SPECIAL_TOKENS, **stored)


def bpe_trainer(vocab_size: int, special: dict[str, str], **options: Any) -> trainers.BpeTrainer:
    options |= {"min_frequency": 2, "show_progress": False}
    return trainers.BpeTrainer(vocab_size=vocab_size, special_tokens=list(special.values()), **options)


def wrap(kind: type, backend: Tokenizer, template: str, **stored: Any) -> PreTrainedTokenizerFast:
    """Make the transformers tokenizer that puts each sentence, `$A`, in the template."""
    ends = [(token, backend.token_to_id(token)) for token in template.split() if token != "$A"]
    backend.post_processor = processors.TemplateProcessing(single=template, special_tokens=ends)
    stored["split_special_tokens"] = True  # "</s>" typed by a user is text, not a command.
    return kind(tokenizer_object=backend, clean_up_tokenization_spaces=False, **stored)


def spell(
    words: list[str], tokenizer: PreTrainedTokenizerFast, side: str, seen: dict[str, bytes]
) -> list[bytes]:
    """Give each word's ids. `seen` keeps the words that come first, and so nearly all the common ones."""
    spelt, options = list(map(seen.get, words)), {"add_special_tokens": False, "return_attention_mask": False}
    new = [word for word, ids in zip(words, spelt, strict=True) if ids is None]
    rows = tokenizer(**{ROLES[side]: new}, **options, verbose=False).input_ids if new else []
    found = {word: array("i", ids).tobytes() for word, ids in zip(new, rows, strict=True)}
    seen.update(islice(found.items(), MOST_SEEN - len(seen)))
    return [found[word] if ids is None else ids for word, ids in zip(words, spelt, strict=True)]


def warn_of_poor_fit(tokenizer: PreTrainedTokenizerFast, sample: Sample, inherited_from: object) -> None:
    by_words = isinstance(tokenizer, HubmtWordTokenizer)
    if inherited_from is None:
        if by_words and (share := max(unknown_shares(tokenizer, sample).values())) >= MANY_UNKNOWN:
            say(f"warning: {share:.0%} of one side's words are unknown. See vocab_size and min_count.")
        if not by_words and len(tokenizer) < (size := tokenizer.init_kwargs["learned_with"]["vocab_size"]):
            say(f"note: the corpus is too small for {size:,} pieces. The vocabulary has {len(tokenizer):,}.")
        return
    measure, limit, reason = (
        (unknown_shares, MANY_UNKNOWN, "{:.0%} of its words are unknown")
        if by_words
        else (pieces_needed, POOR_FIT, "it needs {:.1f} times the pieces of one made for it")
    )
    for side, value in measure(tokenizer, sample).items():
        if value >= limit:
            say(
                f"warning: the vocabulary of {inherited_from} fits the {side} text badly: "
                f"{reason.format(value)}. Training from scratch may do better."
            )


def unknown_shares(tokenizer: PreTrainedTokenizerFast, sample: Sample) -> dict[str, float]:
    """Return, for each side, the share of its words that the vocabulary lacks."""
    shares = {}
    for side, role in ROLES.items():
        ids = [*chain(*tokenizer(**{role: sample[side]}, add_special_tokens=False, verbose=False).input_ids)]
        shares[side] = ids.count(RESERVED_WORDS.index(UNKNOWN)) / max(1, len(ids))
    return shares


def pieces_needed(tokenizer: PreTrainedTokenizerFast, sample: Sample) -> dict[str, float]:
    """Return, for each side, its length under `tokenizer` over that under a vocabulary made for the text.

    That vocabulary is learned on half of the sample and measured on the rest, so it cannot win by rote.
    """
    own = learn_bpe(sample["source"][1::2] + sample["target"][1::2], len(tokenizer))
    framed = not isinstance(tokenizer, HubmtMultilingualTokenizer)  # Its frame needs a target language.

    def length(encode: PreTrainedTokenizerFast, side: str) -> int:
        return sum(map(len, encode(sample[side][::2], add_special_tokens=framed, verbose=False).input_ids))

    return {side: length(tokenizer, side) / length(own, side) for side in ROLES}
