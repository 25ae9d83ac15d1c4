"""Which languages a model translates between, and the tokens or words that tell it so."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from hubmt.text.vocabulary import Vocabulary

Pair = tuple[str, str]  # The model's own codes for a source and a target language.
Match = Callable[[str, Collection[str]], str | None]  # Finds which of the model's codes a user means.
Shorten = Callable[[str, Collection[str]], str]  # Gives the code that users have for one of the model's.
SIDES = ("source", "target")
UNKNOWN = "und"  # The code of a side that takes any language.


@dataclass(frozen=True)
class Language:
    base: str  # The shortest code, such as `de` for `deu_Latn`. It finds the rules for sentences and case.
    name: str
    tag: str = ""  # The token that stands for the language.


class Direction(NamedTuple):
    """This is what surrounds a sentence and its translation in one pair of languages."""

    prefix: str
    before: list[int]
    after: list[int]
    start: list[int]  # The decoder's first token, and any that it is forced to write next.
    end: list[int]

    def encode(self, vocabulary: Vocabulary, texts: list[str], side: str) -> list[list[int]]:
        """Give what the encoder reads, or what the decoder has to write."""
        if side == "target":
            return [[*self.start[1:], *ids, *self.end] for ids in vocabulary.encode(texts, side)]
        rows = vocabulary.encode([self.prefix + text for text in texts])
        return [[*self.before, *ids, *self.after] for ids in rows]


@dataclass(frozen=True)
class Languages:
    """A template is a row of tokens. `$A` is the sentence, and `$source` and `$target` are the tags."""

    sources: dict[str, Language]
    targets: dict[str, Language]
    source_template: str
    target_template: str  # It opens with the decoder's first token.
    prefixes: dict[str, str] = field(default_factory=dict)  # T5's, by "source target". It has no other pairs.
    usual: Pair | None = None  # The pair that the model was fine-tuned on.
    default_target: str | None = None  # The one that a published model writes if it is not told.
    pairs: list[str] = field(default_factory=list)  # Each "source target", if it was trained on several.

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Languages":
        sources, targets = (
            {
                code: Language(one["base"], one["name"], one.get("tag", ""))
                for code, one in stored[side].items()
            }
            for side in ("sources", "targets")
        )
        templates, usual = (stored["source_template"], stored["target_template"]), stored.get("usual")
        defaults = usual and tuple(usual), stored.get("default_target")
        return cls(
            sources, targets, *templates, stored.get("prefixes", {}), *defaults, stored.get("pairs", [])
        )

    def trained_on(self, pairs: list[Pair]) -> "Languages":
        """One pair becomes the usual one. Several become the model's list, before any that it had."""
        keys = [*map(" ".join, pairs), *self.pairs] if self.pairs or pairs[1:] else []
        return replace(self, usual=None if pairs[1:] else pairs[0], pairs=list(dict.fromkeys(keys)))

    @property
    def trained(self) -> list[Pair]:
        """The pairs that hubmt has trained the model on, if its config lists any."""
        return [self.usual] if self.usual else list(map(pair_of, self.pairs))

    def choose(self, source: str | None, target: str | None, match: Match) -> Pair:
        """Find the pair that the user means. The `ValueError` says what there is to choose from."""
        if not self.targets:
            raise ValueError(
                "this model names no language pair. Fine-tune it on one, with train --init-from."
            )
        usual = self.usual or (None, self.default_target)
        wanted: list[str | None] = [
            code and chosen(side, code, known, match)
            for side, code, known in zip(SIDES, (source, target), (self.sources, self.targets), strict=True)
        ]
        listed = list(map(pair_of, self.pairs or self.prefixes))
        fitting = [one for one in listed if wanted[0] in (None, one[0]) and wanted[1] in (None, one[1])]
        if self.pairs and len(fitting) == 1:  # One language may tell the other.
            return fitting[0]
        pair = (
            wanted[0] or chosen("source", usual[0], self.sources, match),
            wanted[1] or chosen("target", usual[1], self.targets, match),
        )
        if listed and pair not in listed:
            pairs = ", ".join(map(" to ".join, listed))
            raise ValueError(f"this model does not translate {pair[0]} to {pair[1]}. It has: {pairs}.")
        return pair

    def direction(self, pair: Pair, tokens: list[str]) -> Direction:
        tags = {"$source": self.sources[pair[0]].tag, "$target": self.targets[pair[1]].tag}
        parts = [*self.source_template.split("$A"), *self.target_template.split("$A")]
        ids = ([tokens.index(tags.get(token, token)) for token in part.split()] for part in parts)
        return Direction(self.prefixes.get(" ".join(pair), ""), *ids)


def pair_of(key: str) -> Pair:
    source, target = key.split()
    return source, target


def chosen(side: str, code: str | None, known: dict[str, Language], match: Match) -> str:
    if UNKNOWN in known or (code is None and len(known) == 1):
        return next(iter(known))
    if code and (found := match(code, known)):
        return found
    problem = f"has no {side} language {code!r}" if code else f"has several {side} languages"
    advice = f"Give --{side}-lang ({side}_lang in Python) as one of" if len(known) > 1 else "It has only"
    raise ValueError(f"this model {problem}. {advice}: {', '.join(sorted(known))}.")


def same_code(code: str, known: Collection[str]) -> str | None:
    return code if code in known else None
