"""Say in plain words what a model's scores mean. The terminal, the report, the card and the demo all do."""

from typing import Any

# From this chrF on, a rough word for what the translations are good for.
READINGS = {
    60: "Many translations of such text are right, or need only small corrections.",
    45: "The translations of such text are drafts. Expect to correct most of them.",
    30: "The translations give only a rough idea of such text.",
    0: "The output is too weak to be shown as a translation: most of it is wrong.",
}
USUAL_LENGTHS = 0.85, 1.15


def verdict(chrf: float, copy_chrf: float | None = None, length_ratio: float | None = None) -> str:
    words = next(words for least, words in READINGS.items() if chrf >= least)
    if copy_chrf is not None and chrf <= copy_chrf:
        words = "The output is no better than a plain copy of the source, so it is no translation."
    if length_ratio is not None and length_ratio < USUAL_LENGTHS[0]:
        words += " The output is much shorter than the references, so it probably leaves things out."
    elif length_ratio is not None and length_ratio > USUAL_LENGTHS[1]:
        words += " The output is much longer than the references, which raises chrF whatever it says."
    return words


def beside_the_scores(
    length_ratio: float | None,
    copy_chrf: float | None = None,
    names_kept: float | None = None,
    numbers_kept: float | None = None,
) -> str:
    """Give those figures that are known. An earlier release stored none of them."""
    figures: dict[str, Any] = {
        "Length ratio {:.2f}.": length_ratio,
        "A plain copy of the source gets chrF {:.2f}.": copy_chrf,
        "Names kept: {:.1%}.": names_kept,
        "Numbers kept: {:.1%}.": numbers_kept,
    }
    return " ".join(words.format(value) for words, value in figures.items() if value is not None)
