"""Score a model, or a file of translations, with BLEU, chrF and chrF++."""

import argparse
import json
from pathlib import Path
from typing import Any

from hubmt.cli.options import (
    add_model_argument,
    add_test_arguments,
    check_destination,
    chosen_beams,
    chosen_language,
    chosen_model,
    note_mismatches,
)
from hubmt.files import write_text

NEED_A_MODEL = ("beams", "max_length", "loss_sentences", "teacher_forced", "free_running")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    add_test_arguments(parser)
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--hypotheses", type=Path, metavar="FILE", help="score this file, and run no model")
    files.add_argument("--save-translations", type=Path, metavar="FILE", help="write the model's output here")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.scoring.reports import evaluation_text

    report = score_file(arguments) if arguments.hypotheses else score_model(arguments)
    print(json.dumps(report) if arguments.json else evaluation_text(report))


def score_model(arguments: argparse.Namespace) -> dict[str, Any]:
    from hubmt.loading import load
    from hubmt.scoring.exam import read_exam
    from hubmt.scoring.likelihood import likelihoods
    from hubmt.scoring.metrics import Scorer

    name, beams = chosen_model(arguments), chosen_beams(arguments)
    translator = load(name)
    model = translator.model
    languages = [chosen_language(arguments, side, [vars(model.config)]) for side in ("source", "target")]
    scorer = Scorer(languages[1], arguments.protocol, arguments.tokenize)
    test = read_exam(arguments.test, languages, arguments.reference)
    note_mismatches(name, translator, languages, arguments.protocol)
    if arguments.save_translations:
        check_destination("--save-translations", arguments.save_translations, inputs=test.paths)
    translations = translator.translate(test.sources, beams, arguments.batch_size)
    if arguments.save_translations:
        write_text(arguments.save_translations, "".join(f"{line}\n" for line in translations))
    return {
        **scorer.score(translations, test.references),
        "beams": beams,
        "max_length": model.generation_config.max_length,
        **likelihoods(model, translator.tokenizer, test.sources, test.references[0]),
        "samples": [one | {"translation": translations[row]} for row, one in test.samples(arguments.samples)],
    }


def score_file(arguments: argparse.Namespace) -> dict[str, Any]:
    from hubmt.corpus.lines import read_aligned
    from hubmt.corpus.reader import corpus_files
    from hubmt.scoring.metrics import Scorer

    configs = []
    if arguments.model and not arguments.target_lang:
        from hubmt.loading import find_model, read_config

        configs.append(read_config(find_model(arguments.model)))
    target = chosen_language(arguments, "target", configs)
    scorer = Scorer(target, arguments.protocol, arguments.tokenize)
    paths = [*corpus_files(arguments.test, [target]), *arguments.reference]
    *references, translations = read_aligned(paths, output=arguments.hypotheses)
    return scorer.score(translations, references) | dict.fromkeys(NEED_A_MODEL) | {"samples": []}
