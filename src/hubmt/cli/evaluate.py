"""Score a model, or a file of translations, with BLEU, chrF and chrF++."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hubmt.cli.options import (
    add_device_arguments,
    add_model_argument,
    add_test_arguments,
    check_destination,
    chosen_beams,
    chosen_language,
    chosen_model,
    chosen_options,
    note_mismatches,
)
from hubmt.files import user_path, write_text
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import weights_hash

if TYPE_CHECKING:
    from hubmt.modeling.translator import Translator
    from hubmt.scoring.metrics import Scorer
    from hubmt.scoring.test_set import TestSet

NEED_TORCH = ("loss_sentences", "teacher_forced", "free_running")
NEED_A_MODEL = ("beams", "max_length", *NEED_TORCH, "seen_in_training")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    add_test_arguments(parser)
    add_device_arguments(parser)
    parser.add_argument("--audit", action="store_true", help="also score on the references that look sound")
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--hypotheses", type=Path, metavar="FILE", help="score this file, and run no model")
    files.add_argument("--save-translations", type=Path, metavar="FILE", help="write the model's output here")


def import_evaluate_alone() -> None:
    """`evaluate` loads transformers and torch if it can, for pipelines that no command uses."""
    if "transformers" not in sys.modules:
        sys.modules["transformers"] = None  # type: ignore[assignment]
        try:
            import evaluate  # noqa: F401
        finally:
            del sys.modules["transformers"]


def run(arguments: argparse.Namespace) -> None:
    import_evaluate_alone()
    from hubmt.scoring.reports import evaluation_text

    report = score_file(arguments) if arguments.hypotheses else score_model(arguments)
    print(json.dumps(report) if arguments.json else evaluation_text(report))


def score_model(arguments: argparse.Namespace) -> dict[str, Any]:
    from hubmt.loading import load
    from hubmt.scoring.metrics import Scorer
    from hubmt.scoring.test_set import read_test_set

    name, beams = chosen_model(arguments), chosen_beams(arguments)
    translator = load(name, device=arguments.device, threads=arguments.threads)
    config, folder = translator.config, Path(translator.config.name_or_path)
    # Only a folder of the user's keeps its scores: not the embedded model, a download or an export.
    weights = weights_hash(folder) if folder == user_path(name) and not hasattr(config, "export") else None
    languages = [chosen_language(arguments, side, [vars(config)]) for side in ("source", "target")]
    scorer = Scorer(languages[1], arguments.protocol, arguments.tokenize)
    test = read_test_set(arguments.test, chosen_options(arguments, languages), arguments.reference)
    note_mismatches(name, translator, languages, arguments.protocol)
    if arguments.save_translations:
        check_destination("--save-translations", arguments.save_translations, inputs=test.paths)
    translations = translator.translate(test.sources, beams, arguments.batch_size, split_sentences=False)
    if arguments.save_translations:
        write_text(arguments.save_translations, "".join(f"{line}\n" for line in translations))
    report = {
        **scores(arguments, scorer, test, translations),
        "seen_in_training": test.seen_in_training(folder, scorer),
        "beams": beams,
        "max_length": translator.backend.max_length,
        **losses(translator, test),
        "samples": [one | {"translation": translations[row]} for row, one in test.samples(arguments.samples)],
    }
    if weights and languages == [config.source_lang, config.target_lang]:
        record(folder, weights, arguments.test, test, report)
    return report


def record(folder: Path, weights: str, corpus: str, test: "TestSet", report: dict[str, Any]) -> None:
    """Put the scores in the model's card, with no sentence of the test set and no local folder."""
    from hubmt.publishing.card import record_score
    from hubmt.training.data.provenance import hub_id
    from hubmt.training.run.identity import public_name

    score = {"test": public_name(corpus), "hub_id": hub_id(corpus), "test_sha256": test.fingerprint}
    keys = "sentences", "beams", "protocol", "bleu", "chrf", "signatures", "seen_in_training"
    try:
        record_score(folder, weights, score | {key: report[key] for key in keys})
    except (OSError, HubmtError) as error:
        say(f"note: the scores could not be added to the card in {folder} ({str(error).rstrip('.')}).")


def losses(translator: "Translator", test: "TestSet") -> dict[str, Any]:
    if hasattr(translator.config, "export"):
        return dict.fromkeys(NEED_TORCH)
    from hubmt.scoring.likelihood import likelihoods

    return likelihoods(translator.model, translator.tokenizer, test.sources, test.references[0])


def score_file(arguments: argparse.Namespace) -> dict[str, Any]:
    from hubmt.corpus.reader import lone_side
    from hubmt.scoring.metrics import Scorer
    from hubmt.scoring.test_set import read_beside, read_references, read_test_set

    configs = []
    if arguments.model:
        from hubmt.loading.folders import find_model, read_config_json

        configs.append(read_config_json(find_model(arguments.model)))
    target = chosen_language(arguments, "target", configs)
    scorer = Scorer(target, arguments.protocol, arguments.tokenize)
    if not arguments.audit and (path := lone_side(arguments.test, target)):
        test = read_references([path, *arguments.reference], chosen_options(arguments, ["source", target]))
    else:
        options = chosen_options(arguments, [chosen_language(arguments, "source", configs), target])
        test = read_test_set(arguments.test, options, arguments.reference)
    translations = read_beside(arguments.hypotheses, test.name, len(test.lines), system=True)
    return scores(arguments, scorer, test, translations) | dict.fromkeys(NEED_A_MODEL) | {"samples": []}


def scores(
    arguments: argparse.Namespace, scorer: "Scorer", test: "TestSet", translations: list[str]
) -> dict[str, Any]:
    audit = None
    if arguments.audit:
        from hubmt.scoring.audited import audited_scores

        audit = audited_scores(test, translations, scorer)
    return scorer.score(translations, test.references) | {"audit": audit}
