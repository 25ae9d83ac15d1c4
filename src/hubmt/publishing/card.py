"""The model card, written from what the run recorded and from nothing else."""

import re
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import ModelCardData
from huggingface_hub.repocard import REGEX_YAML_BLOCK

from hubmt.corpus.languages import base_language
from hubmt.files import write_text
from hubmt.loading import MODEL_TYPES, read_config
from hubmt.training.folder import RunFolder
from hubmt.training.recipe import Recipe

END = "<!-- hubmt rewrites this card down to here. Your own text below this line is kept. -->\n"

USAGE = """\
## Use

Only `torch` and `transformers` are needed. Put this model's folder or Hub id in `name`.

```python
from transformers import AutoModel, AutoTokenizer

name = "."
tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=True)
model = AutoModel.from_pretrained(name, trust_remote_code=True)
inputs = tokenizer(["Your sentence."], return_tensors="pt", padding=True)
print(tokenizer.batch_decode(model.generate(**inputs, num_beams=5), skip_special_tokens=True))
```"""


def write_card(folder: Path, usage: str = USAGE) -> None:
    path, run = folder / "README.md", RunFolder(folder)
    old = path.read_text(encoding="utf-8", errors="replace") if path.exists() else END
    if END not in old:  # The user has made the whole card their own.
        return
    config, record, recipe = read_config(folder), run.read_record(), run.read_recipe()
    sections = [
        metadata(config, old),
        introduction(config, record),
        usage,
        data_and_terms(config, record),
        scores(record),
        training(record, recipe),
        parameters(record),
        limits(config, recipe),
    ]
    write_text(path, "\n\n".join([*sections, END]) + old.partition(END)[2])


def plain(text: str) -> str:
    """The user's text on one line, with nothing in it that Markdown or HTML would act on."""
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split()))


def metadata(config: dict[str, Any], old_card: str) -> str:
    # No licence is given: it depends on the terms of the data, which only the user can judge.
    languages = [base_language(config[side]) for side in ("source_lang", "target_lang")]
    data = ModelCardData(
        language=[code for code in dict.fromkeys(languages) if re.fullmatch("[a-z]{2,3}", code)] or None,
        library_name="transformers",
        pipeline_tag="translation",
        tags=["hubmt"],
    )
    head = REGEX_YAML_BLOCK.search(old_card)
    try:
        own = dict(yaml.safe_load(head[2]) or {}) if head else {}
    except (yaml.YAMLError, TypeError, ValueError):  # A slip in it must neither end a run nor be erased.
        return head[0].strip() if head else ""
    return f"---\n{yaml.safe_dump(data.to_dict() | own, sort_keys=False, allow_unicode=True)}---"


def introduction(config: dict[str, Any], record: dict[str, Any]) -> str:
    shape = MODEL_TYPES[config["model_type"]].config_class.from_dict(dict(config))
    origin = (
        f"fine-tuned from {plain(record['init_from'])}" if record["init_from"] else "trained from scratch"
    )
    return (
        f"# Translation model: {plain(config['source_lang'])} → {plain(config['target_lang'])}\n\n"
        f"A model of {record['parameters']:,} parameters, {origin} with hubmt: {shape.describe()}, with "
        f"{shape.describe_vocabulary()}."
    )


def parameters(record: dict[str, Any]) -> str:
    rows = [f"| {name} | {number:,} |" for name, number in record["components"].items()]
    return "\n".join(["## Parameters\n", "| component | parameters |", "|---|--:|", *rows])


def data_and_terms(config: dict[str, Any], record: dict[str, Any]) -> str:
    rows = [
        f"| {plain(data['name'])} | {data['pairs']:,} | {plain(data['domain'] or 'not stated')} "
        f"| {plain(data['terms'] or 'not stated')} |"
        for data in config["training_data"]
    ]
    text = "## Data and terms\n\nEvery corpus behind these weights, in the order of training:\n\n"
    text += "\n".join(["| corpus | pairs | domain | terms |", "|---|--:|---|---|", *rows])
    if record["too_long"]:
        text += f"\n\nPairs left out as longer than {config['max_tokens']} tokens: {record['too_long']:,}."
    return text


def scores(record: dict[str, Any]) -> str:
    best = record["best"]
    seen = record.get("valid_seen")
    overlap = f" Of their sources, {seen:,} also occur in the training data." if seen else ""
    # A table cell would end at the signature's bars, even inside backticks, so this is a list.
    return (
        f"## Scores\n\nGreedy decoding of the {record['valid_pairs']:,} validation pairs. These pairs also "
        f"chose the saved model, so they are no independent test.{overlap}\n\n"
        f"- BLEU {best['valid_bleu']:.2f} (`{best['signatures']['bleu']}`)\n"
        f"- chrF {best['valid_chrf']:.2f} (`{best['signatures']['chrf']}`)"
    )


def training(record: dict[str, Any], recipe: Recipe) -> str:
    return (
        f"## Training\n\n{record['steps']:,} steps ({record['epochs']:g} epochs) in {record['minutes']:.1f} "
        f"minutes on {plain('; then '.join(record['hardware']))}. The weights are those of step "
        f"{record['best']['step']:,}. Optimizer {recipe.optimizer}, peak rate {recipe.learning_rate:g}, "
        f"{recipe.describe_batch()} a batch, dropout {recipe.dropout:g}, seed {recipe.seed}; "
        "`recipe.yaml` has every setting."
    )


def limits(config: dict[str, Any], recipe: Recipe) -> str:
    domains = [data["domain"] for data in config["training_data"]]
    known = (
        " and ".join(map(plain, dict.fromkeys(domains))) if all(domains) else "text like its training data"
    )
    words = recipe.tokenizer == "words"
    notes = {
        f"It knows {known} only. On other text its output can be fluent and wrong.": True,
        f"It translates one sentence at a time, of at most {config['max_tokens']} tokens.": True,
        f"It writes at most {recipe.max_output_tokens} tokens.": recipe.max_output_tokens,
        "It cannot read a word outside its vocabulary, and writes `<unk>` for one.": words,
        "It writes no capitals.": words and recipe.lowercase,
        "It reads in lower case, and writes a capital only at the start.": recipe.tokenizer
        == "lowercase-bpe",
        "It reads and writes no punctuation.": words and recipe.word_split == "letters",
    }
    return "## Limits\n\n" + "\n".join(f"- {note}" for note, holds in notes.items() if holds)
