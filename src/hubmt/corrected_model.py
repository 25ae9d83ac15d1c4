"""`hubmt learn`: a short fine-tuning, with a report of what it gained and what it cost."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from sacrebleu.metrics import CHRF

from hubmt.api import train
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.corpus.split import hold_out
from hubmt.corpus.store import Corpus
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


class Change(NamedTuple):
    pairs: int
    chrf: list[float]  # Before and after.
    length_ratios: list[float]
    signature: str


def learn(
    model: Location,
    corpus: Location,
    output_dir: Location,
    mix: Sequence[Location] = (),
    source_lang: str | None = None,
    target_lang: str | None = None,
    **reading: Any,
) -> dict[str, Change]:
    before, folder = load(model).between(source_lang, target_lang), output_folder(output_dir)
    if not before.learning.on_pytorch:
        raise HubmtError(EXPORT)
    if folder.resolve() == Path(before.config.name_or_path).resolve():
        raise HubmtError(
            f"--output-dir {folder} is the model itself, which stays as it is. Name a new folder."
        )
    languages = source_lang or before.usual_codes[0], target_lang or before.usual_codes[1]
    pairs = usable(
        read_corrections(corpus, before.usual_codes, ReadOptions(*languages, **reading)), languages[1]
    )
    if len(pairs) < FEWEST_PAIRS:
        raise HubmtError(
            f"{corpus} has {count(len(pairs), 'correction')}, and training needs {FEWEST_PAIRS}. "
            "Add more, or give it to `translate` as --memory."
        )
    with TemporaryDirectory() as scratch:
        options = ReadOptions(*languages)
        own, held = hold_out(
            read_corpus(written(pairs, Path(scratch, "all.jsonl"), languages), options), SEED
        )
        tests = {"corrections": pairs_of(held)}
        if mix:
            old = Corpus.joined([read_corpus(path, options) for path in mix])
            tests["old text"] = pairs_of(hold_out(old, SEED)[1].first(MOST_OLD_PAIRS))
        train(
            train=written(pairs_of(own), Path(scratch, "corrections.jsonl"), languages),
            # What is validated on is also kept out of `mix`.
            valid=written(
                [pair for test in tests.values() for pair in test], Path(scratch, "held.jsonl"), languages
            ),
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


def read_corrections(corpus: Location, codes: Pair, options: ReadOptions) -> list[TextPair]:
    """The folder of --learn is read as the translator reads it."""
    if (record := Record(user_path(corpus), codes)).path.is_file():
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


def written(pairs: list[TextPair], path: Path, languages: Pair) -> Path:
    path.write_bytes(
        b"".join(json.dumps(dict(zip(languages, pair, strict=True))).encode() + b"\n" for pair in pairs)
    )
    return path


def change_on(pairs: list[TextPair], *translators: LoadedTranslator) -> Change:
    sources, references = map(list, zip(*pairs, strict=True))
    outputs, metric = [translator.translate(sources) for translator in translators], CHRF()
    return Change(
        pairs=len(pairs),
        chrf=[metric.corpus_score(output, [references]).score for output in outputs],
        length_ratios=[sum(map(len, output)) / sum(map(len, references)) for output in outputs],
        signature=str(metric.get_signature()),
    )
