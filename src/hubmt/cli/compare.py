"""Put models side by side: parameters, speed, scores, confidence intervals and significance."""

import argparse
import json
import time

from hubmt.cli.options import (
    add_test_arguments,
    chosen_beams,
    chosen_language,
    chosen_options,
    note_mismatches,
)
from hubmt.messages import HubmtError

MOST_LINES = 20_000  # sacreBLEU holds every resample at once, at about 100 kB a line.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="MODEL", help="the model that the others are tested against")
    parser.add_argument("others", nargs="+", metavar="MODEL", help="a model folder, a Hub id or en-de")
    add_test_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from hubmt.loading import load
    from hubmt.scoring.metrics import Scorer
    from hubmt.scoring.reports import comparison_text
    from hubmt.scoring.significance import paired_bootstrap
    from hubmt.scoring.test_set import read_test_set

    names, beams = [arguments.baseline, *arguments.others], chosen_beams(arguments)
    translators = list(map(load, names))
    configs = [vars(translator.config) for translator in translators]
    languages = [chosen_language(arguments, side, configs) for side in ("source", "target")]
    scorer = Scorer(languages[1], arguments.protocol, arguments.tokenize)
    test = read_test_set(arguments.test, chosen_options(arguments, languages), arguments.reference)
    if len(test.sources) > MOST_LINES:
        raise HubmtError(
            f"{arguments.test} has {len(test.sources):,} lines, and compare takes at most {MOST_LINES:,}. "
            "Give a part of it."
        )

    models, systems = [], []
    for name, translator in zip(names, translators, strict=True):
        note_mismatches(name, translator, languages, arguments.protocol)
        translator.translate(test.sources[:8], beams)  # The first call pays for one-time set-up.
        started = time.perf_counter()
        systems.append(translator.translate(test.sources, beams, arguments.batch_size, split_sentences=False))
        speed = sum(map(bool, test.sources)) / (time.perf_counter() - started)
        export = getattr(translator.config, "export", None)
        parameters = export["parameters"] if export else translator.model.num_parameters()
        models.append({"model": name, "parameters": parameters, "sentences_per_second": speed})

    report = paired_bootstrap(scorer, systems, test.references)
    report["beams"] = beams
    report["models"] = [model | scores for model, scores in zip(models, report["models"], strict=True)]
    report["samples"] = [
        sample | {"translations": [lines[row] for lines in systems]}
        for row, sample in test.samples(arguments.samples)
    ]
    print(json.dumps(report) if arguments.json else comparison_text(report))
