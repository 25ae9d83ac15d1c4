"""The page: a text or a file in, its translation out, and a look at how the model got there."""

from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import gradio as gr

from .views import NOTHING_YET, TOO_LONG, alternatives_list, heading, heat_map, scores_and_limits

MOST_CHARACTERS = 5000
MOST_KILOBYTES = 200
MOST_BEAMS = 10
SUFFIXES = (".txt", ".srt", ".vtt")
# `documents.read`. It is handed in, since its package has another name in a Space.
Read = Callable[[str, list[str]], Any]
Code = str | None


class Actions:
    """Each button's action checks its input, since the API can be called without the page."""

    def __init__(self, translator: Any, read: Read) -> None:
        self.translator, self.read = translator, read

    def between(self, source_lang: str | None, target_lang: str | None) -> Any:
        try:
            return self.translator.between(source_lang, target_lang)
        except ValueError as error:
            raise refusal(escape(str(error)[0].upper() + str(error)[1:])) from error

    def translate(self, text: str, beams: int = 5, source_lang: Code = None, target_lang: Code = None) -> str:
        """Translate a text. Its lines, addresses, numbers and placeholders are kept."""
        if len(text := text or "") > MOST_CHARACTERS:
            raise refusal(
                f"The text has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. "
                "Shorten it, or upload it as a file."
            )
        return self.between(source_lang, target_lang).translate(text, checked(beams))

    def explain(
        self, text: str, beams: int, source_lang: Code = None, target_lang: Code = None
    ) -> tuple[str, str]:
        """Show the alternatives and the heat map for the text's first sentence."""
        translator = self.between(source_lang, target_lang)
        sentence = next(iter(translator.sentences((text or "")[:MOST_CHARACTERS])), None)
        if sentence is None:
            return NOTHING_YET, NOTHING_YET
        if not (found := translator.alternatives(sentence, checked(beams))):
            return TOO_LONG, TOO_LONG
        alignment = translator.align(sentence, next(iter(found)))
        return alternatives_list(sentence, found), heat_map(alignment)

    def translate_file(
        self, file: str | None, beams: int = 5, source_lang: Code = None, target_lang: Code = None
    ) -> str:
        """Translate a UTF-8 text file, or subtitles in SRT or WebVTT."""
        if not file or (path := Path(file)).suffix.lower() not in SUFFIXES:
            raise refusal(f"Choose a file that ends in {', '.join(SUFFIXES)}.")
        if path.stat().st_size > MOST_KILOBYTES * 1024:
            raise refusal(f"The file is larger than {MOST_KILOBYTES} kB. Divide it into parts.")
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise refusal("The file is not UTF-8 text. Save it as UTF-8 and upload it again.")
        try:
            document = self.read(path.name, text.split("\n"))
        except ValueError as error:
            raise refusal(f"The file {error}") from error
        translator = self.between(source_lang, target_lang)
        lines = document.write(translator.translate(document.segments, checked(beams)))
        # Beside the upload, so that it is deleted with the rest of Gradio's cache.
        result = Path(
            mkdtemp(dir=path.parent),
            f"{path.stem}.{target_lang or translator.config.target_lang or translator.pair[1]}{path.suffix}",
        )
        result.write_bytes("\n".join(lines).encode())
        return str(result)


def refusal(message: str) -> gr.Error:
    return gr.Error(message, title="Not translated", print_exception=False)


def checked(beams: Any) -> int:
    if beams not in range(1, MOST_BEAMS + 1):
        raise refusal(f"The beam size must be a whole number from 1 to {MOST_BEAMS}.")
    return int(beams)


def controls(action: str) -> tuple[gr.Slider, gr.Button]:
    with gr.Row(equal_height=True):
        hint = "How many translations are weighed at once"
        beams = gr.Slider(1, MOST_BEAMS, 5, step=1, label="Beam size", info=hint, min_width=280)
        return beams, gr.Button(action, variant="primary", min_width=280)


def language_menus(translator: Any) -> list[gr.Dropdown]:
    """There are none for a model that has one pair, or that was fine-tuned on one."""
    languages = translator.languages
    if (languages.usual and not languages.pairs) or len(languages.sources) * len(languages.targets) == 1:
        return []
    menus: list[gr.Dropdown] = []
    with gr.Row():
        for side, (label, known) in enumerate((("From", languages.sources), ("To", languages.targets))):
            choices = sorted((f"{one.name} ({code})", code) for code, one in known.items())
            taken = [menu.value for menu in menus]
            first = min(known, key=lambda code: (code in taken, known[code].base != "en"), default=None)
            if languages.pairs:  # The examples are in the first pair's source language.
                first = languages.trained[0][side]
                choices = [
                    one for one in choices if any(key.split()[side] == one[1] for key in languages.pairs)
                ]
            menus.append(gr.Dropdown(choices, value=first, label=label, min_width=140, elem_id=label.lower()))
    return menus


def build_app(translator: Any, read: Read, about: Any) -> gr.Blocks:
    """Build the page. `about` has the keys of the model's about.json as attributes."""
    actions, (source, target) = Actions(translator, read), about.languages
    with gr.Blocks(title=f"{source} → {target}", analytics_enabled=False, delete_cache=(600, 3600)) as app:
        gr.HTML(heading(source, target, about), padding=False)
        menus = language_menus(translator)
        with gr.Tab("Text"):
            with gr.Row(equal_height=True):
                box = partial(gr.Textbox, lines=4, max_lines=16, min_width=280)
                hint = f"Type or paste up to {MOST_CHARACTERS:,} characters"
                text = box(label=source, placeholder=hint, elem_id="source")
                translation = box(label=target, interactive=False, buttons=["copy"], elem_id="translation")
            beams, button = controls("Translate")
            if about.examples:
                gr.Examples(about.examples, text, example_labels=about.examples, elem_id="examples")
            with gr.Row():
                with gr.Column(min_width=320), gr.Accordion("Alternative translations"):
                    alternatives = gr.HTML(NOTHING_YET, elem_id="alternatives")
                with gr.Column(min_width=320), gr.Accordion("Where the model looked"):
                    attention = gr.HTML(NOTHING_YET, elem_id="attention")
        with gr.Tab("File"):
            with gr.Row(equal_height=True):
                label = f"Text or subtitles ({', '.join(SUFFIXES)}), up to {MOST_KILOBYTES} kB"
                upload = gr.File(label=label, file_types=list(SUFFIXES), min_width=280, elem_id="upload")
                download = gr.File(
                    label="Translated file", interactive=False, min_width=280, elem_id="download"
                )
            file_beams, file_button = controls("Translate the file")
        gr.HTML(scores_and_limits(about), padding=False, elem_id="about")

        gr.on(
            [button.click, text.submit],
            actions.translate,
            [text, beams, *menus],
            translation,
            api_name="translate",
        ).success(actions.explain, [text, beams, *menus], [alternatives, attention], api_visibility="private")
        file_button.click(
            actions.translate_file, [upload, file_beams, *menus], download, api_name="translate_file"
        )
    return app.queue(max_size=100)


def launch(app: gr.Blocks, host: str | None = None, port: int | None = None) -> None:
    """With no `host` it listens where Gradio is told to, as on a Space, and else on loopback."""
    fonts: Any = ["system-ui", "sans-serif"]  # The viewer's own: they cover the viewer's scripts.
    app.launch(
        server_name=host,
        server_port=port,
        share=False,
        ssr_mode=False,
        max_file_size=MOST_KILOBYTES * 1024,
        footer_links=["api"],
        theme=gr.themes.Default(
            primary_hue="indigo", neutral_hue="slate", font=fonts, font_mono=["ui-monospace", "monospace"]
        ),
        css_paths=Path(__file__).with_name("style.css"),
    )
