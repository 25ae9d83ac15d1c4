"""The step that checks each sentence's translation."""

from dataclasses import replace

from hubmt.text.segment import DOUBTFUL, Origin, Segment
from hubmt.translation.request import Candidate, Candidates, Context, Translate


def review(inner: Translate, context: Context, sentences: list[Segment]) -> list[Candidates]:
    def checked(sentence: Segment, one: Candidate) -> Candidate:
        if one.origin != Origin.MODEL or not (problems := context.checker.problems(sentence, one)):
            return one
        return replace(one, problems=problems, confidence=one.confidence * DOUBTFUL * 0.99)

    return [
        [checked(sentence, one) for one in candidates]
        for sentence, candidates in zip(sentences, inner(sentences), strict=True)
    ]
