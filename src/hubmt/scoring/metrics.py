"""BLEU, chrF and chrF++, computed by sacreBLEU."""

import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from sacrebleu.metrics import BLEU, CHRF

from hubmt.languages import base_language, shortest_code
from hubmt.messages import HubmtError
from hubmt.scoring.protocols import PROTOCOLS, UNSPACED_TOKENIZERS
from hubmt.scoring.records import Scores
from hubmt.scoring.sentence_mean import SentenceMeanBLEU
from hubmt.text.orthography import letter_signs

METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF", "chrf++": "chrF++"}


def composed(lines: Iterable[str]) -> list[str]:
    """Unicode can store `ä` as one character or as two, which sacreBLEU would take for different text."""
    return [unicodedata.normalize("NFC", line) for line in lines]


def length_ratio(translations: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """Give the output's characters over the references'. With several references, their mean counts."""
    expected = sum(len(line) for lines in references for line in lines) / len(references)
    return sum(map(len, translations)) / max(1, expected)


def describe_cuts(signs: str) -> str:
    return (
        f"BLEU cuts words at {' and '.join(signs)}, which the references use as a letter. It counts the "
        "parts as words, and so comes out too high. Go by chrF."
    )


class Scorer:
    """Scores translations into one language under one protocol."""

    def __init__(self, language: str, protocol: str = "raw", tokenize: str | None = None) -> None:
        self.language = base_language(language)
        self.protocol_name, self.protocol = protocol, PROTOCOLS[protocol]
        tokenize = tokenize or UNSPACED_TOKENIZERS.get(
            shortest_code(self.language), self.protocol.bleu_tokenizer
        )
        if tokenize not in BLEU.TOKENIZERS:
            raise HubmtError(f"no BLEU tokenizer is named {tokenize!r}. Use {', '.join(BLEU.TOKENIZERS)}.")
        lowercase, kind = self.protocol.lowercase, SentenceMeanBLEU if self.protocol.sentence_mean else BLEU
        try:
            # `force` only silences advice against tokenized text, which some corpora and `moses` are.
            bleu = kind(lowercase=lowercase, tokenize=tokenize, force=True)
        except (ImportError, RuntimeError) as error:
            advice = " ".join(str(error).split())
            raise HubmtError(f"the BLEU tokenizer {tokenize} is not installed. {advice}") from error
        self.metrics = {
            "bleu": bleu,
            "chrf": CHRF(lowercase=lowercase),
            "chrf++": CHRF(lowercase=lowercase, word_order=2),
        }

    def prepare(
        self, systems: list[list[str]], references: list[list[str]]
    ) -> tuple[list[list[str]], list[list[str]]]:
        """The lines that are scored, as they are scored. A row that is blank in every file is no sentence."""
        rows = [row for row in zip(*systems, *references, strict=True) if any(row)]
        files = zip(*rows[: self.protocol.first_sentences], strict=True)
        prepared = [self.protocol.prepare(composed(lines), self.language) for lines in files]
        return prepared[: len(systems)], prepared[len(systems) :]

    def score(self, translations: list[str], references: list[list[str]]) -> Scores:
        """Each metric from 0 to 100, and `signatures`. `references` holds one list of lines a reference."""
        (translations,), references = self.prepare([translations], references)
        cuts = self.cut_letters(references[0])
        if "torch" in sys.modules:
            from hubmt.scoring.evaluate_metric import compute

            scores = compute(self, translations, references)
        else:  # Importing `evaluate` loads torch, which an export or a file is scored without.
            scores = self.corpus_scores(translations, references)
        facts = {"sentences": len(translations), "protocol": self.protocol_name, "bleu_cuts": cuts}
        return facts | scores | {"length_ratio": length_ratio(translations, references)}

    def copy_chrf(self, sources: list[str], references: list[list[str]]) -> float:
        """Give what the sources would score if they were handed in as the translations."""
        (copies,), references = self.prepare([sources], references)
        return self.metrics["chrf"].corpus_score(copies, references).score

    def cut_letters(self, references: list[str]) -> str:
        """Find the signs inside the language's words at which BLEU's tokenizer cuts, as if at a space."""
        bleu: Any = self.metrics["bleu"]
        if " " in bleu.tokenizer("ab"):  # It is meant to count characters.
            return ""
        return "".join(sign for sign in letter_signs(references[:5000]) if " " in bleu.tokenizer(f"a{sign}b"))

    def corpus_scores(self, translations: list[str], references: Sequence[Sequence[str]]) -> Any:
        metrics = self.metrics.items()
        scores = {name: metric.corpus_score(translations, references).score for name, metric in metrics}
        return scores | {"signatures": {name: str(metric.get_signature()) for name, metric in metrics}}
