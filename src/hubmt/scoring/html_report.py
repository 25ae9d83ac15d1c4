"""Write the page of `eval --report`, for a person to read."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex
from jinja2 import Environment

from hubmt.scoring.comparison import paired_bootstrap
from hubmt.scoring.metrics import METRIC_NAMES, Scorer, describe_cuts
from hubmt.scoring.records import Evaluation
from hubmt.scoring.test_set import TestSet

TEMPLATE = Path(__file__).with_name("report.html.jinja")
WORST, MISSED, LENGTH_GROUPS = 25, 25, 5
WORD = regex.compile(r"^\p{P}*(.*?)\p{P}*$")


class Sentence(NamedTuple):
    line: int
    source: str
    references: list[str]
    translation: str
    chrf: float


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
        groups.append({"least": above + 1, "most": most, "sentences": len(own)} | scores)
    return groups


def most_missed(sentences: list[Sentence], scorer: Scorer) -> list[tuple[str, int, int]]:
    """List the words of the first references that the translations lack most often, and their counts."""
    bleu: Any = scorer.metrics["bleu"]
    missed, total = Counter[str](), Counter[str]()
    for one in sentences:
        wanted, written = (
            words(text.lower() if scorer.protocol.lowercase else text, bleu.tokenizer)
            for text in (one.references[0], one.translation)
        )
        total.update(wanted)
        missed.update(wanted - written)
    # By count alone the list would be the language's commonest words.
    ranked = sorted(missed, key=lambda word: missed[word] ** 2 / total[word], reverse=True)
    return [(word, missed[word], total[word]) for word in ranked[:MISSED]]


def render_report(
    name: str, report: Evaluation, test_set: TestSet, translations: list[str], scorer: Scorer
) -> str:
    chrf, sentences = scorer.metrics["chrf"], []
    for row in test_set.scored_rows(scorer):
        references = [lines[row] for lines in test_set.references]
        score = chrf.sentence_score(translations[row], references).score
        sentences.append(
            Sentence(test_set.lines[row], test_set.sources[row], references, translations[row], score)
        )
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
        worst=sorted(sentences, key=lambda one: (one.chrf, -len(one.source)))[:WORST],
        missed=most_missed(sentences, scorer),
    )
