"""Learn from a corpus the lexicon by which translations are checked."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from hubmt.corpus.store import Corpus
from hubmt.files import write_text
from hubmt.languages import shortest_code
from hubmt.modeling.formats import CHECKS_FILE
from hubmt.text.segment import Segment
from hubmt.training.data.alignment import facing_places, numbered
from hubmt.training.run.detectors import fit_detectors
from hubmt.training.run.negations import learn_negations
from hubmt.translation.check_values import prose_of
from hubmt.translation.check_words import is_copied
from hubmt.translation.lexicon import STEM_LENGTHS, UNKNOWN, USUAL_STEM, VERSION, WORD, Habits, Lexicon, Side
from hubmt.translation.translator import Translator

Pair = tuple[str, str]
FEWEST_PAIRS, MOST_HELD_OUT, LONGEST = 1000, 3000, 400  # The last is in characters.
USUAL_PAIRS, MOST_PAIRS, MOST_FOR_HABITS = 5000, 400_000, 80_000
TOKENS_A_PAIR, PAIRS_A_MINUTE = 100, 5000
SECONDS_A_PAIR = 0.001  # Short sentences take half of that, and long ones twice.
FEWEST_WORDS = 200
# The record is published, so it keeps only what is in so many different pairs: the first five letters of a
# word; and more of a word, or anything of a name.
SOME, MANY = 5, 30
NOUNS_HAVE_CAPITALS = 0.3  # Of a language's frequent stems.
ROUNDS, BLOCK = 4, 5000
WEAKEST_LINK, FULL_LINK = 0.005, 0.1  # As a share of the rarer stem's occurrences.
PRIOR = 6  # The weight of the usual habits, in occurrences.


def affordable_pairs(trained_tokens: int, minutes: float | None) -> int:
    """So many take a small share of the run's time, on a CPU and on a GPU."""
    pairs = min(MOST_PAIRS, trained_tokens / TOKENS_A_PAIR, PAIRS_A_MINUTE * (minutes or MOST_PAIRS))
    return max(USUAL_PAIRS, round(pairs))


def record_seconds(pairs: int, minutes: float | None, trained_tokens: int) -> float:
    """Guess how long it takes to learn from a corpus of so many pairs."""
    learned = min(pairs, affordable_pairs(trained_tokens, minutes))
    return SECONDS_A_PAIR * learned if pairs >= FEWEST_PAIRS else 0


def write_record(
    folder: Path, corpus: Corpus, valid: Corpus, translator: Translator, most_pairs: int
) -> None:
    """Learn each pair of languages, unless the model's own lexicon for it comes from as many pairs."""
    earlier, parts = translator.lexicons(), corpus.by_languages()
    lexicons: dict[str, Lexicon] = {}
    for languages, part in parts.items():
        name = " ".join(translator.between(*languages).pair)
        rows, lexicon = part.sample(most_pairs // len(parts)), earlier.get(name)
        if len(rows) > (lexicon.pairs if lexicon else 0):
            own = valid.by_languages().get(languages)
            codes = shortest_code(languages[0]), shortest_code(languages[1])
            lexicon = (
                learn_lexicon(
                    pairs_of(rows),
                    pairs_of(own.sample(min(MOST_HELD_OUT, len(rows) // 8))) if own else [],
                    codes,
                )
                or lexicon
            )
        lexicons |= {name: lexicon} if lexicon else {}
    if not lexicons:
        (folder / CHECKS_FILE).unlink(missing_ok=True)
    elif lexicons != earlier or not (folder / CHECKS_FILE).exists():
        record = {"version": VERSION, "lexicons": {name: asdict(one) for name, one in lexicons.items()}}
        write_text(folder / CHECKS_FILE, json.dumps(record, ensure_ascii=False, separators=(",", ":")))


def pairs_of(corpus: Corpus) -> list[Pair]:
    return list(zip(corpus.column("source"), corpus.column("target"), strict=True))


def as_prose(pairs: list[Pair]) -> list[Pair]:
    """Each source is given once."""
    fitting = (pair for pair in pairs if max(map(len, pair)) <= LONGEST)
    proses = {prose_of(Segment((source,))): prose_of(Segment((target,))) for source, target in fitting}
    return [pair for pair in proses.items() if all(map(WORD.search, pair))]


def learn_lexicon(corpus: list[Pair], valid: list[Pair], languages: Pair) -> Lexicon | None:
    """There is none for a corpus that is too small to learn from."""
    vocabulary = set(WORD.findall(" ".join(source for source, _ in corpus[:USUAL_PAIRS])))
    if len(vocabulary) < FEWEST_WORDS or len(pairs := as_prose(corpus)) < FEWEST_PAIRS:
        return None
    random.Random(0).shuffle(pairs)
    held_out, pairs = pairs[: (size := min(MOST_HELD_OUT, len(pairs) // 8))], pairs[size:]
    words = [[WORD.findall(text.replace("’", "'")) for text in texts] for texts in zip(*pairs, strict=True)]
    source, target = (Side(dict.fromkeys(stems, ())) for stems in choose_stems(words))
    lexicon = Lexicon((source, target), find_links(*map(stemmed, (source, target), words)), pairs=len(corpus))
    learn_habits(lexicon, pairs[:MOST_FOR_HABITS])
    source.negations, target.negations = learn_negations(pairs, languages)
    lexicon.detectors = fit_detectors(lexicon, held_out, as_prose(valid))
    return lexicon


def choose_stems(words: list[list[list[str]]]) -> Iterator[list[str]]:
    """Give each side's: the longest start of each word that is frequent enough for its length."""
    counts = [Counter(chain.from_iterable(map(set, sentences))) for sentences in words]
    starts = list(map(count_starts, counts))
    small = [{word[:USUAL_STEM] for word in own if not word[0].isupper()} for own in counts]
    for side, own in enumerate(starts):
        words_only = (word.lower() for word in counts[side] if len(word) < 3 or not word.isdigit())
        stems = {longest_start(word, own) for word in words_only} - {UNKNOWN}
        rare = {stem for stem in stems if own[stem] < MANY}
        names = rare - small[side]
        if len(names) > NOUNS_HAVE_CAPITALS * len(rare) and not is_mostly_names(names, starts[1 - side]):
            names = {stem for stem in names if starts[1 - side][stem]} - small[1 - side]
        yield sorted(stems - names)


def longest_start(word: str, counts: Counter[str]) -> str:
    least = {size: SOME if size == USUAL_STEM else MANY for size in STEM_LENGTHS}
    return next((word[:size] for size in least if counts[word[:size]] >= least[size]), UNKNOWN)


def is_mostly_names(stems: set[str], others: Mapping[str, int]) -> bool:
    return sum(bool(others[stem]) for stem in stems) > len(stems) / 2


def count_starts(words: Counter[str]) -> Counter[str]:
    counts = Counter[str]()
    for word, number in words.items():
        for start in {word.lower()[:size] for size in STEM_LENGTHS}:
            counts[start] += number
    return counts


def stemmed(side: Side, sentences: list[list[str]]) -> tuple[list[str], ...]:
    """Each sentence opens with the empty word, which stands for whatever has no partner."""
    stems = cache(lambda word: list(filter(None, side.stems(word.lower()))))
    return tuple([UNKNOWN, *chain.from_iterable(map(stems, words))] for words in sentences)


def find_links(*sides: tuple[list[str], ...]) -> dict[str, dict[str, int]]:
    """Train IBM model 1 in both directions, each on the links that the two agree on (Liang et al., 2006)."""
    stems, ids, lengths = zip(*map(numbered, sides), strict=True)
    borders = [np.concatenate([[0], own.cumsum()]) for own in lengths]
    # The cells are held a block at a time, and as small numbers, to spare memory.
    blocks: list[tuple[list[np.ndarray], np.ndarray, np.ndarray]] = []
    for first in range(0, len(lengths[0]), BLOCK):
        sizes = [own[first : first + BLOCK] for own in lengths]
        here, there = facing_places(*sizes)
        keys = ids[0][here + borders[0][first]] * len(stems[1]) + ids[1][there + borders[1][first]]
        keys, key_of = np.unique(keys, return_inverse=True)
        blocks.append((sizes, keys, key_of.astype(np.int32)))
    entries = np.unique(np.concatenate([keys for _, keys, _ in blocks]))
    sources, targets = np.divmod(entries, len(stems[1]))
    is_real, tables = (sources > 0) & (targets > 0), np.ones((2, len(entries)))
    for agreeing in (False, *[True] * (ROUNDS - 1)):
        counts = np.zeros_like(tables)
        for sizes, keys, key_of in blocks:
            places = np.searchsorted(entries, keys)
            shares = tables[:, places][:, key_of]
            for share, explained in zip(shares, facing_places(*sizes)[::-1], strict=True):
                share /= np.bincount(explained, share)[explained]
            if agreeing:
                shares = np.where(is_real[places][key_of], np.sqrt(shares.prod(0)), shares)
            counts[:, places] += [np.bincount(key_of, share) for share in shares]
        totals = [
            np.bincount(given, own)[given] for given, own in zip((sources, targets), counts, strict=True)
        ]
        tables = counts / (np.array(totals) + 1) + 1e-12
    # A link that one pair alone made would tell of that pair.
    rarer = np.minimum(np.bincount(ids[0])[sources], np.bincount(ids[1])[targets])
    strengths = (counts[0] - 0.3) / rarer
    links = defaultdict[str, dict[str, int]](dict)
    for at in np.flatnonzero(is_real & (counts[0] > 1.01) & (strengths > WEAKEST_LINK)):
        strength = round(100 * min(1, strengths[at] / FULL_LINK) ** 0.5)
        links[stems[0][sources[at]]][stems[1][targets[at]]] = strength
    return dict(sorted(links.items()))


def learn_habits(lexicon: Lexicon, pairs: list[Pair]) -> None:
    """For each side and stem, tally each of its habits as a sum and a count."""
    tallies = [defaultdict[str, list[list[float]]](usual_tally) for _ in lexicon.sides]

    def add(tally: list[float], value: float) -> None:
        tally[0] += value
        tally[1] += 1

    for at, pair in enumerate(pairs):
        for own, words, other in zip(tallies, lexicon.align(*pair), pair[::-1], strict=True):
            letters = other.lower()
            for word in words:
                linked, _, copied, kept, small = own[word.key]
                add(linked, word.cover)
                add(kept if word.text[0].isupper() else copied, is_copied(word, letters))
                if not word.is_first:
                    add(small, not word.text[0].isupper())
        if at % 4 == 0:
            for own, words in zip(tallies, lexicon.align(pair[0], pairs[at - 1][1]), strict=True):
                for word in words:
                    add(own[word.key][1], word.cover)
    for side, own in zip(lexicon.sides, tallies, strict=True):
        keys = sorted({*side.habits, *own})
        side.habits = {key: [round(total / number, 2) for total, number in own[key]] for key in keys}
        side.look_up.cache_clear()


def usual_tally() -> list[list[float]]:
    usual = Habits()
    return [
        [usual.linked * PRIOR, PRIOR],
        [usual.by_chance * 2, 2],
        [0.3, 1],
        [0.3, 1],
        [usual.small / 2, 0.5],
    ]
