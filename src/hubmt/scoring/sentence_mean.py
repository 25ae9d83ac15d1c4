"""The mean of sentence BLEU, as a sacreBLEU metric, so that it has a signature and can be resampled."""

from typing import Any

from sacrebleu.metrics import BLEU
from sacrebleu.metrics.base import Score
from sacrebleu.metrics.bleu import BLEUSignature


class MeanSignature(BLEUSignature):
    def __init__(self, args: dict[str, Any]) -> None:
        super().__init__(args)
        self.info["mean"] = "sentence"


class SentenceMeanBLEU(BLEU):
    """Each sentence is scored as by NLTK with smoothing method 1: an order with no match counts 0.1."""

    _SIGNATURE_TYPE = MeanSignature

    def __init__(self, **options: Any) -> None:
        super().__init__(smooth_method="floor", smooth_value=0.1, **options)

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> Any:
        counts = super()._compute_segment_statistics(hypothesis, ref_kwargs)
        # NLTK takes a sentence that is too short for an order to have one n-gram of it.
        counts[-self.max_ngram_order :] = [max(1, total) for total in counts[-self.max_ngram_order :]]
        return [super()._compute_score_from_stats(counts).score, 1]

    def _compute_score_from_stats(self, stats: Any) -> Any:
        total, sentences = stats
        return Score("BLEU", total / sentences)
