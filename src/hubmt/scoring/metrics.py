"""BLEU, chrF and chrF++, computed by sacreBLEU behind the `evaluate` interface."""

from tempfile import TemporaryDirectory
from typing import Any

import datasets
import evaluate
from sacrebleu.metrics import BLEU, CHRF

from hubmt.languages import base_language
from hubmt.messages import HubmtError
from hubmt.scoring.protocols import PROTOCOLS, UNSPACED_TOKENIZERS
from hubmt.scoring.sentence_mean import SentenceMeanBLEU

METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF", "chrf++": "chrF++"}


class SacreBleu(evaluate.Metric):
    """A local metric, because `evaluate.load` downloads a script and so fails offline."""

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description="Corpus scores from sacreBLEU, with their signatures.",
            citation="Post (2018), A Call for Clarity in Reporting BLEU Scores",
            features=datasets.Features({"predictions": text, "references": datasets.List(text)}),
        )

    def _compute(
        self, predictions: list[str], references: list[list[str]], metrics: dict[str, BLEU | CHRF]
    ) -> dict[str, Any]:
        streams = list(zip(*references, strict=True))
        scores = {name: metric.corpus_score(predictions, streams).score for name, metric in metrics.items()}
        return scores | {
            "signatures": {name: str(metric.get_signature()) for name, metric in metrics.items()}
        }


class Scorer:
    """Scores translations into one language under one protocol."""

    def __init__(self, language: str, protocol: str = "raw", tokenize: str | None = None) -> None:
        self.language, self.protocol_name, self.protocol = (
            base_language(language),
            protocol,
            PROTOCOLS[protocol],
        )
        tokenize = tokenize or UNSPACED_TOKENIZERS.get(self.language, self.protocol.bleu_tokenizer)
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
        prepared = [self.protocol.prepare(list(lines), self.language) for lines in files]
        return prepared[: len(systems)], prepared[len(systems) :]

    def score(self, translations: list[str], references: list[list[str]]) -> dict[str, Any]:
        """Each metric from 0 to 100, and `signatures`. `references` holds one list of lines a reference."""
        (translations,), references = self.prepare([translations], references)
        with TemporaryDirectory() as cache:  # `evaluate` makes a cache folder even when it stores nothing.
            scores = SacreBleu(keep_in_memory=True, cache_dir=cache).compute(
                predictions=translations,
                references=[list(row) for row in zip(*references, strict=True)],
                metrics=self.metrics,
            )
        return {"sentences": len(translations), "protocol": self.protocol_name} | scores
