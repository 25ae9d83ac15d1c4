"""Score one model, or one file of translations."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from hubmt.corpus.location import lone_side
from hubmt.corpus.lookups import read_glossary
from hubmt.corpus.options import ReadOptions
from hubmt.files import write_text
from hubmt.languages import shortest_code
from hubmt.loading.records import Config
from hubmt.messages import HubmtError
from hubmt.scoring.comparison import MOST_LINES
from hubmt.scoring.kept import names_kept, numbers_kept
from hubmt.scoring.metrics import Scorer, composed
from hubmt.scoring.records import Evaluation, Terms
from hubmt.scoring.task import Task
from hubmt.scoring.test_set import TestSet, read_beside, read_references, read_test_set
from hubmt.translation.checks import Checker
from hubmt.translation.glossary import Glossary, uses
from hubmt.translation.translator import Translator
from hubmt.translation.verdicts import verdict

NEED_A_MODEL = (
    "seen_in_training",
    "engine",
    "beams",
    "max_length",
    "loss_sentences",
    "teacher_forced",
    "free_running",
)


def score_model(
    name: str, translator: Translator, task: Task, audit: bool, save_to: Path | None, page: Path | None
) -> tuple[Evaluation, TestSet]:
    scorer, test_set, (translator,) = task.set_up([(name, translator)])
    check_page(page, test_set)
    request = task.request(translator)
    translations = [result[0].text for result in translator.run(test_set.sources, request)]
    if save_to:
        write_text(save_to, "".join(f"{line}\n" for line in translations))
    translations = composed(translations)
    report = score_lines(translations, test_set, scorer, audit, request.glossary)
    report["seen_in_training"] = test_set.seen_in_training(Path(translator.config.name_or_path), scorer)
    report["beams"], report["max_length"] = task.beam_size, translator.backend.max_length
    report["engine"] = translator.backend.engine
    rows = test_set.sample_rows(task.samples)
    report["samples"] = [{**test_set.shown(row), "translation": translations[row]} for row in rows]
    if translator.backend.gives_logits:
        from hubmt.scoring.likelihood import likelihoods  # It needs torch.

        report = {**report, **likelihoods(translator, test_set.sources, test_set.references[0])}
    write_page(page, name, report, test_set, translations, scorer, translator.checker)
    return report, test_set


def score_file(
    hypotheses: Path, configs: Sequence[Config], task: Task, audit: bool, page: Path | None
) -> Evaluation:
    """`configs` has the model's, if one was named to tell the languages."""
    target = task.language("target", configs)
    scorer = Scorer(target, task.protocol, task.tokenize)
    source_lang = task.source_lang or next((config.source_lang for config in configs), None)
    has_sources = bool(source_lang and lone_side(task.test, source_lang))
    if not (audit or task.glossary or has_sources) and (path := lone_side(task.test, target)):
        test_set = read_references([path, *task.reference], task.read_options("source", target))
    else:
        options = task.read_options(task.language("source", configs), target)
        test_set = read_test_set(task.test, options, task.reference)
    check_page(page, test_set)
    translations = read_beside(hypotheses, test_set.name, len(test_set.lines), system=True)
    terms = task.glossary
    if isinstance(terms, str | os.PathLike):
        terms = read_glossary(terms, ReadOptions(task.language("source", configs), target))
    report = score_lines(translations, test_set, scorer, audit, None if terms is None else Glossary(terms))
    checker = Checker(shortest_code(source_lang or ""), shortest_code(target))
    write_page(page, str(hypotheses), report, test_set, translations, scorer, checker)
    return report


def check_page(page: Path | None, test_set: TestSet) -> None:
    if page and len(test_set.lines) > MOST_LINES:
        raise HubmtError(f"--report takes at most {MOST_LINES:,} lines. Give a part of {test_set.name}.")


def write_page(page: Path | None, name: str, *scored: Any) -> None:
    if page:
        from hubmt.scoring.html_report import render_report  # Its libraries are slow to import.

        write_text(page, render_report(Path(name).resolve().name, *scored))


def count_terms(glossary: Glossary, test_set: TestSet, translations: list[str]) -> Terms:
    lines = zip(test_set.sources, translations, strict=True)
    used = [uses(translation, term.target) for source, translation in lines for term in glossary.find(source)]
    return {"found": len(used), "used": sum(used)}


def score_lines(
    translations: list[str], test_set: TestSet, scorer: Scorer, audit: bool, glossary: Glossary | None
) -> Evaluation:
    """Whatever only a model can tell is left empty."""
    audited = None
    if audit:
        from hubmt.scoring.audit import audited_scores  # Its libraries are slow to import.

        audited = audited_scores(test_set, translations, scorer)
    scores, sides = (
        scorer.score(translations, test_set.references),
        (test_set.sources, test_set.references[0]),
    )
    copy_chrf = scorer.copy_chrf(test_set.sources, test_set.references) if any(test_set.sources) else None
    report = {
        **scores,
        "copy_chrf": copy_chrf,
        "names_kept": names_kept(*sides, translations),
        "numbers_kept": numbers_kept(*sides, translations),
        "verdict": verdict(scores["chrf"], copy_chrf, scores["length_ratio"]),
        "audit": audited,
        **dict.fromkeys(NEED_A_MODEL),
        "samples": [],
        "terms": None if glossary is None else count_terms(glossary, test_set, translations),
    }
    return cast(Evaluation, report)
