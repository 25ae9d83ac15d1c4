"""`hubmt.translate` and `hubmt.align` are the commands of those names, as functions."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hubmt.arguments import Count
from hubmt.files import Location, output_file, user_path
from hubmt.loading import load
from hubmt.loading.folders import EMBEDDED
from hubmt.messages import HubmtError


def translate(
    text: Location | Iterable[str],
    *,
    output: Location | None = None,
    model: Location = EMBEDDED,
    learn: Location | None = None,
    engine: str = "auto",
    device: Any = None,
    threads: Count | None = None,
    **options: Any,
) -> str | list[str] | Path:
    """Load a model and translate a text or a list of them. With an `output`, `text` is a file's name.

    `options` are those of the translator's `translate` or `translate_file`.
    """
    translator: Any = load(model, device=device, threads=threads, engine=engine, learn=learn)
    if output is None:
        return translator.translate(text, **options)
    return translator.translate_file(text, output, **options)


def align(
    sentence: str,
    *,
    output: Location,
    model: Location = EMBEDDED,
    source_lang: str | None = None,
    target_lang: str | None = None,
    beams: Count = 5,
) -> str:
    """Draw the model's attention in the picture `output`, and return the translation."""
    from hubmt.scoring.heat_map import attention_of, draw_heat_map  # Matplotlib is slow to import.

    if (picture := user_path(output)).suffix.lower() not in (".png", ".svg"):
        raise HubmtError(f"--output {output} is no picture's name. End it in .png or .svg.")
    if any("\ud800" <= character <= "\udfff" for character in sentence):
        raise HubmtError("the sentence is not UTF-8. Set the terminal to UTF-8.")
    with output_file("--output", picture):
        translator = load(model).between(source_lang, target_lang)
    translation, alignment = attention_of(translator, sentence.strip(), beams)
    draw_heat_map(alignment, picture)
    return translation
