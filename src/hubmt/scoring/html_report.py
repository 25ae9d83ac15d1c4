"""Write the page of `eval --report`, for a person to read."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex
from jinja2 import Environment
from markupsafe import Markup

from hubmt.scoring.comparison import paired_bootstrap
from hubmt.scoring.metrics import METRIC_NAMES, Scorer, describe_cuts, length_ratio
from hubmt.scoring.records import BESIDE
from hubmt.scoring.test_set import TestSet
from hubmt.text.marking import WORDING, marked
from hubmt.text.segment import Problem, Segment
from hubmt.translation.checks import Checker
from hubmt.translation.verdicts import beside_the_scores

TEMPLATE = Path(__file__).with_name("report.html.jinja")
WORST, MISSED, LENGTH_GROUPS = 25, 25, 5
COMMON = 0.03  # A word that is in more of the sentences is no term.
# Short words carry the grammar, in the scripts that have capitals.
TERM = regex.compile(r".{5}|\p{Lu}.{3}|\p{Lo}.")
EXPLANATIONS = {
    "bleu": "counts the runs of up to four whole words that match",
    "chrf": "counts runs of letters, so a nearly right word earns something",
    "chrf++": "is chrF with words and pairs of words too",
}
WORD = regex.compile(r"^\p{P}*(.*?)\p{P}*$")


class Sentence(NamedTuple):
    line: int
    source: str
    references: list[str]
    translation: str
    chrf: float
    problems: tuple[Problem, ...]


def words(text: str, tokenizer: Any) -> Counter[str]:
    """Split at spaces, unless the script has none. Then BLEU's tokenizer splits it."""
    parts = (tokenizer(text) if " " in tokenizer("猫猫") else text).split()
    return Counter(filter(None, (WORD.sub(r"\1", part) for part in parts)))


def by_length(sentences: list[Sentence], scorer: Scorer) -> list[dict[str, Any]]:
    """Score groups of about the same size, by the characters in the source, or else in the reference."""
    lengths = np.array([len(one.source or one.references[0]) for one in sentences])
    borders = np.unique([0, *np.quantile(lengths, np.linspace(0, 1, LENGTH_GROUPS + 1)[1:], method="lower")])
    groups = []
    for above, most in pairwise(borders):
        own = [sentences[at] for at in np.flatnonzero((lengths > above) & (lengths <= most))]
        references = [list(lines) for lines in zip(*(one.references for one in own), strict=True)]
        (translations,), references = scorer.prepare([[one.translation for one in own]], references)
        scores = scorer.corpus_scores(translations, references)
        scores["length_ratio"] = length_ratio(translations, references)
        groups.append({"least": above + 1, "most": most, "sentences": len(own)} | scores)
    return groups


def most_missed(sentences: list[Sentence], scorer: Scorer) -> list[tuple[str, int, int]]:
    """List the references' words that the translations lack and that may be terms, with their counts."""
    bleu: Any = scorer.metrics["bleu"]
    missed, total, known = Counter[str](), Counter[str](), Counter[str]()
    for one in sentences:
        wanted, written = (
            words(text.lower() if scorer.protocol.lowercase else text, bleu.tokenizer)
            for text in (one.references[0], one.translation)
        )
        total.update(wanted)
        known.update(word.lower() for word in written.elements())
        missed.update(wanted - written)
    terms = (
        word
        for word in missed
        if TERM.match(word)
        and 2 <= missed[word] <= total[word] <= max(3, COMMON * len(sentences))
        and known[word.lower()] < total[word] / 2  # Otherwise the model has the word, and chose another.
    )
    ranked = sorted(terms, key=missed.__getitem__, reverse=True)
    return [(word, missed[word], total[word]) for word in ranked[:MISSED]]


def render_report(
    name: str, report: Any, test_set: TestSet, translations: list[str], scorer: Scorer, checker: Checker
) -> str:
    chrf, sentences = scorer.metrics["chrf"], []
    for row in test_set.scored_rows(scorer):
        references = [lines[row] for lines in test_set.references]
        score = chrf.sentence_score(translations[row], references).score
        source, translation = test_set.sources[row], translations[row]
        problems = checker.problems(Segment((source,)), Segment((translation,))) if source else ()
        sentences.append(Sentence(test_set.lines[row], source, references, translation, score, problems))
    ranked = sorted(sentences, key=lambda one: (one.chrf, -len(one.source)))
    bootstrap = paired_bootstrap(scorer, [translations], test_set.references)
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        name=name,
        test=Path(test_set.name).name,
        report=report,
        metrics=METRIC_NAMES,
        intervals=bootstrap["models"][0]["intervals"],
        signatures=bootstrap["signatures"],
        cuts=report["bleu_cuts"] and describe_cuts(report["bleu_cuts"]),
        groups=by_length(sentences, scorer),
        worst=ranked[:WORST],
        kinds=Counter(kind for one in sentences for kind in dict.fromkeys(kind for kind, _ in one.problems)),
        flawed=sum(bool(one.problems) for one in sentences),
        unnoticed=[one for one in reversed(ranked[WORST:]) if one.problems][:WORST],
        marked=lambda *arguments: Markup(marked(*arguments)),
        wording=WORDING,
        explanations=EXPLANATIONS,
        beside=beside_the_scores(*(report[key] for key in BESIDE)),
        missed=most_missed(sentences, scorer),
    )
