"""How each kind of pretrained model is told its languages, and how it gains one."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from langcodes import Language as Tag

from hubmt.families import Tokenizer
from hubmt.languages import matching_code, plain_name, registry, shortest_code, subtags
from hubmt.messages import HubmtError, say
from hubmt.text.languages import SIDES, UNKNOWN, Language, Languages, Pair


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


def find_tags(tokenizer: Tokenizer) -> tuple[dict[str, Language], dict[str, Language]]:
    """Return the source and the target languages that the tokenizer has tags for."""
    kind = KINDS[type(tokenizer).__name__]
    # A word may look like a tag, so a tag has to be an added token. Marian's are ordinary ones.
    tokens = tokenizer.get_vocab() if kind.name == "Marian" else tokenizer.get_added_vocab()
    tokens = getattr(tokenizer, "lang_token_to_id", {}) | tokens
    found = filter(None, map(re.compile(kind.tag).fullmatch, sorted(tokens, key=tokens.__getitem__)))
    targets = {tag[1]: language(tag[1], tag[0]) for tag in found}
    readable = tokenizer.lang_code_to_id if kind.fixed_sources else targets if kind.name != "Marian" else ()
    return {code: one for code, one in targets.items() if code in readable}, targets


def find_languages(config: Any, generation: Any, tokenizer: Tokenizer) -> Languages:
    """Read a model's languages off its files, as they are on the Hub."""
    kind, (sources, targets) = KINDS[type(tokenizer).__name__], find_tags(tokenizer)
    source_template, prefixes = kind.source_template, {}
    if kind.name == "Marian":
        sources = named_languages(tokenizer.source_lang, groups=True)
        if not targets:
            targets, source_template = named_languages(tokenizer.target_lang, groups=False), "$A </s>"
    elif kind.name == "T5":
        for task, options in (getattr(config, "task_specific_params", None) or {}).items():
            if pair := T5_TASK.fullmatch(task):
                prefixes[" ".join(pair.groups())] = options.get("prefix", "")
        sources, targets = ({key.split()[at]: language(key.split()[at]) for key in prefixes} for at in (0, 1))
    elif getattr(tokenizer, "legacy_behaviour", False):  # NLLB's first tokenizer put the tag last.
        source_template = "$A </s> $source"
    # A model that was made for one target language has its tag as the first token, or as the forced one.
    codes = {one.tag: code for code, one in targets.items()}
    start, forced = (
        None if index is None else tokenizer.convert_ids_to_tokens(index)
        for index in (generation.decoder_start_token_id, generation.forced_bos_token_id)
    )
    default = next((codes[tag] for tag in (start, forced) if tag and tag in codes), None)
    if start is None or start in codes:
        start = tokenizer.pad_token if kind.name in ("Marian", "T5") else tokenizer.eos_token
    target_template = kind.target_template.replace("$start", start)
    return Languages(sources, targets, source_template, target_template, prefixes, default_target=default)


def named_languages(name: str | None, groups: bool) -> dict[str, Language]:
    """OPUS-MT names a language, a few of them (`de+nl`), or a group (`ROMANCE`, `gem`), which takes any."""
    codes = (name or "mul").split("+")
    collections = {code for code in codes if registry().get(code, {}).get("Scope") == "collection"}
    if not name or (groups and any(code in (*collections, "mul") or code[:2].isupper() for code in codes)):
        return {UNKNOWN: Language(UNKNOWN, plain_name(name) if name else "any language")}
    return {code: language(code) for code in codes}


def with_pairs(languages: Languages, tokenizer: Tokenizer, pairs: list[Pair]) -> Languages:
    """Make the user's pairs the model's own. A language that it lacks gets a tag, or a T5 prefix."""
    kind, templates = KINDS[type(tokenizer).__name__], languages.source_template + languages.target_template
    wanted = [list(dict.fromkeys(side)) for side in zip(*pairs, strict=True)]
    if wanted[1][1:] and "$target" not in templates and kind.name != "T5":
        raise HubmtError("this Marian model has no tags for target languages. Fine-tune it for one of them.")
    sides, tags = [dict(languages.sources), dict(languages.targets)], find_tags(tokenizer)
    own: list[dict[str, str]] = [{}, {}]  # For each side, the model's code for the user's.
    spares = [one for one in tags[0] if all(matching_code(code, tags[0]) != one for code in chain(*pairs))]
    for side, known, tagged, codes, chosen in zip(SIDES, sides, tags, wanted, own, strict=True):
        available = tagged | known  # A trimmed model lists only its own pairs, but still has the other tags.
        for code in codes:
            chosen[code] = found = matching_code(code, available) or code
            if found in available:
                known[found] = available[found]
                continue
            tag = kind.new_tag(code) if f"${side}" in templates else ""
            if tag and side == "source" and kind.fixed_sources:
                tag = tagged[spare := spares.pop()].tag
                known.pop(spare, None)
                say(f"note: {kind.name} takes no new source language, so {code} takes the tag of {spare}.")
            elif UNKNOWN not in available:
                how = f" It is added as {tag}." if tag else ""
                say(f"note: the model lacks the {side} language {code}, and learns it from your pairs.{how}")
            if not tag and kind.name != "T5":  # Nothing could call up its other languages again.
                for other in known.keys() - chosen.values():
                    del known[other]
            known[code] = language(code, tag)
    pairs = [(own[0][source], own[1][target]) for source, target in pairs]
    prefixes = dict(languages.prefixes)
    for source, target in pairs if kind.name == "T5" else ():
        prefix = f"translate {sides[0][source].name} to {sides[1][target].name}: "
        prefixes.setdefault(f"{source} {target}", prefix)
    kept = [key for key in languages.pairs if all(map(dict.__contains__, sides, key.split()))]
    changed = replace(languages, sources=sides[0], targets=sides[1], prefixes=prefixes, pairs=kept)
    return changed.trained_on(pairs)


def trained_code(code: str, known: Collection[str]) -> str | None:
    """Find the model's code for one of a run's. A stored run may be teaching `zh-Hant` to the tag `zh_CN`."""
    return matching_code(code, known) or matching_code(shortest_code(code), known)


def only_trained_pairs(languages: Languages) -> Languages:
    keys = list(map(" ".join, pairs := languages.trained))
    return replace(
        languages,
        sources={source: languages.sources[source] for source, _ in pairs},
        targets={target: languages.targets[target] for _, target in pairs},
        prefixes={key: prefix for key, prefix in languages.prefixes.items() if key in keys},
        pairs=[key for key in languages.pairs if key in keys],
    )


def trained_tags(languages: Languages) -> list[str]:
    """List the source's and the target's tag for each pair that the model is trained on."""
    pairs = ((languages.sources[source], languages.targets[target]) for source, target in languages.trained)
    return [one.tag for pair in pairs for one in pair]


def stock_codes(languages: Languages, tokenizer: Tokenizer) -> dict[str, str | None]:
    """Give the `src_lang` and `tgt_lang` under which the stock tokenizer writes the first pair's tags."""
    if not hasattr(tokenizer, "src_lang"):
        return {}
    codes: list[str | None] = [tag.strip("_") for tag in trained_tags(languages)[:2]]
    if hasattr(tokenizer, "lang_token_to_id") and codes[1] not in tokenizer.lang_code_to_id:
        codes[1] = None  # M2M-100's would fail on it. `generate` has it from the generation config.
    return dict(zip(("src_lang", "tgt_lang"), codes, strict=True))
