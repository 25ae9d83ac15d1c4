"""`hubmt learn`: a short fine-tuning, with a report of what it gained and what it cost."""

from pathlib import Path
from typing import Any, TypedDict

from sacrebleu.metrics import CHRF

from hubmt.api import train
from hubmt.corpus.formats.in_memory import corpora_of, one_corpus
from hubmt.corpus.options import Column, Corpora, CorpusPath, InMemory, ReadOptions, column_names
from hubmt.corpus.reader import read_corpus
from hubmt.corpus.split import hold_out
from hubmt.corpus.store import SIDES, Corpus
from hubmt.files import Location, output_folder, user_path
from hubmt.learning.corrections import checked
from hubmt.learning.index import TextPair
from hubmt.learning.record import Record
from hubmt.learning.translator import EXPORT
from hubmt.loading import LoadedTranslator, load
from hubmt.messages import HubmtError, clipped, count, say
from hubmt.text.languages import Pair

FEWEST_PAIRS, MOST_OLD_PAIRS = 10, 500
SEED, RATE = 1, 1.2e-3
# The held-out pairs are scored only at the start and the end, so they choose nothing but whether it helped.
SETTINGS = {
    "data_name": "corrections",
    "best_by": "loss",
    "validate_every": 10**6,
    "max_epochs": 8,
    "warmup_steps": 5,
}


class Change(TypedDict):
    pairs: int
    chrf: list[float]  # Before and after.
    length_ratios: list[float]
    signature: str


def learn(
    model: Location,
    corpus: Corpora,
    *,
    output_dir: Location,
    mix: Corpora = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    source_column: Column = None,
    target_column: Column = None,
    encoding: str = "utf-8",
) -> dict[str, Change]:
    """Write a model that has learned the corrections, and return its scores on what was held out.

    The arguments are those of `hubmt learn`.
    """
    corpus, mix = one_corpus(corpus, "corpus"), corpora_of(mix, "mix")
    before, folder = load(model).between(source_lang, target_lang), output_folder(output_dir)
    if not before.learning.on_pytorch:
        raise HubmtError(EXPORT)
    if folder.resolve() == Path(before.config.name_or_path).resolve():
        raise HubmtError(
            f"--output-dir {folder} is the model itself, which stays as it is. Name a new folder."
        )
    languages = source_lang or before.usual_codes[0], target_lang or before.usual_codes[1]
    reading = ReadOptions(*languages, *column_names(source_column, target_column), encoding)
    pairs = usable(read_corrections(corpus, before.usual_codes, reading), languages[1])
    if len(pairs) < FEWEST_PAIRS:
        raise HubmtError(
            f"{corpus} has {count(len(pairs), 'correction')}, and training needs {FEWEST_PAIRS}. "
            "Add more, or give it to `translate` as --memory."
        )
    options = ReadOptions(*languages)
    own, held = hold_out(read_corpus(as_corpus(pairs), options), SEED)
    tests = {"corrections": pairs_of(held)}
    if mix:
        old = Corpus.joined([read_corpus(path, options) for path in mix])
        tests["old text"] = pairs_of(hold_out(old, SEED)[1].first(MOST_OLD_PAIRS))
    train(
        train=as_corpus(pairs_of(own)),
        valid=as_corpus([pair for test in tests.values() for pair in test]),  # It is also kept out of `mix`.
        mix=mix,
        init_from=model,
        source_lang=languages[0],
        target_lang=languages[1],
        output_dir=folder,
        settings=settings_for(before),
    )
    if not mix:
        say(
            "note: a model keeps none of its old text, so what it forgot is not measured. Give some as --mix."
        )
    after = load(folder).between(*languages)
    return {name: change_on(test, before, after) for name, test in tests.items()}


def settings_for(model: LoadedTranslator) -> dict[str, Any]:
    """A pretrained family has a low rate of its own."""
    rate = {} if model.config.copies_items else {"learning_rate": RATE}
    return SETTINGS | rate | {"length_penalty": model.backend.length_penalty or 1.0}


def read_corrections(corpus: CorpusPath, codes: Pair, options: ReadOptions) -> list[TextPair]:
    """The folder of --learn is read as the translator reads it."""
    if not isinstance(corpus, InMemory) and (record := Record(user_path(corpus), codes)).path.is_file():
        return list(record.read())
    return pairs_of(read_corpus(corpus, options))


def pairs_of(corpus: Corpus) -> list[TextPair]:
    return [(source, target) for _, source, target in corpus.rows()]


def usable(pairs: list[TextPair], target_lang: str) -> list[TextPair]:
    """A source keeps its last correction."""
    kept, refusals = {}, []
    for source, target in pairs:
        try:
            kept[source] = checked(source, target, target_lang)[1]
        except HubmtError as error:
            refusals.append(f"In {clipped(source)}, {error}")
    if refusals:
        say(f"warning: left out {count(len(refusals), 'pair')}. {refusals[0]}")
    return list(kept.items())


def as_corpus(pairs: list[TextPair]) -> InMemory:
    return InMemory("the corrections", [dict(zip(SIDES, pair, strict=True)) for pair in pairs])


def change_on(pairs: list[TextPair], *translators: LoadedTranslator) -> Change:
    sources, references = map(list, zip(*pairs, strict=True))
    outputs, metric = [translator.translate(sources) for translator in translators], CHRF()
    return Change(
        pairs=len(pairs),
        chrf=[metric.corpus_score(output, [references]).score for output in outputs],
        length_ratios=[sum(map(len, output)) / sum(map(len, references)) for output in outputs],
        signature=str(metric.get_signature()),
    )
