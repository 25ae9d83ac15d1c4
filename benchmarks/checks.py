"""Measure what the checks find, how often they are wrong, and what they cost.

python benchmarks/checks.py ../shared/data [--split valid]
python benchmarks/checks.py ../shared/data --model MODEL --sets sorbian/dsb --others
"""

import argparse
import random
import time
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import regex
from sacrebleu.metrics import CHRF

import hubmt
from hubmt.corpus.formats.lines import read_lines
from hubmt.text.segment import DOUBTFUL, Segment
from hubmt.text.variables import VARIABLES
from hubmt.translation import steps, translator
from hubmt.translation.checks import Checker

Pair = tuple[str, str]
NAMES = ("Anna", "Peter", "Berlin", "Nokia", "Tim", "Okonkwo", "Lissabon", "Meier")
# What German and Sorbian negations become.
NEGATIONS = {
    r" nicht\b": "",
    r"\bk(?=ein)": "",
    r" nie(?:mals)?\b": "",
    r"\bnichts\b": "etwas",
    r"\bnje(?=\w{3})": "",
}
NEGATED = regex.compile(r"(?i)\b(?:not|no|never|nothing|cannot|nicht|kein\w*|nie|nichts)\b|n't")
PRODUCTS = (
    ("android/res/values/strings.xml", "android/res/values-de/strings.xml"),
    ("apple/en.lproj/Localizable.strings", "apple/de.lproj/Localizable.strings"),
    ("json/locales/en.json", "json/locales/de-DE.json"),
    ("qt/keepassxc_de.ts",),
    ("gettext/de_DE/LC_MESSAGES/django.po",),
    ("xliff/messages.de_DE.xlf",),
    ("yaml/server.en.yml", "yaml/server.de.yml"),
)
rng = random.Random(0)


def changed_names(pairs: list[Pair]) -> Iterator[Pair]:
    """A name is in both texts with a capital, and in no source without one."""
    small = {word for source, _ in pairs for word in regex.findall(r"\b\p{Ll}+", source)}
    for source, target in pairs:
        shared = (
            word for word in regex.findall(r"\b\p{Lu}\p{Ll}{2,}\b", source) if word.lower() not in small
        )
        if names := [word for word in shared if regex.search(rf"\b{word}\b", target)]:
            new = rng.choice([name for name in NAMES if name not in source])
            yield source, regex.sub(rf"\b{rng.choice(names)}\b", new, target, count=1)


def changed_numbers(pairs: list[Pair]) -> Iterator[Pair]:
    for source, target in pairs:
        if shared := [one for one in regex.finditer(r"\b\d+\b", target) if one[0] in source]:
            old = rng.choice(shared)
            yield source, f"{target[: old.start()]}{int(old[0]) + rng.randint(1, 9)}{target[old.end() :]}"


def changed_placeholders(pairs: list[Pair]) -> Iterator[Pair]:
    for source, target in pairs:
        if shared := [one for one in VARIABLES.findall(source) if one in target]:
            yield source, target.replace(old := rng.choice(shared), rng.choice(["", old[1:], old[:-1]]), 1)


def dropped_halves(pairs: list[Pair]) -> Iterator[Pair]:
    for source, target in pairs:
        if len(words := target.split()) >= 6:
            kept = " ".join(words[: len(words) // 2] if rng.random() < 0.5 else words[len(words) // 2 :])
            yield source, kept.rstrip(".,?!") + target[len(target.rstrip(".?!")) :]


def added_clauses(pairs: list[Pair]) -> Iterator[Pair]:
    """The clause is the first of another reference."""
    clauses = [clause for _, target in pairs if (clause := regex.split("[,.?!]", target)[0]).count(" ") > 2]
    for source, target in pairs:
        body = target.rstrip(".?!")
        yield source, f"{body}, {rng.choice(clauses)}{target[len(body) :]}"


def lost_negations(pairs: list[Pair]) -> Iterator[Pair]:
    for source, target in pairs:
        changed = (regex.sub(old, new, target, count=1) for old, new in NEGATIONS.items())
        if NEGATED.search(source) and (new := next((one for one in changed if one != target), None)):
            yield source, new


def other_sentences(pairs: list[Pair]) -> Iterator[Pair]:
    by_length = sorted(pairs, key=lambda pair: len(pair[1]))
    return ((one[0], other[1]) for one, other in pairwise(by_length))


def changed_words(pairs: list[Pair]) -> Iterator[Pair]:
    words = [word for _, target in pairs for word in regex.findall(r"\p{L}{5,}", target)]
    for source, target in pairs:
        if own := regex.findall(r"\p{L}{5,}", target):
            yield source, target.replace(rng.choice(own), rng.choice(words), 1)


DAMAGE: tuple[Callable[[list[Pair]], Iterator[Pair]], ...] = (
    *(changed_names, changed_numbers, changed_placeholders, dropped_halves, added_clauses, lost_negations),
    *(other_sentences, changed_words),
)


def share(flags: list[bool]) -> str:
    return f"{np.mean(flags):.1%} of {len(flags):,}" if flags else "none"


def report_damage(checker: Checker, sets: dict[str, list[Pair]]) -> None:
    """Damage counts as found only if it brings a problem that the reference did not have."""

    def problems(source: str, target: str) -> set[object]:
        return set(checker.problems(Segment((source,)), Segment((target,))))

    for name, pairs in sets.items():
        before = {source: problems(source, target) for source, target in pairs}
        print(
            f"{name}\n  undamaged references with a problem: {share([bool(before[one]) for one, _ in pairs])}"
        )
        for damage in DAMAGE:
            found = [bool(problems(source, target) - before[source]) for source, target in damage(pairs)]
            print(f"  {damage.__name__.replace('_', ' ')} found: {share(found)}")


def report_products(data: Path, model: str) -> None:
    for files in PRODUCTS:
        rows = hubmt.check(*(data / "projects" / file for file in files), model=model)
        print(
            f"{files[-1]}, with a problem: {share([bool(x['problems']) for x in rows if x['translation']])}"
        )


def report_translations(model: translator.Translator, sets: dict[str, list[Pair]]) -> None:
    chrf, unchecked_steps = CHRF(), [step for step in steps.STEPS if step is not steps.review]
    model.translate("Warm up.")
    for name, pairs in sets.items():
        sources, references = map(list, zip(*pairs, strict=True))
        started = time.process_time()
        found = model.translate_with_confidence(sources, split_sentences=False)
        middle = time.process_time()
        with (
            patch.multiple(translator, STEPS=unchecked_steps, RIVALS=1),
            patch.object(Checker, "unmatched_shares", lambda *_: [0, 0]),
        ):
            unchecked = model.translate(sources, split_sentences=False)
        print(f"{name}\n  time with checks: {(middle - started) / (time.process_time() - middle):.2f} times")
        texts = [one.translation for one in found]
        for label, lines in (("with", texts), ("without", unchecked)):
            score = chrf.corpus_score(lines, [references]).score
            ratio = len("".join(lines)) / len("".join(references))
            print(f"  chrF {label}: {score:.2f}, length ratio {ratio:.3f}")
        scores = [chrf.sentence_score(text, [own]).score for text, own in zip(texts, references, strict=True)]
        ranked = [found[at] for at in np.argsort(scores, kind="stable")]
        worst, better = ranked[: len(ranked) // 5], ranked[len(ranked) // 2 :]
        for label, part in (("the worst fifth", worst), ("the better half", better)):
            marked = share([one.confidence < DOUBTFUL for one in part])
            print(
                f"  of {label}: marked {marked}, with a problem {share([bool(one.problems) for one in part])}"
            )
        print(f"  {chrf.get_signature()}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure the checks.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--sets", nargs="*", default=["everyday", "software/help"])
    parser.add_argument(
        "--others", nargs="*", default=["software/menus", "multi30k", "general/news"], help="not translated"
    )
    arguments = parser.parse_args()
    model = hubmt.load(arguments.model)
    sets = {}
    for name in chain(arguments.sets, arguments.others):
        sides = (read_lines(arguments.data / name / f"{arguments.split}.{code}") for code in model.pair)
        sets[name] = list(zip(*sides, strict=True))
    report_damage(model.checker, sets)
    if model.pair == ("en", "de"):
        report_products(arguments.data, arguments.model)
    report_translations(model, {name: sets[name] for name in arguments.sets})
