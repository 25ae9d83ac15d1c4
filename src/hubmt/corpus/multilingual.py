"""Read corpora for a run that may have several languages. Each corpus gives the pairs that it holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from hubmt.corpus.formats.aligned import files_for, split_ending
from hubmt.corpus.formats.labels import match_score
from hubmt.corpus.location import locate
from hubmt.corpus.options import ByLanguage, CorpusPath, MissingLanguageError, ReadOptions
from hubmt.corpus.reader import read_corpus, read_sentences
from hubmt.corpus.rewrites import reversed_corpus
from hubmt.corpus.store import SIDES, Corpus
from hubmt.files import Location, user_path
from hubmt.messages import HubmtError
from hubmt.text.languages import Pair

Codes = str | Sequence[str]  # A list, or a text with commas.


@dataclass(frozen=True)
class Reader:
    candidates: Sequence[ReadOptions]  # One for each pair of languages that a corpus may hold.
    both_directions: bool = False

    @classmethod
    def of(
        cls,
        sources: Codes,
        targets: Codes,
        source_column: str | None = None,
        target_column: str | None = None,
        encoding: str = "utf-8",
        both_directions: bool = False,
    ) -> "Reader":
        pairs = list(product(listed_codes(sources), listed_codes(targets)))
        pairs = [pair for pair in pairs if pair[0].lower() != pair[1].lower()] or pairs[:1]
        if len(pairs) > 1 and (source_column or target_column):
            raise HubmtError(
                "--source-column and --target-column fit one pair of languages. With several, name each "
                "column by its language's code, and leave them out."
            )
        kind = ByLanguage if len(pairs) > 1 else ReadOptions
        return cls([kind(*pair, source_column, target_column, encoding) for pair in pairs], both_directions)

    def codes(self, side: str) -> list[str]:
        return list(dict.fromkeys(options.languages[SIDES.index(side)] for options in self.candidates))

    def read(self, paths: Sequence[CorpusPath], role: str = "train") -> Corpus:
        corpora = [self._read_one(path, role) for path in paths]
        if self.both_directions:  # A corpus may have given a pair both ways already.
            one_way = [
                part
                for corpus in corpora
                for pair, part in corpus.by_languages().items()
                if pair[::-1] not in corpus.languages
            ]
            corpora += map(reversed_corpus, one_way)
        return Corpus.joined(corpora)

    def _read_one(self, path: CorpusPath, role: str) -> Corpus:
        found, problems = [], []
        for options in self.candidates:
            try:
                found.append(read_corpus(path, options, role))
            except MissingLanguageError as error:
                problems.append(error)
        if not found and len(problems) == 1:
            raise problems[0]
        if not found:
            raise HubmtError(
                f"{path} holds no pair from {', '.join(self.codes('source'))} into "
                f"{', '.join(self.codes('target'))}. Check the path, and name each file's ending or each "
                "column by its language's code."
            )
        if len(found) == 1:
            return found[0]
        alike: dict[str, list[Corpus]] = {}
        for part in found:
            alike.setdefault(part.fingerprint, []).append(part)
        return Corpus.joined([self._best_named(path, role, parts) for parts in alike.values()])

    def _best_named(self, path: CorpusPath, role: str, parts: list[Corpus]) -> Corpus:
        """The file train.sr would do for `sr-Latn`, but not where `sr` is asked for too."""
        if len(parts) == 1:
            return parts[0]
        scores = []
        for part in parts:
            pair = part.languages[0]
            files = locate(
                path, replace(self.candidates[0], source_lang=pair[0], target_lang=pair[1]), role
            ).files
            endings = (split_ending(file.name)[1] for file in files)
            scores.append(sum(match_score(end, code, pair) for end, code in zip(endings, pair, strict=False)))
        if scores.count(max(scores)) > 1:
            raise HubmtError(
                f"{path} gives the same text for two of {name_pairs([part.languages[0] for part in parts])}. "
                "Give each language a full code, such as sr-Cyrl, here and as the name of its file or column."
            )
        return parts[scores.index(max(scores))]

    def require_every_language(self, corpus: Corpus) -> None:
        held = {code for pair in corpus.by_languages() for code in pair}
        for side in SIDES:
            if missing := [code for code in self.codes(side) if code not in held]:
                raise HubmtError(
                    f"no --train corpus has pairs with {missing[0]}. Add one, or take that code out of "
                    f"--{side}-lang."
                )

    def read_text(self, paths: Sequence[Location], side: str, pairs: Sequence[Pair]) -> Corpus:
        """Read text that has no translation, once for each of the `pairs` with its language on that side.

        The text is the corpus's source column, whichever side it is for.
        """
        codes, parts = tuple(dict.fromkeys(pair[SIDES.index(side)] for pair in pairs)), []
        for path in map(user_path, paths):
            named = [code for code in codes if len(codes) == 1 or files_for([path.name], code, codes)]
            if len(named) != 1:
                raise HubmtError(
                    f"--{side}-text {path} may be in any of {', '.join(codes)}. End its name in its "
                    f"language's code, as in {path.stem}.{codes[0]}."
                )
            text = read_sentences(path, self.candidates[0])
            parts += [text.labelled(pair) for pair in pairs if pair[SIDES.index(side)] == named[0]]
        return Corpus.joined(parts)


def listed_codes(codes: Codes) -> list[str]:
    parts = re.split(r"\s*,\s*", (codes if isinstance(codes, str) else ",".join(codes)).strip())
    return list({code.lower(): code for code in parts if code}.values()) or [""]


def name_pairs(pairs: Sequence[Pair]) -> str:
    return ", ".join(f"{source} to {target}" for source, target in pairs)
