"""These options say what `hubmt prepare` is to do: its corpora, its filter rules and its sizes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal

import pydantic

from hubmt.corpus.options import CorpusPath, ReadOptions
from hubmt.messages import HubmtError

Count = Annotated[int, pydantic.Field(ge=0)] | None
Ratio = Annotated[float, pydantic.Field(ge=1, allow_inf_nan=False)] | None


@pydantic.dataclasses.dataclass(frozen=True)
class Rules:
    """docs/reference.md explains each rule. A rule that is None or False is off."""

    garbled: bool = False
    music: bool = False
    html: bool = False
    keep_matching_tags: bool = False
    notes: bool = False
    min_words: Count = None
    max_words: Count = None
    min_chars: Count = None
    max_chars: Count = None
    max_word_ratio: Ratio = None
    max_length_ratio: Ratio = None
    max_copy_chars: Count = None
    dedupe: Literal["pairs", "sources", "none"] = "none"


FILTER_SETS = {
    # It counts no words, since Japanese, Khmer or Thai put no spaces between theirs.
    "default": Rules(
        garbled=True,
        html=True,
        keep_matching_tags=True,
        max_chars=1000,
        max_length_ratio=3,
        max_copy_chars=20,
        dedupe="pairs",
    ),
    "subtitles": Rules(
        music=True,
        html=True,
        notes=True,
        min_words=3,
        max_words=80,
        min_chars=10,
        max_chars=400,
        max_word_ratio=3,
        dedupe="sources",
    ),
    "none": Rules(),
}


@dataclass(frozen=True)
class PrepareOptions:
    corpora: Sequence[CorpusPath]
    exclude: Sequence[CorpusPath]
    read: ReadOptions
    rules: Rules
    train_size: int | None
    valid_size: int | None
    test_size: int | None
    seed: int
    write_all: bool
    write_dropped: bool
    unify_spelling: bool = False


def chosen_rules(name: str, settings: Mapping[str, Any]) -> Rules:
    if name not in FILTER_SETS:
        raise HubmtError(f"no filter set is named {name!r}. Use {', '.join(FILTER_SETS)}.")
    rules, off = FILTER_SETS[name], asdict(Rules())
    for key, text in settings.items():
        if key not in off:
            raise HubmtError(f"--set: no filter rule is named {key!r}. The rules are {', '.join(off)}.")
        try:
            rules = replace(rules, **{key: off[key] if text is None else str(text).lower()})  # type: ignore[arg-type]
        except pydantic.ValidationError as error:
            advice = "Use true or false" if off[key] is False else error.errors()[0]["msg"]
            raise HubmtError(f"--set: {key} is {text!r}. {advice}, or null to turn it off.") from error
    for least, most in (("min_words", "max_words"), ("min_chars", "max_chars")):
        if getattr(rules, most) is not None and (getattr(rules, least) or 0) > getattr(rules, most):
            raise HubmtError(f"{least} is above {most}, so no pair could pass. Change one with --set.")
    return rules
