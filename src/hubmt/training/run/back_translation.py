"""Back-translate the --target-text (Sennrich et al., 2016) with a model that is trained the other way.

That model has an ordinary run, in a folder inside the main one, so it resumes as any run does.
"""

from collections.abc import Callable
from pathlib import Path
from random import Random

from sacrebleu.metrics import CHRF

from hubmt.corpus.multilingual import Reader
from hubmt.corpus.rewrites import in_sentences, reversed_corpus
from hubmt.corpus.store import Corpus
from hubmt.files import Location
from hubmt.languages import matching_code
from hubmt.loading.configs import read_config
from hubmt.loading.folders import find_model
from hubmt.loading.records import Config
from hubmt.messages import HubmtError, say
from hubmt.text.languages import Pair
from hubmt.training.data.teacher import Teacher
from hubmt.training.recipe.settings import BUDGET_KEYS, Recipe
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.records import RunRecord
from hubmt.training.run.request import Corpora, Request, split_validation

REVERSE = "reverse"
REVERSE_SHARE = 1 / 3  # Of `max_minutes`.
POOL_EPOCHS = 3  # Translating takes time, so the text is sampled down to what fills this many epochs.
CHANCE_PAIRS = 1000
SPLIT_KEYS = ("max_pairs", "sample_pairs", "valid_share")
RunJob = Callable[[Request, Path], None]


def train_reverse(
    request: Request, corpora: Corpora, recipe: Recipe, folder: Path, run_job: RunJob
) -> list[str]:
    """Train it on the main run's pairs, and return each "source target" that it is too weak to serve."""
    wanted = corpora["target_text"].by_languages()
    own, valid = (
        reversed_corpus(Corpus.joined([part for pair, part in one.by_languages().items() if pair in wanted]))
        for one in split_validation(corpora, recipe)
    )
    run = RunFolder(folder / REVERSE)
    start = reverse_start(request, list(own.by_languages()), run)
    # Settings for fine-tuning do not suit a model that starts from nothing.
    keys = request.settings.keys() - SPLIT_KEYS if start == request.init_from else (*BUDGET_KEYS, "seed")
    settings = {key: value for key, value in request.settings.items() if key in keys}
    if recipe.max_minutes:
        settings["max_minutes"] = REVERSE_SHARE * recipe.max_minutes
    settings |= {"length_penalty": 1.0}  # It translates greedily.
    sources, targets = zip(*own.by_languages(), strict=True)
    reader = Reader.of(sources, targets)
    say(f"First a model for the other direction is {'fine-tuned' if start else 'trained'}, in {run.path}.")
    pairs = {"train": own, "valid": valid}
    run_job(Request(request.train, request.valid, reader, settings, start, corpora=pairs), run.path)
    return too_weak(run, own, valid)


def reverse_start(request: Request, pairs: list[Pair], run: RunFolder) -> Location | None:
    """Return the --init-from model if it has the other direction. A run under way keeps its start."""
    if request.init_from is None or (run.newest_checkpoint() and not run.read_record().init_from):
        return None
    config = read_config(find_model(request.init_from))
    return request.init_from if any(translates(config, pair) for pair in pairs) else None


def translates(config: Config, pair: Pair) -> bool:
    if config.languages is None:
        own = config.source_lang, config.target_lang
        return all(known and matching_code(code, [known]) for code, known in zip(pair, own, strict=True))
    try:
        config.languages.choose(*pair, matching_code)
    except ValueError:
        return False
    return True


def too_weak(run: RunFolder, own: Corpus, valid: Corpus) -> list[str]:
    """A model is too weak if sentences of its corpus that are picked blindly score as well as its own."""
    best, weak = run.read_record().best, []
    assert best is not None  # A run ends with a validation.
    for pair, part in valid.by_languages().items():
        references = part.sample(CHANCE_PAIRS).column("target")
        picked = own.by_languages()[pair].sample(CHANCE_PAIRS).column("target")
        chance = CHRF().corpus_score(Random(0).choices(picked, k=len(references)), [references]).score
        chrf = (best.pairs[" ".join(pair)] if best.pairs else best).valid_chrf
        if chrf <= chance:
            weak.append(" ".join(pair[::-1]))
            say(
                f"warning: the {pair[0]} --target-text is left out. The model that would translate it into "
                f"{pair[1]} has a chrF of {chrf:.1f}, and unrelated sentences get {chance:.1f}. To use the "
                "text, start again with a larger budget or more pairs, in another --output-dir."
            )
    return weak


def open_reverse(folder: Path, record: RunRecord | None) -> Teacher:
    """A run that resumes needs the very model that it began with."""
    reverse = Teacher(folder / REVERSE) if (folder / REVERSE / "config.json").exists() else None
    if reverse is None or (record and record.reverse_sha256 != reverse.fingerprint):
        raise HubmtError(
            f"{folder / REVERSE} is not the model that translated this run's --target-text. Put that back, "
            f"or give another --output-dir, with --init-from {folder} to go on from the best model."
        )
    return reverse


def back_translate(
    reverse: Teacher, corpora: Corpora, recipe: Recipe, unused: list[str], divide: bool
) -> Corpora:
    """Return the back-translated pairs, after any that the user gave."""
    own, made = corpora["train"].by_languages(), []
    for pair, text in corpora["target_text"].by_languages().items():
        if " ".join(pair) not in unused:
            size = round(POOL_EPOCHS * recipe.back_translated_ratio * len(own[pair])) + 1
            text = text.sample(size).labelled(pair[::-1])
            text = in_sentences(text).sample(size) if divide else text
            made.append(reversed_corpus(reverse.translate(text, beams=1)))
    given = [corpora["back_translated"]] if "back_translated" in corpora else []
    return {"back_translated": Corpus.joined(given + made)} if made else {}
