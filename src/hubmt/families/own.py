"""The family of hubmt's own models has a Transformer, an RNN and three tokenizers."""

import json
from dataclasses import asdict
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import GenerationConfig
from transformers import PreTrainedTokenizerFast as Tokenizer

from hubmt.engines.pytorch import TorchBackend, own_vocabulary
from hubmt.families import Encoded, Family, NewText, Parent, Seen, Settings
from hubmt.families.merges import MOST_NEW_PIECES
from hubmt.families.own_languages import extended_weights, tagged_languages, with_new_words, with_tags
from hubmt.families.own_vocabulary import ROLES, TOKENIZERS, spell, warn_of_poor_fit
from hubmt.languages import matching_code
from hubmt.messages import HubmtError, count, say
from hubmt.modeling.formats import TOKENIZER_FILES, WEIGHTS_FILE
from hubmt.modeling.modeling_rnn import HubmtRNN
from hubmt.modeling.modeling_seq2seq import Seq2SeqModel
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.text.languages import Pair
from hubmt.text.vocabulary import stand_in_ids

ARCHITECTURES: dict[str, Any] = {"transformer": HubmtTransformer, "rnn": HubmtRNN}
MODEL_CLASSES = {model.config_class.model_type: model for model in ARCHITECTURES.values()}
# These arguments of a config say how to train, or come from the vocabulary.
NOT_INHERITED = ("dropout", "word_dropout", "teacher_forcing", "forcing_draw", "source_vocab_size", "kwargs")


class OwnFamily:
    facts_file, fits_fp16 = "config.json", True
    tokenizer_files: tuple[str, ...] = TOKENIZER_FILES
    stored: dict[str, Any] | None = None

    def load_model(self, folder: Path, **overrides: Any) -> Seq2SeqModel:
        model_type = json.loads((folder / "config.json").read_bytes())["model_type"]
        checked = {"use_safetensors": True, "output_loading_info": True, "ignore_mismatched_sizes": True}
        model, report = MODEL_CLASSES[model_type].from_pretrained(
            folder, dtype=torch.float32, **checked, **overrides
        )
        resized = [name for name, *_ in report["mismatched_keys"]]
        if unmatched := [*report["missing_keys"], *report["unexpected_keys"], *resized]:
            raise ValueError(f"config.json and {WEIGHTS_FILE} disagree about {min(unmatched)}")
        return model

    def load_tokenizer(self, folder: Path) -> Tokenizer:
        class_name = json.loads((folder / "tokenizer_config.json").read_bytes())["tokenizer_class"]
        kind = next(kind for kind in TOKENIZERS if kind.__name__ == class_name)
        return kind.from_pretrained(folder, trust_remote_code=False)

    def fits(self, model: Seq2SeqModel, tokenizer: Tokenizer) -> bool:
        sizes = model.get_input_embeddings().num_embeddings, model.config.vocab_size
        return (len(source_tokenizer(tokenizer)), len(tokenizer)) == sizes

    def backend(self, model: Seq2SeqModel, tokenizer: Tokenizer) -> TorchBackend:
        return TorchBackend(model, tokenizer)

    def fit_memory(self, name: object, free: int, on_cpu: bool, asked: Settings) -> Settings:
        """These models are small enough for any device."""
        return {}

    def adapt(self, name: object, backend: TorchBackend, text: NewText, asked: Settings) -> Parent:
        model, tokenizer = backend.model, backend.tokenizer
        languages = backend.config.known_languages(backend.vocabulary)
        known = all(
            matching_code(source, languages.sources) and matching_code(target, languages.targets)
            for source, target in text.languages
        )
        fitted = tokenizer
        if TOKENIZERS[type(tokenizer)] != "bpe":
            warn_of_poor_fit(tokenizer, text.sample, name)
        elif known:
            warn_of_poor_fit(fitted := with_tags(tokenizer, text.languages), text.sample, name)
        else:
            grown = with_new_words(tokenizer, text, asked.get("new_pieces", MOST_NEW_PIECES))
            fitted = with_tags(grown, text.languages)
            say(f"{name} gains your languages, and {count(len(fitted) - len(tokenizer), 'piece')} for them.")
        kind = next(kind for kind, network in ARCHITECTURES.items() if isinstance(model, network))
        inherited = {
            "architecture": kind,
            "tokenizer": TOKENIZERS[type(tokenizer)],
            "vocab_size": model.config.vocab_size,
            **tokenizer.init_kwargs.get("learned_with", {}),
            **{key: getattr(model.config, key) for key in config_keys(kind) if key not in NOT_INHERITED},
        }
        return Parent(
            family=self,
            tokenizer=fitted,
            weights=extended_weights(model.state_dict(), tokenizer, fitted),
            inherited=inherited,
            usual={},
            training_data=model.config.training_data,
            backend=backend,
            knows_languages=known,
            new_ids=(len(tokenizer), len(fitted)),
        )

    def new_model(self, settings: Settings, tokenizer: Tokenizer, **facts: Any) -> Seq2SeqModel:
        ids = {key: getattr(tokenizer, key) for key in ("pad_token_id", "bos_token_id", "eos_token_id")}
        if (source := source_tokenizer(tokenizer)) is not tokenizer:
            facts["source_vocab_size"] = len(source)
        if languages := tagged_languages(tokenizer):
            facts["languages"] = asdict(languages)
        if settings["hints"]:
            facts["hints"] = True
        model = build(settings, vocab_size=len(tokenizer), stand_ins=settings["augment"] > 0, **ids, **facts)
        longest = (settings["max_output_tokens"] or settings["max_tokens"]) + 1  # With the start token.
        ids["decoder_start_token_id"] = tokenizer.bos_token_id
        model.generation_config = GenerationConfig(**ids, max_length=longest)
        if model.config.stand_ins:  # Plain `generate` is given none, so it should write none.
            model.generation_config.suppress_tokens = stand_in_ids(own_vocabulary(tokenizer))
        return model

    def describe(self, model: Seq2SeqModel) -> tuple[str, str]:
        return model.config.describe(), model.config.describe_vocabulary()

    def decoder_states(self, model: nn.Module, source: Tensor, target: Tensor) -> Tensor:
        return model(input_ids=source, labels=target, return_states=True)

    def projection(self, model: Seq2SeqModel) -> tuple[Tensor, Tensor | None]:
        return model.projection.weight, model.projection.bias

    def configs(self, model: Seq2SeqModel) -> dict[str, dict[str, Any]]:
        return {"config.json": json.loads(model.config.to_json_string())}

    def save(self, model: Seq2SeqModel, folder: Path) -> None:
        model.save_pretrained(folder)

    def encode(
        self, sentences: Any, tokenizer: Tokenizer, side: str, pair: Pair | None = None, seen: Seen = None
    ) -> Encoded:
        """No tokenizer of ours looks across a space, so each different word is encoded once, for speed."""
        import pyarrow as pa  # Imported here, since translating needs no Arrow.
        import pyarrow.compute as pc

        words = pc.split_pattern(sentences, " ")
        different = words.flatten().dictionary_encode()
        pieces = spell(different.dictionary.to_pylist(), tokenizer, side, {} if seen is None else seen)
        spelt = pa.array(pieces, pa.binary()).take(different.indices)
        offsets, flat = (np.frombuffer(buffer, np.int32) for buffer in spelt.buffers()[1:])
        borders = offsets[words.offsets.to_numpy()] // flat.itemsize

        if languages := tagged_languages(tokenizer):
            start, end = [], tokenizer.eos_token_id
            if pair and side == "source":
                tag = languages.targets[languages.choose(*pair, matching_code)[1]].tag
                start = [tokenizer.convert_tokens_to_ids(tag)]
        else:
            *start, end = tokenizer(**{ROLES[side]: ""}).input_ids
        places = np.stack([*[borders[:-1]] * len(start), borders[1:]], axis=1).flatten()
        ids = np.insert(flat[: borders[-1]], places, np.tile([*start, end], len(sentences)))
        return ids, np.diff(borders) + len(start) + 1

    def back_translation_tag(self, tokenizer: Tokenizer) -> int:
        """No text can spell the start token. Where each source opens with it, a tagged one has two."""
        return tokenizer.bos_token_id

    def cache_key(self, tokenizer: Tokenizer) -> tuple[object, ...]:
        rules = json.loads(tokenizer.backend_tokenizer.to_str())
        source_words = tokenizer.init_kwargs.get("source_words", [])
        return source_words, [rules[key] for key in ("normalizer", "pre_tokenizer", "model")]


OWN: Family = OwnFamily()


def source_tokenizer(tokenizer: Tokenizer) -> Tokenizer:
    """Return the tokenizer that reads sources, which is the given one if the vocabulary is joint."""
    return getattr(tokenizer, "source", tokenizer)


def config_keys(architecture: str) -> list[str]:
    """A recipe's keys for a network have the names of its config's arguments."""
    return [*signature(ARCHITECTURES[architecture].config_class).parameters, "max_tokens"]


def build(settings: Settings, **facts: Any) -> Seq2SeqModel:
    model_class = ARCHITECTURES[settings["architecture"]]
    shape = {key: settings[key] for key in config_keys(settings["architecture"]) if key in settings}
    try:
        return model_class(model_class.config_class(**shape, **facts))
    except ValueError as error:
        raise HubmtError(str(error)) from error


def count_parameters(settings: Settings) -> int:
    """Count before there is a vocabulary, as if it had the size that is asked for."""
    with torch.device("meta"):
        return build(settings, vocab_size=settings["vocab_size"]).num_parameters()
