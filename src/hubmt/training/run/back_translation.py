"""Back-translate the --target-text (Sennrich et al., 2016) with a model that is trained the other way.

That model has an ordinary run, in a folder inside the main one, so it resumes as any run does.
"""

from collections.abc import Callable
from pathlib import Path

from hubmt.corpus.multilingual import Reader
from hubmt.corpus.reader import reversed_corpus
from hubmt.corpus.store import Corpus
from hubmt.messages import HubmtError, say
from hubmt.training.data.teacher import Teacher
from hubmt.training.recipe.settings import BUDGET_KEYS, Recipe
from hubmt.training.run.records import RunRecord
from hubmt.training.run.request import Corpora, Request, split_validation

REVERSE = "reverse"
REVERSE_SHARE = 1 / 3  # Of `max_minutes`.
POOL_EPOCHS = 3  # Translating takes time, so the text is sampled down to what fills this many epochs.
SPLIT_KEYS = ("max_pairs", "sample_pairs", "valid_share")
RunJob = Callable[[Request, Path], None]


def train_reverse(request: Request, corpora: Corpora, recipe: Recipe, folder: Path, run_job: RunJob) -> None:
    """It has the main run's validation pairs. It starts from nothing, so it takes no parent's settings."""
    wanted = corpora["target_text"].by_languages()
    own, valid = (
        reversed_corpus(Corpus.joined([part for pair, part in one.by_languages().items() if pair in wanted]))
        for one in split_validation(corpora, recipe)
    )
    keys = (*BUDGET_KEYS, "seed") if request.init_from else request.settings.keys() - SPLIT_KEYS
    settings = {key: value for key, value in request.settings.items() if key in keys}
    if recipe.max_minutes:
        settings["max_minutes"] = REVERSE_SHARE * recipe.max_minutes
    settings |= {"length_penalty": 1.0}  # It translates greedily.
    sources, targets = zip(*own.by_languages(), strict=True)
    reader = Reader.of(sources, targets)
    say(f"First a model for the other direction is trained, in {folder / REVERSE}.")
    reverse = Request(request.train, request.valid, reader, settings, corpora={"train": own, "valid": valid})
    run_job(reverse, folder / REVERSE)


def open_reverse(folder: Path, record: RunRecord | None) -> Teacher:
    """A run that resumes needs the very model that it began with."""
    reverse = Teacher(folder / REVERSE) if (folder / REVERSE / "config.json").exists() else None
    if reverse is None or (record and record.reverse_sha256 != reverse.fingerprint):
        raise HubmtError(
            f"{folder / REVERSE} is not the model that translated this run's --target-text. Put that back, "
            f"or give another --output-dir, with --init-from {folder} to go on from the best model."
        )
    return reverse


def back_translate(reverse: Teacher, corpora: Corpora, recipe: Recipe) -> Corpus:
    """Return the back-translated pairs, after any that the user gave."""
    own, texts = corpora["train"].by_languages(), corpora["target_text"].by_languages()
    sizes = {pair: round(POOL_EPOCHS * recipe.back_translated_ratio * len(own[pair])) + 1 for pair in texts}
    text = Corpus.joined([part.sample(sizes[pair]).labelled(pair[::-1]) for pair, part in texts.items()])
    made = reversed_corpus(reverse.translate(text, beams=1))
    return Corpus.joined([corpora["back_translated"], made]) if "back_translated" in corpora else made
