"""Confidence intervals, and whether systems differ by more than chance."""

from typing import Any

from sacrebleu.significance import PairedTest

from hubmt.scoring.metrics import Scorer


def paired_bootstrap(scorer: Scorer, systems: list[list[str]], references: list[list[str]]) -> dict[str, Any]:
    """sacreBLEU's test of each system against the first. An interval is half of the 95% range."""
    systems, references = scorer.prepare(systems, references)
    named: list[Any] = [(str(number), lines) for number, lines in enumerate(systems)]
    signatures, columns = PairedTest(named, scorer.metrics, references, test_type="bs")()
    models: list[dict[str, Any]] = [{"intervals": {}, "p_values": {}} for _ in systems]
    for metric, name in zip(scorer.metrics, signatures, strict=True):
        results: list[Any] = columns[name]
        for model, result in zip(models, results, strict=True):
            # The test counts resamples that differ by more than the systems, so it calls a tie significant.
            tied = result is not results[0] and result.score == results[0].score
            model[metric], model["intervals"][metric] = result.score, float(result.ci)
            model["p_values"][metric] = 1.0 if tied else result.p_value
    return {
        "sentences": len(systems[0]),
        "protocol": scorer.protocol_name,
        "models": models,
        "signatures": dict(zip(scorer.metrics, map(str, signatures.values()), strict=True)),
    }
