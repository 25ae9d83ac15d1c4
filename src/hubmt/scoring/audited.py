"""Scores on the references that pass the audit. They are only ever shown beside the scores on all."""

from typing import Any

from hubmt.scoring.audit import audit
from hubmt.scoring.metrics import METRIC_NAMES, Scorer
from hubmt.scoring.records import Audit
from hubmt.scoring.test_set import TestSet


def audited_scores(test_set: TestSet, translations: list[str], scorer: Scorer) -> Audit:
    """The first reference is the one that is judged."""
    rows = test_set.scored_rows(scorer)
    sources, references = (
        [lines[row] for row in rows] for lines in (test_set.sources, test_set.references[0])
    )
    reasons = audit(sources, references, scorer.language)
    marked = {rows[place]: reason for reason, places in reasons.items() for place in places}
    scores: Any = None
    if clean := [row for row in rows if row not in marked]:
        system, *kept = ([lines[row] for row in clean] for lines in (translations, *test_set.references))
        scores = {key: value for key, value in scorer.score(system, kept).items() if key in METRIC_NAMES}
    return {
        "reasons": {reason: len(places) for reason, places in reasons.items()},
        "clean_sentences": len(clean),
        "clean": scores,
        "marked": [{**test_set.shown(row), "reason": marked[row]} for row in sorted(marked)],
    }
