"""Choose the columns of a table with no known header, unless its first row may be a header after all."""

from hubmt.corpus.formats.columns import NAME_THE_COLUMNS, ROLES, candidate_columns, choose_columns, listed
from hubmt.corpus.formats.labels import mentions, names_a_language, names_in_part, words
from hubmt.corpus.options import MissingLanguageError, ReadOptions
from hubmt.languages import shortest_code
from hubmt.messages import HubmtError, count

# Enough to suspect a header, but not to choose a column by.
ROLE_HINTS = (
    ROLES[0] | {"input", "quelle", "quelltext", "ausgangstext", "origen", "fuente", "origem", "原文"},
    ROLES[1]
    | {"output", "translated", "reference", "ziel", "zieltext", "übersetzung", "cible", "traduction"}
    | {"destino", "traducción", "tradução", "译文", "訳文"},
)
ENOUGH_TO_IDENTIFY = 200  # Characters.


def headerless_columns(rows: list[list[str]], options: ReadOptions, where: str) -> list[int]:
    labels = rows[0]
    if options.by_language:
        raise MissingLanguageError(f"{where} names no column for {' and '.join(options.languages)}.")
    if options.by_number:
        return choose_columns([""] * len(labels), options, where)
    sides = candidate_columns(labels, options)
    places = [place for place, label in enumerate(labels) if label]
    half_named = any(sides) or all(names_a_language(labels[place]) for place in places)
    if (half_named or any(options.columns)) and not all(sides):
        choose_columns(labels, options, where)  # It refuses, and says which side is missing.
    if len(places) != 2 or all(sides):
        raise HubmtError(
            f"{where} has {count(len(places), 'column')} ({listed(labels)}) and no header for "
            f"{' and '.join(options.languages)}. {NAME_THE_COLUMNS}, by name or by number from 1."
        )
    first = [labels[place] for place in places]
    if not (all(label[-1] in ".!?。！？" for label in first) and any(len(words(one)) > 2 for one in first)):
        if hints_at_sides(first, options):
            raise HubmtError(
                f"{where} looks like a header ({listed(first)}), but does not say clearly which column is "
                f"{options.source_lang}. {NAME_THE_COLUMNS}, or by number if this row is a pair."
            )
        if is_swapped([" ".join(row[at] for row in rows[1:] if at < len(row)) for at in places], options):
            raise HubmtError(
                f"{where} is no header that names the languages ({listed(first)}), and the text below it "
                f"reads as {options.target_lang} before {options.source_lang}. {NAME_THE_COLUMNS}."
            )
    return places


def hints_at_sides(labels: list[str], options: ReadOptions) -> bool:
    """Tell whether two cells point to opposite sides, as a header's do and a pair's do not."""
    codes = options.languages
    languages = [{side for side in (0, 1) if mentions(label, codes[side], codes)} for label in labels]
    roles = [{side for side in (0, 1) if ROLE_HINTS[side] & set(words(label))} for label in labels]
    opposed = ([{0}, {1}], [{1}, {0}])
    if any(len(words(label)) > 4 for label in labels):  # In running text the weaker signs occur by chance.
        return languages in opposed or roles in opposed
    either = [one or other for one, other in zip(languages, roles, strict=True)]
    return any(hints in opposed for hints in (languages, roles, either)) or any(
        names_in_part(label, codes[side], codes) and side not in other
        for label, other in zip(labels, reversed(languages), strict=True)
        for side in (0, 1)
    )


def is_swapped(columns: list[str], options: ReadOptions) -> bool:
    """Tell whether the text has the languages the wrong way round."""
    from py3langid import classify  # Slow to load.

    found = [shortest_code(classify(text)[0]) for text in columns]
    source, target = map(shortest_code, options.languages)
    misplaced = (found[0] == target) + (found[1] == source)
    # The identifier lacks many languages, so in enough text one column out of place will do.
    needed = 1 if min(map(len, columns)) >= ENOUGH_TO_IDENTIFY else 2
    return misplaced >= needed and found[0] != source and found[1] != target
