"""Several models on one test set: speed, confidence intervals, and whether they differ beyond chance."""

import time
from typing import Any

from sacrebleu.significance import PairedTest

from hubmt.messages import HubmtError
from hubmt.scoring.metrics import Scorer, length_ratio
from hubmt.scoring.records import Comparison
from hubmt.scoring.task import Task
from hubmt.translation.translator import Translator

MOST_LINES = 20_000  # sacreBLEU holds every resample at once, at about 100 kB a line.


def compare_models(named: list[tuple[str, Translator]], task: Task) -> Comparison:
    scorer, test_set, translators = task.set_up(named)
    if len(sources := test_set.sources) > MOST_LINES:
        raise HubmtError(
            f"{task.test} has {len(sources):,} lines, and compare takes at most {MOST_LINES:,}. "
            "Give a part of it."
        )
    models, systems = [], []
    for (name, _), translator in zip(named, translators, strict=True):
        translator.run(sources[:8], request := task.request(translator))  # This pays for one-time set-up.
        started = time.perf_counter()
        systems.append([result[0].text for result in translator.run(sources, request)])
        speed = sum(map(bool, sources)) / (time.perf_counter() - started)
        backend = translator.backend
        facts = {"parameters": backend.parameters, "engine": backend.engine, "sentences_per_second": speed}
        models.append({"model": name, **facts})
    report = paired_bootstrap(scorer, systems, test_set.references)
    report["beams"] = task.beam_size
    report["models"] = [model | scores for model, scores in zip(models, report["models"], strict=True)]
    report["samples"] = [
        {**test_set.shown(row), "translations": [lines[row] for lines in systems]}
        for row in test_set.sample_rows(task.samples)
    ]
    return report


def paired_bootstrap(scorer: Scorer, systems: list[list[str]], references: list[list[str]]) -> Comparison:
    """sacreBLEU's test of each system against the first. An interval is half of the 95% range."""
    systems, references = scorer.prepare(systems, references)
    named: list[Any] = [(str(number), lines) for number, lines in enumerate(systems)]
    signatures, columns = PairedTest(named, scorer.metrics, references, test_type="bs")()
    models: list[dict[str, Any]] = [
        {"length_ratio": length_ratio(lines, references), "intervals": {}, "p_values": {}}
        for lines in systems
    ]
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
