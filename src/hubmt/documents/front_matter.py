"""Translate the texts among the settings that a site generator reads at the top of a page."""

import json
from typing import Any

import regex
import tomlkit
import yaml

from .document import LANGUAGE, DocumentError, Job, spliced
from .prose import translate_string

# YAML opens with a key. After a blank line, "Note: ..." is rather a paragraph below a rule.
FRONT_MATTER = regex.compile(
    r"""(?|(\+\+\+|---(?=[ \t]*\n(?:(?:#.*\n)*+[\w"'][^\n:]*:|(?:#.*\n|[ \t]*\n)*+[a-z_][\w-]*:)))[ \t]*\n"""
    r"((?s:.)*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|$)"
    # Pelican's and MultiMarkdown's has no rules around it.
    r"|()(?=(?:.+\n){0,30}?[Tt]itle:)((?:[\w-]+:.*\n(?: {4}.*\n)*+){2,}+)(?=\n|$))"
)
FRONT_TEXTS = ("title", "subtitle", "description", "summary", "excerpt", "linkTitle", "sidebar_label")


def translate_front_matter(text: str, job: Job) -> tuple[str, str]:
    """Give the new front matter, if there is any, and the rest of the page."""
    if not (front := FRONT_MATTER.match(text)):
        return "", text
    try:
        new = {"---": translate_yaml, "+++": translate_toml, "": translate_bare}[front[1]](front[2], job)
    except (yaml.YAMLError, tomlkit.exceptions.TOMLKitError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 2 if mark else getattr(error, "line", 1) + 1
        raise DocumentError(f"has front matter that cannot be read, at line {line:,}. Correct it.") from error
    return spliced(front[0], [(*front.span(2), new)]), text[front.end() :]


def translate_yaml(source: str, job: Job) -> str:
    tree, changes = yaml.compose(source, yaml.SafeLoader), []
    for key, value in tree.value if isinstance(tree, yaml.MappingNode) else ():
        start, end = value.start_mark.index, len(source[: value.end_mark.index].rstrip())
        is_text = value.tag.endswith(":str") and not source.startswith(("&", "!"), start)  # No anchor or tag.
        if new := front_value(key.value, value.value if is_text else None, job):
            changes.append((start, end, json.dumps(new, ensure_ascii=False)))
    return spliced(source, changes)


def translate_toml(source: str, job: Job) -> str:
    table = tomlkit.parse(source)
    table.update({key: new for key, value in table.unwrap().items() if (new := front_value(key, value, job))})
    return table.as_string()


def translate_bare(source: str, job: Job) -> str:
    return regex.sub(
        r"(?m)(?<=^([\w-]+):[^\S\n]*)\S.*(?:\n {4}.*)*",
        lambda value: front_value(value[1].lower(), value[0], job) or value[0],
        source,
    )


def front_value(key: str, value: Any, job: Job) -> str | None:
    """Return the new value, if it changes."""
    text = new = value.strip() if isinstance(value, str) else ""
    if key in FRONT_TEXTS and text:
        new = translate_string(text, job)
    elif key in ("lang", "language") and LANGUAGE.fullmatch(text):
        new = job.options.language_tag
    else:
        job.pass_over("settings in the front matter")
    return None if new == text else new
