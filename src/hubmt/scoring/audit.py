"""Mark the references that no good translation could match. When in doubt, a line is left unmarked."""

import re
import statistics
from collections.abc import Callable
from functools import cache
from typing import Any

from ftfy.badness import is_bad
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from hubmt.languages import shortest_code
from hubmt.scoring.metrics import METRIC_NAMES, Scorer
from hubmt.scoring.records import Audit
from hubmt.scoring.test_set import TestSet

# This marks about 1% of Malay lines. At that rate py3langid catches more Indonesian than Lingua or fastText.
INDONESIAN_ABOVE = 0.8
DASHES = ("-", "–", "—")
ENDS = re.compile(r"[.!?。！？።។।؟][\"'”»」)]*$")


def words(text: str) -> list[str]:
    return [word for piece in text.casefold().split() if (word := piece.strip("\"'.,!?;:()-"))]


def mojibake(source: str, reference: str) -> bool:
    return "\ufffd" in reference or is_bad(reference)


def truncated(source: str, reference: str, usual_ratio: float) -> bool:
    """Far shorter than its source predicts, or rather shorter and lacking the source's closing mark."""
    broken_off = ENDS.search(source[-9:]) and not ENDS.search(reference[-9:])
    return len(source) >= 30 and len(reference) < (0.55 if broken_off else 0.3) * usual_ratio * len(source)


def untranslated(source: str, reference: str) -> bool:
    """Nine words in ten are the source's. A few words alone may be a name."""
    written, given = [word for word in words(reference) if not word[0].isdigit()], set(words(source))
    return len(written) >= 3 and sum(word in given for word in written) >= 0.9 * len(written)


@cache
def identifier() -> Any:
    model = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    model.set_languages(["ms", "id"])
    return model


def indonesian(source: str, reference: str) -> bool:
    return dict(identifier().rank(reference))["id"] > INDONESIAN_ABOVE


def all_capitals(source: str, reference: str) -> bool:
    """Mostly capitals and no small letter, so neither "OK" nor an acronym inside Japanese."""
    capitals = sum(map(str.isupper, reference))
    return (
        reference.isupper()
        and capitals >= max(5, sum(map(str.isalpha, reference)) / 2)
        and not source.isupper()
    )


def speaker_dash(source: str, reference: str) -> bool:
    return reference.startswith(DASHES) and not reference[1:2].isdigit()


def audit(sources: list[str], references: list[str], language: str) -> dict[str, list[int]]:
    """For each reason, the rows that it marks. A row has only the first reason that fits."""
    pairs = {row: pair for row, pair in enumerate(zip(sources, references, strict=True)) if pair[0]}
    ratio = statistics.median([len(reference) / len(source) for source, reference in pairs.values()] or [1])
    checks: dict[str, Callable[[str, str], bool]] = {
        "mojibake": mojibake,
        "truncated": lambda source, reference: not reference or truncated(source, reference, ratio),
        "untranslated": untranslated,
        **({"indonesian": indonesian} if shortest_code(language) == "ms" else {}),
        "all_capitals": all_capitals,
        "speaker_dash": speaker_dash,
    }
    marked: dict[str, list[int]] = {reason: [] for reason in checks}
    for row, pair in pairs.items():
        if reason := next((reason for reason, check in checks.items() if check(*pair)), None):
            marked[reason].append(row)
    return marked


def audited_scores(test_set: TestSet, translations: list[str], scorer: Scorer) -> Audit:
    """Score the lines whose first reference passes. These scores are only shown beside those on all."""
    rows = test_set.scored_rows(scorer)
    sources, references = (
        [lines[row] for row in rows] for lines in (test_set.sources, test_set.references[0])
    )
    reasons = audit(sources, references, scorer.language)
    marked = {rows[place]: reason for reason, places in reasons.items() for place in places}
    scores: Any = None
    if clean := [row for row in rows if row not in marked]:
        system, *kept = ([lines[row] for row in clean] for lines in (translations, *test_set.references))
        found: Any = scorer.score(system, kept)
        scores = {key: found[key] for key in (*METRIC_NAMES, "length_ratio")}
    return {
        "reasons": {reason: len(places) for reason, places in reasons.items()},
        "clean_sentences": len(clean),
        "clean": scores,
        "marked": [{**test_set.shown(row), "reason": marked[row]} for row in sorted(marked)],
    }
