"""Learn a joint BPE, and judge how well an existing one fits a corpus."""

from collections.abc import Iterable
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerFast

from hubmt.corpus.store import SIDES, Corpus
from hubmt.tokenization.tokenization_bpe import HubmtTokenizer
from hubmt.tokenization.tokenization_lowercase import HubmtLowercaseTokenizer

PAD, BOS, EOS = SPECIAL_TOKENS = ("<pad>", "<s>", "</s>")
SMALLEST_VOCABULARY = len(SPECIAL_TOKENS) + 256
LOWERCASE_ROLES = ("PAD", "UNK", "CLS", "SEP", "MASK", "BOS", "EOS")

# No piece crosses these borders: a word with its combining marks and joiners, one digit, or a run of other
# signs, each with the space before it. So no merge can spell a special token. The caps keep BPE, which is
# quadratic in a word's length, quick on scripts without spaces.
WORD = r" ?[\p{L}\p{M}\x{200C}\x{200D}]{1,64}| ?\p{N}| ?[^\s\p{L}\p{M}\p{N}]{1,16}|\s"


def learn_tokenizer(sentences: Iterable[str | list[str]], vocab_size: int) -> PreTrainedTokenizerFast:
    """A cased, lossless BPE over bytes, with fewer pieces than asked where the text has too few repeats."""
    backend = Tokenizer(models.BPE())
    backend.normalizer = normalizers.Sequence(
        [
            normalizers.NFC(),
            normalizers.Replace(Regex(" +"), " "),
            normalizers.Replace(Regex(r"\A | \z"), ""),
            normalizers.Prepend(" "),  # A word has the same pieces at the start of a sentence as inside it.
        ]
    )
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(WORD), behavior="isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    backend.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Strip(" ", left=1)])
    trainer = trainers.BpeTrainer(
        vocab_size=vocab_size,
        min_frequency=2,
        special_tokens=list(SPECIAL_TOKENS),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator(sentences, trainer)
    return wrap(HubmtTokenizer, backend, learned_with={"vocab_size": vocab_size})


def learn_lowercase(sentences: Iterable[str | list[str]], vocab_size: int) -> PreTrainedTokenizerFast:
    """The English-Malay reference system's BPE over characters. It loses case, spacing and unseen signs."""
    backend = Tokenizer(models.BPE(unk_token="[UNK]"))
    backend.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    # The mark that Metaspace puts before each word is what lets its pieces be joined again.
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Whitespace(), pre_tokenizers.Metaspace()])
    backend.decoder = decoders.Metaspace()
    trainer = trainers.BpeTrainer(
        vocab_size=vocab_size,
        min_frequency=2,
        special_tokens=[f"[{role}]" for role in LOWERCASE_ROLES],
        show_progress=False,
    )
    backend.train_from_iterator(sentences, trainer)
    tokenizer = HubmtLowercaseTokenizer(
        tokenizer_object=backend,
        **{f"{role.lower()}_token": f"[{role}]" for role in LOWERCASE_ROLES},
        split_special_tokens=True,
        clean_up_tokenization_spaces=False,
        learned_with={"vocab_size": vocab_size},
    )
    tokenizer._switch_to_input_mode()
    return tokenizer


def wrap(
    tokenizer_class: type[PreTrainedTokenizerFast], backend: Tokenizer, **stored: Any
) -> PreTrainedTokenizerFast:
    """The transformers tokenizer that ends each sentence with the end token. `stored` is saved with it."""
    backend.post_processor = processors.TemplateProcessing(
        single=f"$A {EOS}", special_tokens=[(EOS, backend.token_to_id(EOS))]
    )
    return tokenizer_class(
        tokenizer_object=backend,
        pad_token=PAD,
        bos_token=BOS,
        eos_token=EOS,
        split_special_tokens=True,  # "</s>" typed by a user is text, not a command.
        clean_up_tokenization_spaces=False,
        **stored,
    )


def pieces_needed(tokenizer: PreTrainedTokenizerFast, corpus: Corpus) -> dict[str, float]:
    """For each side, its length under `tokenizer` over its length under a vocabulary made for the corpus.

    That vocabulary is learned on half of a sample and measured on the rest, so it cannot win by rote.
    """
    sample = dict(zip(SIDES, map(corpus.sample(10_000).column, SIDES), strict=True))
    own = learn_tokenizer(sample["source"][1::2] + sample["target"][1::2], len(tokenizer))

    def length(encode: PreTrainedTokenizerFast, column: str) -> int:
        return sum(map(len, encode(sample[column][::2], verbose=False).input_ids))

    return {column: length(tokenizer, column) / length(own, column) for column in SIDES}
