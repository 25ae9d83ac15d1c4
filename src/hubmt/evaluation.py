"""`hubmt.evaluate` and `hubmt.compare` are the commands `eval` and `compare`, as functions."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hubmt.arguments import Count, argument, checked
from hubmt.corpus.formats.in_memory import one_corpus
from hubmt.corpus.options import Corpora, CorpusPath
from hubmt.files import Location, listed, output_file, user_path
from hubmt.hub.privacy import publishable_test_name
from hubmt.loading import load
from hubmt.loading.configs import hub_id_of, read_config
from hubmt.loading.folders import EMBEDDED, find_model
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import WEIGHTS_FILE, weights_hash
from hubmt.scoring.comparison import compare_models
from hubmt.scoring.evaluation import score_file, score_model
from hubmt.scoring.records import BESIDE, Comparison, Evaluation
from hubmt.scoring.task import Task
from hubmt.text.languages import Pair
from hubmt.translation.translator import Translator

Model = Location | Translator


def evaluate(
    model: Model | None = None,
    *,
    test: Corpora,
    reference: Location | Sequence[Location] | None = (),
    hypotheses: Location | None = None,
    save_translations: Location | None = None,
    report: Location | None = None,
    audit: bool = False,
    engine: str = "auto",
    device: Any = None,
    threads: Count | None = None,
    **options: Any,
) -> Evaluation:
    """Score a model, or the file `hypotheses`, and return the object that `hubmt eval --json` prints.

    The arguments are that command's flags. `options` are `beams`, `batch_size`, `protocol`, `tokenize`,
    `samples`, `glossary`, `memory`, `source_lang`, `target_lang`, `source_column`, `target_column` and
    `encoding`.
    """
    task = task_of(test, reference, options)
    if isinstance(model, Translator) and (device or threads or engine != "auto"):
        raise HubmtError("a loaded translator has its engine, device and threads. Give them to hubmt.load.")
    page = None if report is None else user_path(report)
    save_to = None if save_translations is None else user_path(save_translations)
    with output_file("--report", page), output_file("--save-translations", save_to):
        if page and save_to and page.resolve() == save_to.resolve():
            raise HubmtError(f"--report would overwrite the translations in {page}. Name another file.")
        if hypotheses is None:
            if isinstance(model, Translator):  # It may have changed since it was loaded, so no card is told.
                return score_model(name_of(model), model, task, audit, save_to, page)[0]
            model = EMBEDDED if model is None else model
            translator = load(model, device=device, threads=threads, engine=engine)
            return evaluate_model(model, translator, task, audit, save_to, page)
        if save_to or task.memory is not None:
            raise HubmtError("hypotheses are scored as they are. Leave out save_translations and memory.")
        config: Any = (
            model.config if isinstance(model, Translator) else model and read_config(find_model(model))
        )
        return score_file(user_path(hypotheses), [config] if config else [], task, audit, page)


def compare(
    models: Model | Sequence[Model],
    *others: Model,
    test: Corpora,
    reference: Location | Sequence[Location] | None = (),
    engine: str = "auto",
    **options: Any,
) -> Comparison:
    """Test models against the first, and return the object that `hubmt compare --json` prints.

    `options` are those of `evaluate`.
    """
    task = task_of(test, reference, options)
    given = [models] if isinstance(models, str | os.PathLike | Translator) else list(models)
    if len(given := given + argument("models", others, Sequence[Model])) < 2:
        raise HubmtError("compare needs two models or more. For one, use hubmt.evaluate.")
    return compare_models(
        [(name_of(one), one if isinstance(one, Translator) else load(one, engine=engine)) for one in given],
        task,
    )


def task_of(test: Corpora, reference: Location | Sequence[Location] | None, options: dict[str, Any]) -> Task:
    references = list(map(user_path, listed(reference)))
    return checked(Task)(test=one_corpus(test, "test"), reference=references, **options)


def name_of(model: Model) -> str:
    return os.fspath(model.config.name_or_path if isinstance(model, Translator) else model)


def evaluate_model(
    model: Location, translator: Translator, task: Task, audit: bool, save_to: Path | None, page: Path | None
) -> Evaluation:
    folder = Path(translator.config.name_or_path)
    pair = translator.between(task.source_lang, task.target_lang).pair if translator.languages.pairs else None
    is_users_folder = (
        folder == user_path(model) and (folder / WEIGHTS_FILE).exists() and not hub_id_of(folder)
    )
    weights = weights_hash(folder) if is_users_folder and belongs_on_card(translator, task) else None
    scores, test_set = score_model(os.fspath(model), translator, task, audit, save_to, page)
    if weights:
        record(translator, weights, task.test, test_set.fingerprint, scores, pair)
    return scores


def belongs_on_card(translator: Translator, task: Task) -> bool:
    """Scores are kept if they are the model's alone, in its own languages. A published card is not ours."""
    config, languages = translator.config, translator.languages
    if task.glossary is not None or task.memory is not None or (config.languages and not languages.trained):
        return False
    asked = (task.source_lang or config.source_lang, task.target_lang or config.target_lang)
    return bool(languages.pairs) or asked == (config.source_lang, config.target_lang)


def record(
    translator: Translator,
    weights: str,
    corpus: CorpusPath,
    fingerprint: str,
    report: Evaluation,
    pair: Pair | None,
) -> None:
    """Put the scores in the model's card, with no sentence of the test set and no file's name."""
    from hubmt.publishing.about import Score  # These need torch, and an export is scored without it.
    from hubmt.publishing.card import record_score
    from hubmt.training.data.provenance import hub_id, public_name

    keys = "sentences", "beams", "protocol", "bleu", "chrf", "signatures", "seen_in_training", "bleu_cuts"
    found: dict[str, Any] = {key: value for key, value in report.items() if key in (*keys, *BESIDE)}
    found["pair"] = pair and " ".join(pair)
    name = publishable_test_name(public_name(corpus), fingerprint)
    score = Score(test=name, hub_id=hub_id(corpus), test_sha256=fingerprint, **found)
    folder = Path(translator.config.name_or_path)
    try:
        record_score(folder, weights, score, translator)
    except (OSError, HubmtError) as error:
        say(f"note: the scores could not be added to the card in {folder} ({str(error).rstrip('.')}).")
