"""How text is prepared before it is scored. Scores under different protocols cannot be compared."""

import re
from collections.abc import Callable
from dataclasses import dataclass

BEAMS = 5

# Scripts without spaces between words, by a language's shortest code. sacreBLEU's own choice for Japanese
# needs MeCab; characters need nothing and suit the others too.
UNSPACED_TOKENIZERS = {
    **dict.fromkeys(["zh", "yue", "wuu", "lzh"], "zh"),
    **dict.fromkeys(["ja", "jp", "km", "th", "lo", "my", "shn", "bo", "dz"], "char"),
}


def as_written(lines: list[str], language: str) -> list[str]:
    return lines


def moses_tokens(lines: list[str], language: str) -> list[str]:
    """Lower case, then Moses punctuation normalisation, then the Moses tokenizer, as in Multi30k."""
    from sacremoses import MosesPunctNormalizer, MosesTokenizer  # Slow to import, and rarely needed.

    normalizer, tokenizer = MosesPunctNormalizer(language), MosesTokenizer(language)
    return [tokenizer.tokenize(normalizer.normalize(line.lower()), return_str=True) for line in lines]


def letter_runs(lines: list[str], language: str) -> list[str]:
    """Lower case, and only the runs of letters and digits. An `<unk>` stays, as a word that is wrong."""
    return [" ".join(re.findall(r"<unk>|\w+", line.lower())) for line in lines]


@dataclass(frozen=True)
class Protocol:
    prepare: Callable[[list[str], str], list[str]]
    lowercase: bool
    bleu_tokenizer: str
    sentence_mean: bool = False
    first_sentences: int | None = None
    beams: int = BEAMS


PROTOCOLS = {
    "raw": Protocol(as_written, lowercase=False, bleu_tokenizer="13a"),
    "lowercase": Protocol(as_written, lowercase=True, bleu_tokenizer="13a"),
    "moses": Protocol(moses_tokens, lowercase=True, bleu_tokenizer="none"),
    "sentence-mean": Protocol(
        letter_runs, lowercase=True, bleu_tokenizer="none", sentence_mean=True, first_sentences=500, beams=1
    ),
}
