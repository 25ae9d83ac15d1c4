"""sacreBLEU behind the interface of the `evaluate` library."""

from tempfile import TemporaryDirectory
from typing import Any

import datasets
import evaluate


class SacreBleu(evaluate.Metric):
    """A local metric, because `evaluate.load` downloads a script and so fails offline."""

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description="Corpus scores from sacreBLEU, with their signatures.",
            citation="Post (2018), A Call for Clarity in Reporting BLEU Scores",
            features=datasets.Features({"predictions": text, "references": datasets.List(text)}),
        )

    def _compute(self, predictions: list[str], references: list[list[str]], scorer: Any) -> Any:
        return scorer.corpus_scores(predictions, list(zip(*references, strict=True)))


def compute(scorer: Any, translations: list[str], references: list[list[str]]) -> Any:
    rows = [list(row) for row in zip(*references, strict=True)]
    with TemporaryDirectory() as cache:  # `evaluate` makes a cache folder even when it stores nothing.
        metric = SacreBleu(keep_in_memory=True, cache_dir=cache)
        return metric.compute(predictions=translations, references=rows, scorer=scorer)
