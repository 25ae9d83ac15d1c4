"""Choose the pieces that a pretrained vocabulary gains and loses for a corpus, and their first vectors."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import regex

from hubmt.engines.pretrained_vocabulary import PretrainedVocabulary
from hubmt.families import NewText, Sample
from hubmt.messages import say
from hubmt.text.languages import SIDES
from hubmt.text.orthography import USUAL_SHARE, script_of

WORDS_AT_ONCE = 100_000
SHOWN = 12


class Usage(NamedTuple):
    """This is how a corpus uses a vocabulary."""

    pieces: Counter[str]  # How often the corpus uses each.
    characters: set[str]  # As the tokenizer sees them.
    folded: set[str]  # Those that its normaliser would make into others, although they spell words.
    has_unknown: bool


def measure_usage(vocabulary: PretrainedVocabulary, text: NewText) -> Usage:
    """These tokenizers never look across a space, so each different word is encoded once."""
    pieces: Counter[str] = Counter()
    written: set[str] = set()
    seen: set[str] = set()
    for side in SIDES:
        words = Counter(word for block in text.sentences(side) for word in " ".join(block).split(" "))
        remaining = iter(words)
        while run := list(islice(remaining, WORDS_AT_ONCE)):
            written.update(joined := " ".join(run))
            seen.update(vocabulary.normalize(joined))
            for word, ids in zip(run, vocabulary.encode(run, side), strict=True):
                for index in ids:
                    pieces[vocabulary.tokens[index]] += words[word]
    folded = {sign for sign in written if spells_words(sign) and sign not in vocabulary.normalize(sign)}
    characters = {sign for sign in seen | folded if not sign.isspace()}
    return Usage(pieces, characters, folded, "<unk>" in pieces)


def spells_words(sign: str) -> bool:
    """Raised letters and tone digits (kʷ, na³) are spelling. So are a loose accent and Persian's joiners."""
    raised = unicodedata.decomposition(sign).startswith(("<super>", "<sub>"))
    return raised or unicodedata.category(sign) == "Sk" or sign in "\u200c\u200d"


def report_losses(name: object, vocabulary: PretrainedVocabulary, usage: Usage, sample: Sample) -> None:
    unknown, shares = vocabulary.tokens.index("<unk>"), []
    for side in SIDES:
        rows = zip(sample[side], vocabulary.encode(sample[side], side), strict=True)
        harmed = sum(unknown in ids or not usage.folded.isdisjoint(text) for text, ids in rows)
        shares.append(f"{harmed / len(sample[side]):.1%} of the {side}s")
    if not (usage.has_unknown or usage.folded):
        say(f"The tokenizer of {name} loses none of your text.")
        return
    lost = usage.folded | usage.characters - set(vocabulary.tokens)
    counts = Counter("".join(chain(*sample.values())))
    shown = [sign for sign in sorted(lost, key=lambda sign: (-counts[sign], sign)) if sign.isprintable()]
    examples = f": {' '.join(shown[:SHOWN])}{' …' if len(shown) > SHOWN else ''}" if shown else "."
    say(
        f"The tokenizer of {name} would lose characters in {' and '.join(shares)}. "
        f"So that it loses none, it gains {len(lost):,}{examples}"
    )


def pieces_to_keep(tokens: list[str], needed: set[str], usage: Usage, size: int, merged: bool) -> set[str]:
    """Fill `size` with the corpus's pieces, and then with the commonest others in its scripts.

    A piece that is `merged` from smaller ones, as in a BPE, can only be reached through them.
    """
    known, letters = set(tokens), Counter[str]()
    for piece, count in usage.pieces.items():
        letters.update(dict.fromkeys(map(script_of, filter(str.isalpha, piece)), count))
    scripts = {script for script, count in letters.items() if count >= USUAL_SHARE * letters.total()}
    others = (token for token in tokens if scripts.issuperset(map(script_of, regex.findall(r"\p{L}", token))))
    kept = (
        needed | usage.characters | {token for token in tokens if len(token) == 1 and token.isascii()} | {"▁"}
    )
    # The ids are in the order of frequency. Single characters come first, so that none becomes unknown.
    for piece in chain(dict(usage.pieces.most_common()), sorted(others, key=lambda token: len(token) > 1)):
        new = (known.intersection(substrings(piece)) if merged else {piece}) - kept
        if len(kept) + len(new) <= size:
            kept |= new
        if len(kept) >= size:
            break
    if cut := sum(count for piece, count in usage.pieces.items() if piece not in kept):
        say(f"note: {cut / usage.pieces.total():.1%} of your text's pieces do not fit in this vocab_size.")
    return kept


def substrings(piece: str) -> Iterator[str]:
    return (piece[start:end] for end in range(1, len(piece) + 1) for start in range(end))


def relatives(token: str, old: PretrainedVocabulary, ids: dict[str, int], tags: list[str]) -> list[int]:
    """Find the old pieces that a new one starts from: Ä from A and ä, and a tag from the other tags."""
    if len(token) > 1:
        return [ids[tag] for tag in tags if tag in ids]
    like = {*unicodedata.normalize("NFKD", token), token.lower(), token.upper()}
    return [ids[sign] for sign in sorted(like) if sign in ids and ids[sign] not in old.special]
