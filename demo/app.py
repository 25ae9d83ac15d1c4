"""The page: a text or a file in, its translation out, and a look at how the model got there."""

import json
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from .actions import MOST_BEAMS, MOST_CHARACTERS, MOST_MEGABYTES, Actions
from .views import INVITATION, NO_TRANSLATION, NOTHING_YET, about_the_model, heading, signed_scores, too_large

HERE = Path(__file__).parent
MOST_AT_ONCE = 32  # Visitors whose sentences may share a batch.
PRIVATE: dict[str, Any] = {"api_visibility": "private"}


def show_if_current(answer: gr.JSON, asked: list[Any], views: list[Any], blanks: list[str | None]) -> None:
    """This runs in the browser whenever the answer or what was asked changes, so they are never out of step.

    Gradio's own cancelling can come too late, and drop the next click.
    """
    script = (
        "(answer, ...now) =>"
        " JSON.stringify(answer?.asked) === JSON.stringify(now.map((one) => one?.path ?? one ?? ''))"
        f" ? answer.views : {json.dumps(blanks)}"
    )
    # An upload button has no change event.
    changes = [one.upload if isinstance(one, gr.UploadButton) else one.change for one in (answer, *asked)]
    gr.on(changes, None, [answer, *asked], views, js=script, trigger_mode="multiple")


def language_menus(translator: Any) -> tuple[list[gr.Dropdown], gr.Button | None]:
    """There are none for a model that has one pair. The button swaps them, if the model goes both ways."""
    languages = translator.languages
    if (languages.usual and not languages.pairs) or len(languages.sources) * len(languages.targets) == 1:
        return [], None
    pairs = [tuple(key.split()) for key in languages.pairs or languages.prefixes]
    swaps = (
        any(pair[::-1] in pairs for pair in pairs)
        if pairs
        else len({*languages.sources} & {*languages.targets}) > 1
    )
    menus, swap = list[gr.Dropdown](), None
    with gr.Row(elem_id="languages"):
        for side, (label, known) in enumerate((("From", languages.sources), ("To", languages.targets))):
            codes = [code for code in known if not pairs or any(pair[side] == code for pair in pairs)]
            taken = [menu.value for menu in menus]
            first = min(codes, key=lambda code: (code in taken, known[code].base != "en"), default=None)
            first = (
                pairs[0][side] if pairs else first
            )  # The examples are in the first pair's source language.
            if side and swaps:
                swap = gr.Button("⇄ Swap", scale=0, min_width=80, size="md", elem_id="swap")
            choices = sorted((f"{known[code].name} ({code})", code) for code in codes)
            menus.append(gr.Dropdown(choices, value=first, label=label, min_width=110, elem_id=label.lower()))
    return menus, swap


def build_app(translator: Any, documents: Any, about: Any, teaching: Any = None) -> gr.Blocks:
    """Build the page. `about` has the keys of the model's about.json as attributes."""
    download = gr.File(
        label="Translated file", interactive=False, height=110, elem_id="download", render=False
    )
    actions, (source, target) = Actions(translator, documents, download, teaching), about.languages
    with gr.Blocks(title=f"{source} → {target}", analytics_enabled=False, delete_cache=(600, 3600)) as app:
        gr.HTML(heading(source, target, about), padding=False)
        menus, swap = language_menus(translator)
        with gr.Tab("Text"):
            with gr.Row(equal_height=True):
                hint = f"Type or paste up to {MOST_CHARACTERS:,} characters. Shift+Enter translates."
                text = gr.Textbox(
                    label="Text" if menus else source,
                    placeholder=hint,
                    lines=6,
                    max_lines=16,
                    min_width=280,
                    elem_id="source",
                )
                with gr.Column(min_width=280, elem_id="pane"):
                    gr.HTML(
                        f"<span>{escape('Translation' if menus else target)}</span>",
                        padding=False,
                        elem_id="target",
                    )
                    translation = gr.HTML(NO_TRANSLATION, padding=False, elem_id="translation")
                    if teaching:
                        add_correcting(actions, text, translation, menus)
            button = gr.Button("Translate", variant="primary")
            with gr.Row(elem_id="examples"):
                examples = [gr.Button(one, size="sm", scale=0, min_width=0) for one in about.examples]
        with gr.Tab("Document"):
            gr.HTML(
                f'<p class="quiet">Up to {MOST_MEGABYTES} MB: {" ".join(documents.SUFFIXES)}</p>',
                padding=False,
            )
            with gr.Row():
                # With `file_types`, Gradio would refuse a file by itself, in a note that outlasts the file.
                upload = gr.UploadButton("Choose a file", elem_id="upload")
                file_button = gr.Button("Translate the file", variant="primary", elem_id="translate-file")
            gr.HTML(too_large(MOST_MEGABYTES), padding=False)
            chosen = gr.HTML(padding=False, elem_id="chosen")
            status = gr.HTML(padding=False, elem_id="status")
            download.render()
        with gr.Accordion("Glossary", open=False) as glossary_panel:
            hint = "One on each line, as in: slide = Folie"
            glossary = gr.Textbox(
                label="Terms that the translation must use", placeholder=hint, lines=3, elem_id="glossary"
            )
        with gr.Accordion("Technical details", open=False) as details_panel:
            hint = "How many translations are weighed at once"
            beams = gr.Slider(1, MOST_BEAMS, 5, step=1, label="Beam size", info=hint)
            with gr.Row():
                alternatives, attention = (
                    gr.HTML(NOTHING_YET, label=label, show_label=True, container=True, elem_id=name)
                    for name, label in (
                        ("alternatives", "Alternatives"),
                        ("attention", "Where the model looked"),
                    )
                )
            gr.HTML(signed_scores(about), padding=False, elem_id="signatures")
        gr.HTML(about_the_model(about), padding=False, elem_id="about")

        options: list[Any] = [beams, glossary, *menus]
        answer = gr.JSON(visible="hidden")
        ask: dict[str, Any] = {"fn": actions.show, "inputs": [text, *options], "outputs": answer, **PRIVATE}
        ask |= {"show_progress": "full", "show_progress_on": translation, "trigger_mode": "always_last"}
        gr.on([button.click, text.submit], **ask)
        for example in examples:
            example.click(lambda label: label, example, text, show_progress="hidden", **PRIVATE).then(**ask)
        asked: list[Any] = [text, *options]
        views = [translation, alternatives, attention]
        show_if_current(answer, asked, views, [NO_TRANSLATION, NOTHING_YET, NOTHING_YET])
        if swap:
            swap.click(
                None,
                [*menus, text],
                [*menus, text],
                js="(from, to, text) => [to, from, hubmtShown() || text]",
            )

        file_answer, file_asked = gr.JSON(visible="hidden"), [upload, *options]
        converting = file_button.click(
            actions.show_file,
            file_asked,
            file_answer,
            show_progress="hidden",
            trigger_mode="multiple",
            **PRIVATE,
        )
        converting.failure(None, None, file_answer, js="() => [null]")
        show_if_current(file_answer, file_asked, [download, status], [None, ""])
        upload.upload(lambda file: f"<p>{escape(Path(file).name)}</p>", upload, chosen, **PRIVATE)
        app.load(None, asked, [glossary_panel, details_panel, *asked], js="(...usual) => hubmtRecall(usual)")
        typed = [one.change for one in asked]
        gr.on(typed, None, asked, js="(...now) => hubmtRemember(now)", trigger_mode="multiple")
        add_endpoints(actions, menus)
    return app.queue(max_size=100, default_concurrency_limit=MOST_AT_ONCE)


def add_correcting(
    actions: Actions, text: gr.Textbox, translation: gr.HTML, menus: list[gr.Dropdown]
) -> None:
    """The visitor types in the translation itself. style.css shows this only while there is one."""
    with gr.Column(elem_id="correcting"):
        status = gr.HTML(INVITATION, padding=False, elem_id="corrected")
        key = gr.Textbox(label="Key", type="password", visible=bool(actions.teaching.key), elem_id="key")
        save = gr.Button("Save correction", size="md", elem_id="save")
    inputs = [text, gr.Textbox(visible=False), key, *menus]
    typed = "(text, _, ...rest) => [text, hubmtShown(), ...rest]"
    save.click(actions.correct, inputs, status, js=typed, show_progress="hidden", **PRIVATE)
    translation.change(None, None, status, js=f"() => {json.dumps(INVITATION)}")


def add_endpoints(actions: Actions, menus: list[gr.Dropdown]) -> None:
    """The API has components of its own, so that the page may change and it stays as it is."""
    beams, never = (
        gr.Slider(1, MOST_BEAMS, 5, step=1, label="Beam size", visible=False),
        gr.Button(visible=False),
    )
    for action, kind in ((actions.translate, gr.Textbox), (actions.translate_file, gr.File)):
        never.click(
            action, [kind(visible=False), beams, *menus], kind(visible=False), api_name=action.__name__
        )


def launch(
    app: gr.Blocks, host: str | None = None, port: int | None = None, background: bool = False
) -> None:
    """With no `host` it listens where Gradio is told to, as on a Space, and else on loopback."""
    fonts: Any = ["system-ui", "sans-serif"]  # The viewer's own: they cover the viewer's scripts.
    app.launch(
        server_name=host,
        server_port=port,
        share=False,
        prevent_thread_lock=background,
        ssr_mode=False,
        max_file_size=MOST_MEGABYTES * 2**20,
        footer_links=["api"],
        theme=gr.themes.Default(
            primary_hue="indigo", neutral_hue="slate", font=fonts, font_mono=["ui-monospace", "monospace"]
        ),
        css_paths=HERE / "style.css",
        head=f"<script>{(HERE / 'page.js').read_text(encoding='utf-8')}</script>",
    )
