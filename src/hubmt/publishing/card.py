"""The model card, written from what the run and `eval` recorded and from nothing else."""

import json
import re
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCardData

from hubmt.files import read_text, staged
from hubmt.languages import base_language
from hubmt.loading.folders import EMBEDDED, read_config_json
from hubmt.messages import HubmtError, say
from hubmt.modeling.formats import ABOUT_FILE
from hubmt.publishing.about import About, Score, gather_about, read_about
from hubmt.publishing.edits import with_edits

OLDEST_TRANSFORMERS = "5.17"
END = "<!-- hubmt rewrites this card down to here. Your own text below this line is kept. -->\n"

NO_RECORD = (
    "## Training\n\nhubmt has no record of these exact weights. They may have been trained further with "
    "another tool, on data that is not listed above."
)
IN_A_FOLDER = " Run this in the model's folder, or put its path in `name`."
INSIDE_HUBMT = """ This model ships inside hubmt, which saves it
as a folder for the rest:

```python
import hubmt

hubmt.load("en-de").model.save_pretrained("my-en-de")
```"""
USAGE = """\
## Use

Install `torch`, `transformers` and `sentencex`; hubmt is not needed.{where}

```python
from transformers import pipeline

name = {name}
translate = pipeline("translation", model=name, trust_remote_code=True)
print(translate({sentence})[0]["translation_text"])
```

The model and its tokenizer also load by themselves, with no need of `sentencex`:

```python
from transformers import AutoModel, AutoTokenizer

name = {name}
tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=True)
model = AutoModel.from_pretrained(name, trust_remote_code=True)
inputs = tokenizer([{sentence}], return_tensors="pt", padding=True)
print(tokenizer.batch_decode(model.generate(**inputs, num_beams=5), skip_special_tokens=True)[0])
```

Plain `generate` takes one clean sentence. Only the pipeline splits paragraphs and long sentences, keeps the
layout, copies addresses, numbers, emoji and placeholders intact, copes with ALL CAPS, and stops loops.

This model was loaded and run with {versions}. Its code is also tested on transformers {oldest}."""


def write_card(folder: Path, about: About | None = None, name: str | None = None) -> None:
    """Write README.md and about.json. `name` is the model's on the Hub."""
    path, about = folder / "README.md", about or gather_about(folder)
    card = generated = card_text(about, read_config_json(folder), name, (folder / "curves.png").exists())
    if path.exists():
        old = read_text(path)
        card = with_edits(generated, about["card"] or generated_part(old), old)
    save_card(folder, card, about | {"card": generated})


def require_readable_card(folder: Path) -> None:
    read_text(folder / "README.md")
    read_about(folder / ABOUT_FILE)


def update_card(folder: Path) -> None:
    """For a run that is under way: a slip that the user makes in the card meanwhile must not end it."""
    try:
        write_card(folder)
    except HubmtError as error:
        say(f"warning: the card is left as it is, and may describe earlier weights. {error}")


def generated_part(card: str) -> str:
    """Of a card that has no about.json beside it."""
    return "".join(card.partition(END)[:2]) if END in card else ""


def save_card(folder: Path, card: str, about: About) -> None:
    with staged(folder) as staging:
        (staging / "README.md").write_bytes(card.encode())
        (staging / ABOUT_FILE).write_bytes(f"{json.dumps(about, indent=2, ensure_ascii=False)}\n".encode())


def record_score(folder: Path, weights: str, score: Score) -> None:
    """Add what `eval` found for those `weights`, in place of an earlier score that was taken the same way."""
    if (about := gather_about(folder))["weights_sha256"] == weights:
        same = ("test_sha256", "beams", "protocol", "signatures")
        others = [old for old in about["scores"] if any(old[key] != vars(score)[key] for key in same)]
        write_card(folder, about | {"scores": [*others, vars(score)]})


def card_text(about: About, config: dict[str, Any], name: str | None, has_curves: bool) -> str:
    source, target = map(plain, about["languages"])
    sections = [
        f"---\n{metadata(about, config, name)}\n---",
        f"# {source} → {target} translation",
        f"A model of {about['parameters']:,} parameters, made with hubmt: {about['architecture']}.",
        usage(about, name),
        scores(about),
        samples(about),
        data_and_terms(config),
        training(about["training"], has_curves) if about["training"] else NO_RECORD,
        "## Limits\n\n" + "\n".join(f"- {plain(note)}" for note in about["limits"]),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def plain(text: str) -> str:
    """The user's text on one line, with nothing in it that Markdown or HTML would act on."""
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split()))


def metadata(about: About, config: dict[str, Any], name: str | None) -> str:
    # No licence is given: it depends on the terms of the data, which only the user can judge.
    languages = [base_language(config.get(side) or "") for side in ("source_lang", "target_lang")]
    datasets = [dataset for data in config["training_data"] for dataset in data.get("hub_ids", [])]
    results = [
        EvalResult(
            task_type="translation",
            dataset_type=score["hub_id"] or re.sub(r"[^A-Za-z0-9]+", "-", score["test"]).strip("-") or "test",
            dataset_name=score["test"],
            metric_type=metric,
            metric_name=f"{label} (beam {score['beams']}, {score['protocol']})",
            metric_value=round(score[metric], 2),
            metric_args={"signature": score["signatures"][metric]},
        )
        for score in about["scores"]
        for metric, label in (("bleu", "BLEU"), ("chrf", "chrF"))
    ]
    return ModelCardData(
        language=[code for code in dict.fromkeys(languages) if re.fullmatch("[a-z]{2,3}", code)] or None,
        library_name="transformers",
        pipeline_tag="translation",
        tags=["hubmt"],
        datasets=list(dict.fromkeys(datasets)) or None,
        model_name=(name or "-".join(languages)).rpartition("/")[2] if results else None,
        eval_results=results or None,
    ).to_yaml(line_break="\n")


def usage(about: About, name: str | None) -> str:
    return USAGE.format(
        where={None: IN_A_FOLDER, EMBEDDED: INSIDE_HUBMT}.get(name, ""),
        name=json.dumps(f"my-{name}" if name == EMBEDDED else name or "."),
        sentence=json.dumps(next(iter(about["examples"]), "Your text."), ensure_ascii=False),
        versions=", ".join(f"{library} {number}" for library, number in about["versions"].items()),
        oldest=OLDEST_TRANSFORMERS,
    )


def scores(about: About) -> str:
    def entry(heading: str, seen: int | None, values: dict[str, Any], prefix: str = "") -> str:
        # A table cell would end at the signature's bars, even inside backticks, so this is a list.
        overlap = f" Sources that also occur in the training data: {seen:,}." if seen else ""
        lines = [
            f"- {label} {values[prefix + key]:.2f} (`{values['signatures'][key]}`)"
            for key, label in (("bleu", "BLEU"), ("chrf", "chrF"))
        ]
        return "\n".join([f"{heading}{overlap}\n", *lines])

    entries = [
        entry(
            f"**{plain(score['test'])}**: {score['sentences']:,} sentences, beam {score['beams']}, "
            f"protocol `{score['protocol']}`.",
            score["seen_in_training"],
            score,
        )
        for score in about["scores"]
    ]
    if run := about["training"]:
        heading = (
            f"**Validation**: {run['valid_pairs']:,} sentences, greedy. They also chose the saved model, "
            "so they are no independent test."
        )
        entries.append(entry(heading, run["valid_seen"], run["best"], "valid_"))
    weights = f"the weights whose SHA-256 starts with `{about['weights_sha256'][:12]}`"
    lead = f"These were measured on {weights}." if entries else f"None were measured on {weights}."
    return "\n\n".join(["## Scores", lead, *entries])


def samples(about: About) -> str:
    rows = [f"| {plain(one['source'])} | {plain(one['translation'])} |" for one in about["samples"]]
    lead = "## Samples\n\nTranslated with beam 5. They show the domain, and are no test of quality.\n"
    return "\n".join([lead, "| source | translation |", "|---|---|", *rows]) if rows else ""


def data_and_terms(config: dict[str, Any]) -> str:
    rows = [
        f"| {plain(data['name'])} | {data['pairs']:,} | {plain(data['domain'] or 'not stated')} "
        f"| {plain(data['terms'] or 'not stated')} |"
        for data in config["training_data"]
    ]
    filtered = [
        f"\nFor {plain(data['name'])}, `hubmt prepare` kept {report['kept']:,} of {report['read']:,} pairs. "
        f"Dropped, by filter: {', '.join(f'{plain(why)} {n:,}' for why, n in report['dropped'].items())}."
        for data in config["training_data"]
        for report in data.get("prepared", [])
    ]
    lead = "## Data and terms\n\nThe corpora that hubmt trained this model on, in order:\n"
    return (
        "\n".join([lead, "| corpus | pairs | domain | terms |", "|---|--:|---|---|", *rows, *filtered])
        if rows
        else ""
    )


def training(run: dict[str, Any], has_curves: bool) -> str:
    origin = f"Fine-tuned from {plain(run['init_from'])}" if run["init_from"] else "Trained from scratch"
    left_out = f" Pairs left out as too long: {run['too_long']:,}." if run["too_long"] else ""
    rows = [f"| {name} | {number:,} |" for name, number in run["components"].items()]
    paragraphs = [
        "## Training",
        f"{origin} for {run['steps']:,} steps ({run['epochs']:g} epochs), in {run['minutes']:.1f} minutes on "
        f"{plain('; then '.join(run['hardware']))}. The weights are those of step {run['best']['step']:,}. "
        f"{run['settings']}; `recipe.yaml` has every setting.{left_out}",
        "![Loss, validation scores and learning rate by step](curves.png)" * has_curves,
        "\n".join(["| component | parameters |", "|---|--:|", *rows]),
    ]
    return "\n\n".join(filter(None, paragraphs))
