"""Score a model, or a file of translations, with BLEU, chrF and chrF++."""

import argparse
import json
from pathlib import Path
from typing import Any

from hubmt.cli.options import add_model_arguments, chosen_model
from hubmt.corpus.lines import read_aligned
from hubmt.files import write_text
from hubmt.messages import HubmtError, count
from hubmt.scoring.protocols import PROTOCOLS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--test", required=True, metavar="CORPUS", help="data/test for data/test.en and data/test.de")
    add_model_arguments(parser)
    add("--protocol", choices=PROTOCOLS, default="raw", help="how text is prepared (default: raw)")
    add("--tokenize", metavar="NAME", help="sacreBLEU's BLEU tokenizer (default: by target language)")
    add("--reference", action="append", default=[], type=Path, metavar="FILE", help="one more reference")
    add("--source-lang", metavar="CODE", help="the source file's ending (default: the model's)")
    add("--target-lang", metavar="CODE", help="the reference file's ending (default: the model's)")
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--hypotheses", type=Path, metavar="FILE", help="score this file, and run no model")
    files.add_argument("--save-translations", type=Path, metavar="FILE", help="write the model's output here")
    add("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.scoring.metrics import METRIC_NAMES

    report = score_file(arguments) if arguments.hypotheses else score_model(arguments)
    if arguments.json:
        print(json.dumps(report))
        return
    decoding = f", {count(report['beams'], 'beam')}" if report["beams"] else ""
    print(f"{count(report['sentences'], 'sentence')}, protocol {report['protocol']}{decoding}")
    for key, name in METRIC_NAMES.items():
        print(f"{name:<7}{report[key]:6.2f}  {report['signatures'][key]}")


def score_model(arguments: argparse.Namespace) -> dict[str, Any]:
    from hubmt.corpus.reader import corpus_files
    from hubmt.loading import load
    from hubmt.scoring.metrics import Scorer

    translator = load(chosen_model(arguments))
    languages = [language(arguments, side, vars(translator.model.config)) for side in ("source", "target")]
    scorer = Scorer(languages[1], arguments.protocol, arguments.tokenize)
    paths = [*corpus_files(arguments.test, languages), *arguments.reference]
    sources, *references = read_aligned(paths)
    if arguments.save_translations:
        check_destination(arguments.save_translations, inputs=paths)
    translations = translator.translate(sources, arguments.beams, arguments.batch_size)
    if arguments.save_translations:
        write_text(arguments.save_translations, "".join(f"{line}\n" for line in translations))
    generation = translator.model.generation_config
    decoding = {"beams": arguments.beams, "max_length": generation.max_length}
    return describe(arguments, references) | scorer.score(translations, references) | decoding


def score_file(arguments: argparse.Namespace) -> dict[str, Any]:
    from hubmt.corpus.reader import corpus_files
    from hubmt.scoring.metrics import Scorer

    config = {}
    if arguments.model and not arguments.target_lang:
        from hubmt.loading import find_model, read_config

        config = read_config(find_model(arguments.model))
    target = language(arguments, "target", config)
    scorer = Scorer(target, arguments.protocol, arguments.tokenize)
    paths = [*corpus_files(arguments.test, [target]), *arguments.reference, arguments.hypotheses]
    *references, translations = read_aligned(paths)
    decoding = {"beams": None, "max_length": None}
    return describe(arguments, references) | scorer.score(translations, references) | decoding


def language(arguments: argparse.Namespace, side: str, config: dict[str, Any]) -> str:
    if code := vars(arguments)[f"{side}_lang"] or config.get(f"{side}_lang"):
        return code
    raise HubmtError(f"the {side} language is not known. Give --{side}-lang, the ending of its file.")


def describe(arguments: argparse.Namespace, references: list[list[str]]) -> dict[str, Any]:
    if not any(references[0]):
        raise HubmtError(f"the reference file of {arguments.test} is blank. It needs one sentence a line.")
    return {"sentences": sum(map(any, zip(*references, strict=True))), "protocol": arguments.protocol}


def check_destination(path: Path, inputs: list[Path]) -> None:
    if path.is_dir() or not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise HubmtError(f"--save-translations cannot write {path}. Name a file in a folder that exists.")
    if path.exists() and any(map(path.samefile, inputs)):
        raise HubmtError(f"--save-translations would overwrite the test file {path}. Name another file.")
