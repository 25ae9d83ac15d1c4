"""How each kind of pretrained model is told its languages, and how it gains one."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from langcodes import Language as Tag

from hubmt.families import Tokenizer
from hubmt.languages import matching_code, plain_name, shortest_code, subtags
from hubmt.messages import say
from hubmt.modeling.languages import UNKNOWN, Language, Languages


class Kind(NamedTuple):
    name: str
    tag: str  # A regular expression for a language's token. Its group is the model's code for the language.
    new_tag: Callable[[str], str]
    source_template: str
    target_template: str  # Here `$start` is the config's first token for the decoder.
    fixed_sources: bool = False  # The stock tokenizer fails on a source language that is not in its list.


def nllb_tag(code: str) -> str:
    language = Tag.make(shortest_code(code))
    stated = [part.title() for part in subtags(code)[1:] if len(part) == 4]
    three_letters = language.to_alpha3() if language.is_valid() else language.language
    return f"{three_letters}_{stated[0] if stated else language.maximize().script}"


def mbart_tag(code: str) -> str:
    return f"{''.join(subtags(code))}_XX"


TAG_FIRST, MBART_TAG = ("$source $A </s>", "$start $target $A </s>"), r"([a-z]{2,}_[A-Z]{2})"
# By the tokenizer's class, since two of the networks each have two.
KINDS = {
    "MarianTokenizer": Kind("Marian", r">>(\S+)<<", ">>{}<<".format, "$target $A </s>", "$start $A </s>"),
    "M2M100Tokenizer": Kind("M2M-100", r"__([A-Za-z][\w-]*)__", "__{}__".format, *TAG_FIRST, True),
    "NllbTokenizer": Kind("NLLB", r"([a-z]{2,}_[A-Z][a-z]{3})", nllb_tag, *TAG_FIRST),
    "MBartTokenizer": Kind("mBART", MBART_TAG, mbart_tag, "$A </s> $source", "$target $A </s> $target"),
    "MBart50Tokenizer": Kind("mBART-50", MBART_TAG, mbart_tag, *TAG_FIRST, True),
    "T5Tokenizer": Kind("T5", "(?!)", lambda code: "", "$A </s>", "$start $A </s>"),
}
T5_TASK = re.compile(r"translation_([^_]+)_to_([^_]+)")


def language(code: str, tag: str = "") -> Language:
    return Language(shortest_code(code), plain_name(code), tag)


def find_languages(config: Any, tokenizer: Tokenizer, tokens: list[str], special: set[int]) -> Languages:
    """Read a model's languages off its files, as they are on the Hub."""
    kind, start = KINDS[type(tokenizer).__name__], config.decoder_start_token_id
    # A word may look like a tag, so a tag has to be special. Marian's are not.
    candidates = (
        tokens if kind.name == "Marian" else [tokens[at] for at in sorted(special) if at < len(tokens)]
    )
    found = filter(None, map(re.compile(kind.tag).fullmatch, candidates))
    sources = targets = {tag[1]: language(tag[1], tag[0]) for tag in found}
    source_template, prefixes = kind.source_template, {}
    if kind.name == "Marian":
        sources = named_languages(tokenizer.source_lang)
        if not targets:
            targets, source_template = named_languages(tokenizer.target_lang), "$A </s>"
    elif kind.name == "T5":
        for task, options in (getattr(config, "task_specific_params", None) or {}).items():
            if pair := T5_TASK.fullmatch(task):
                prefixes[" ".join(pair.groups())] = options.get("prefix", "")
        sources, targets = ({key.split()[at]: language(key.split()[at]) for key in prefixes} for at in (0, 1))
    elif kind.fixed_sources:
        sources = {code: one for code, one in targets.items() if code in tokenizer.lang_code_to_id}
    elif getattr(tokenizer, "legacy_behaviour", False):  # NLLB's first tokenizer put the tag last.
        source_template = "$A </s> $source"
    usual_start = tokenizer.pad_token if kind.name in ("Marian", "T5") else tokenizer.eos_token
    first = usual_start if start is None else tokens[start]
    return Languages(
        sources, targets, source_template, kind.target_template.replace("$start", first), prefixes
    )


def named_languages(name: str | None) -> dict[str, Language]:
    """OPUS-MT names a language, a few of them (`de+nl`), or a group (`ROMANCE`, `mul`), which takes any."""
    codes = (name or "mul").split("+")
    if any(code == "mul" or plain_name(code) == code for code in codes):
        return {UNKNOWN: Language("en", name or "any language")}
    return {code: language(code) for code in codes}


def with_pair(languages: Languages, tokenizer: Tokenizer, pair: tuple[str, str]) -> Languages:
    """Make the user's pair the usual one. A language that the model lacks gets a tag, or a T5 prefix."""
    kind, sides, codes = (
        KINDS[type(tokenizer).__name__],
        [dict(languages.sources), dict(languages.targets)],
        [],
    )
    templates = languages.source_template + languages.target_template
    for side, known, code in zip(("source", "target"), sides, pair, strict=True):
        if found := matching_code(code, known):
            codes.append(found)
            continue
        tag = kind.new_tag(code) if f"${side}" in templates else ""
        if tag and side == "source" and kind.fixed_sources:
            spare = next(one for one in reversed(known) if one != matching_code(pair[1], known))
            tag = known.pop(spare).tag
            say(f"note: {kind.name} takes no new source language, so {code} takes over the tag of {spare}.")
        elif UNKNOWN not in known:
            how = f" It is added as {tag}." if tag else ""
            say(
                f"note: the model lacks the {side} language {code}, and has to learn it from your pairs.{how}"
            )
        if not tag and kind.name != "T5":  # Nothing could call up its other languages again.
            known.clear()
        known[code] = language(code, tag)
        codes.append(code)
    source, target = codes
    prefixes = languages.prefixes
    if kind.name == "T5":
        prefix = f"translate {sides[0][source].name} to {sides[1][target].name}: "
        prefixes = prefixes | {f"{source} {target}": prefixes.get(f"{source} {target}", prefix)}
    return replace(languages, sources=sides[0], targets=sides[1], prefixes=prefixes, usual=(source, target))


def only_usual_pair(languages: Languages) -> Languages:
    source, target = languages.choose(None, None, matching_code)
    return replace(
        languages,
        sources={source: languages.sources[source]},
        targets={target: languages.targets[target]},
        prefixes={key: prefix for key, prefix in languages.prefixes.items() if key == f"{source} {target}"},
    )


def usual_tags(languages: Languages) -> list[str]:
    source, target = languages.choose(None, None, matching_code)
    return [languages.sources[source].tag, languages.targets[target].tag]


def stock_codes(languages: Languages, tokenizer: Tokenizer) -> dict[str, str | None]:
    """Give the `src_lang` and `tgt_lang` under which the stock tokenizer writes the usual pair's tags."""
    if not hasattr(tokenizer, "src_lang"):
        return {}
    codes: list[str | None] = [tag.strip("_") for tag in usual_tags(languages)]
    if hasattr(tokenizer, "lang_token_to_id") and codes[1] not in tokenizer.lang_code_to_id:
        codes[1] = None  # M2M-100's would fail on it. `generate` has it from the generation config.
    return dict(zip(("src_lang", "tgt_lang"), codes, strict=True))
