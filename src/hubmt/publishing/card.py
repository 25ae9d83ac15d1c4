"""The model card, written from what the run and `eval` recorded and from nothing else."""

import json
import re
from collections.abc import Sequence
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCardData
from jinja2 import Environment, Template
from langcodes import standardize_tag, tag_is_valid

from hubmt.files import read_text, staged
from hubmt.hub.card import METADATA, plain
from hubmt.hub.privacy import NO_EXAMPLE
from hubmt.languages import base_language, matching_code, subtags
from hubmt.loading.configs import read_config
from hubmt.loading.folders import EMBEDDED
from hubmt.loading.records import Config, PretrainedConfig
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import ABOUT_FILE
from hubmt.publishing.about import (
    IN_PLAIN_WORDS,
    About,
    Score,
    describe_licence,
    gather_about,
    made_publishable,
    read_about_json,
)
from hubmt.publishing.curves import save_curves
from hubmt.publishing.metadata import updated_card
from hubmt.scoring.metrics import METRIC_NAMES, describe_cuts
from hubmt.text.languages import Languages, pair_of
from hubmt.training.run.folder import RunFolder
from hubmt.translation.translator import Translator
from hubmt.translation.verdicts import beside_the_scores, verdict

TEMPLATE = Path(__file__).with_name("card.md.jinja")


def write_card(folder: Path, about: About | None = None, name: str | None = None) -> None:
    """Write README.md and about.json. `name` is the model's on the Hub."""
    about, config = about or gather_about(folder), read_config(folder)
    found, _ = made_publishable(read_text(folder / "README.md"), folder, config)
    last = about.card or ""
    about.card = card_text(about, config, name, (folder / "curves.png").exists())
    save_card(folder, updated_card(found, last, about.card) if found else about.card, about)


def require_readable_card(folder: Path) -> None:
    read_text(folder / "README.md")
    read_about_json(folder)


def update_card(
    folder: Path,
    history: list[dict[str, Any]],
    translator: Translator | None,
    *,
    examples: Sequence[str] = (),
) -> None:
    """Write the curves and the card of a run, which a slip of the user's in the card must not end."""
    save_curves(RunFolder(folder), history)
    try:
        write_card(folder, gather_about(folder, translator, examples))
    except HubmtError as error:
        say(f"warning: the card is left as it is, and may describe earlier weights. {error}")


def save_card(folder: Path, card: str, about: About) -> None:
    facts = json.dumps(about, default=vars, indent=2, ensure_ascii=False)
    with staged(folder) as staging:
        (staging / "README.md").write_bytes(card.encode())
        (staging / ABOUT_FILE).write_bytes(f"{facts}\n".encode())


def record_score(folder: Path, weights: str, score: Score, translator: Translator) -> None:
    """Add what `eval` found for those `weights`, in place of an earlier score that was taken the same way."""
    if (about := gather_about(folder, translator)).weights_sha256 == weights:
        method = attrgetter("test_sha256", "beams", "protocol", "signatures", "pair")
        about.scores = [*(old for old in about.scores if method(old) != method(score)), score]
        write_card(folder, about)


@cache
def card_template() -> Template:
    jinja = Environment(trim_blocks=True)
    jinja.filters.update(plain=plain, number="{:,}".format, literal=partial(json.dumps, ensure_ascii=False))
    return jinja.from_string(TEMPLATE.read_text(encoding="utf-8"))


def card_text(about: About, config: Config, name: str | None, has_curves: bool) -> str:
    text = card_template().render(
        about=about,
        example=next(iter(about.examples), NO_EXAMPLE),
        corpora=config.training_data,
        licence=about.licence in IN_PLAIN_WORDS and describe_licence(about.licence),
        name=name,
        embedded=name == EMBEDDED,
        has_curves=has_curves,
        base=config.base_model if isinstance(config, PretrainedConfig) else None,
        prefix=stock_prefix(config),
        pairs=pair_names(config.languages) if config.languages else {},
        choice=config.languages.trained[0] if config.languages and config.languages.pairs else None,
        describe_cuts=describe_cuts,
        beside=beside_the_scores,
        verdict=verdict,
    )
    return f"---\n{metadata(about, config, name)}\n---\n\n{text}"


def pair_names(languages: Languages) -> dict[str, str]:
    pairs = {key: pair_of(key) for key in languages.pairs}
    return {
        key: f"{languages.sources[source].name} → {languages.targets[target].name}"
        for key, (source, target) in pairs.items()
    }


def stock_prefix(config: Config) -> str | None:
    """Return what goes before a text for the stock tokenizer. It is None without one usual pair."""
    languages = config.languages
    if not (languages and (languages.usual or (config.source_lang and config.target_lang))):
        return None
    source, target = languages.choose(None, None, matching_code)
    tag = f"{languages.targets[target].tag} " if "$target" in languages.source_template else ""
    return tag + languages.prefixes.get(f"{source} {target}", "")


def metadata(about: About, config: Config, name: str | None) -> str:
    # Only a base model's licence is given. Otherwise it depends on terms that only the user can judge.
    inherited: dict[str, Any] = {}
    if isinstance(config, PretrainedConfig):
        base = config.base_model
        inherited = {**base.license, "base_model": base.name if base.on_hub else None}
    pairs = config.languages.pairs if config.languages else []
    codes = " ".join(pairs).split() or [config.source_lang or "", config.target_lang or ""]
    languages = list(dict.fromkeys(map(base_language, codes)))
    varieties = [
        standardize_tag(code) for code in dict.fromkeys(codes) if subtags(code)[1:] and tag_is_valid(code)
    ]
    datasets = [dataset for data in config.training_data for dataset in data.hub_ids]
    results = [
        EvalResult(
            task_type="translation",
            dataset_type=score.hub_id or re.sub(r"[^A-Za-z0-9]+", "-", score.test).strip("-") or "test",
            dataset_name=score.test,
            dataset_config=score.pair and score.pair.replace(" ", "-"),
            metric_type=metric,
            metric_name=f"{METRIC_NAMES[metric]} (beam {score.beams}, {score.protocol})",
            metric_value=round(getattr(score, metric), 2),
            metric_args={"signature": score.signatures[metric]},
        )
        for score in about.scores
        for metric in (("chrf", "bleu") if score.bleu_cuts else ("bleu", "chrf"))
    ]
    return ModelCardData(
        language=[code for code in languages if re.fullmatch("[a-z]{2,3}", code)] or None,
        language_bcp47=varieties or None,
        **METADATA | inherited,
        datasets=list(dict.fromkeys(datasets)) or None,
        model_name=(name or "-".join(languages)).rpartition("/")[2] if results else None,
        eval_results=results or None,
    ).to_yaml(line_break="\n")
