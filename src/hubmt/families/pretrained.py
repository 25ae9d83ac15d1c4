"""The family of the Hub's translators: Marian, M2M-100, NLLB, mBART and T5, in their stock classes."""

import json
from dataclasses import asdict
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
import xxhash
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModelForSeq2SeqLM, GenerationConfig
from transformers.initialization import no_init_weights

from hubmt.engines.pretrained import PretrainedBackend
from hubmt.engines.pretrained_vocabulary import vocabulary_of
from hubmt.engines.pytorch import TorchBackend
from hubmt.families import Encoded, NewText, Parent, Seen, Settings, Tokenizer
from hubmt.families.merges import MOST_NEW_PIECES
from hubmt.families.pretrained_adapting import adapted_tokenizer, adapted_weights, renumbered, with_new_pieces
from hubmt.families.pretrained_facts import load_tokenizer, token_facts
from hubmt.families.pretrained_languages import only_trained_pairs, trained_code, with_pairs
from hubmt.families.pretrained_memory import fit_memory
from hubmt.messages import HubmtError
from hubmt.modeling.formats import PRETRAINED_FILE, PRETRAINED_TOKENIZER_FILES
from hubmt.modeling.layers_dropout import Dropout
from hubmt.text.languages import Languages, Pair

BEAMS = 5
# By `model_type`. T5's tensors differ in size by a factor of hundreds, so no one rate suits them all.
# T5 alone was trained without label smoothing, and would spend a short run on getting used to it.
UPDATES: dict[str, Settings] = {
    "marian": {"optimizer": "adamw", "learning_rate": 1e-4},
    "m2m_100": {"optimizer": "adamw", "learning_rate": 2e-4},
    "mbart": {"optimizer": "adamw", "learning_rate": 5e-5},
    "t5": {"optimizer": "scaled-adamw", "learning_rate": 2e-3, "label_smoothing": 0.0},
}
# Matrix products are quicker than the fused kernel at a sentence's length, and only they give the weights.
NETWORK: dict[str, Any] = {"dtype": torch.float32, "attn_implementation": "eager", "trust_remote_code": False}


class PretrainedFamily:
    facts_file = PRETRAINED_FILE
    tokenizer_files: tuple[str, ...] = PRETRAINED_TOKENIZER_FILES

    def __init__(self, facts: dict[str, Any], network: dict[str, Any], **trained: Any) -> None:
        """These are hubmt.json and config.json. Training also needs `generation` and `tied`."""
        self.facts, self.network, self.trained = facts, network, trained
        self.stored: dict[str, Any] | None = {"facts": facts, "network": network, **trained}
        self.fits_fp16 = facts["model_type"] != "t5"

    def load_model(self, folder: Path, **overrides: Any) -> Any:
        checked: Any = {"weights_only": True, "output_loading_info": True, "ignore_mismatched_sizes": True}
        model, report = AutoModelForSeq2SeqLM.from_pretrained(folder, **NETWORK, **checked)
        if unmatched := [*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])]:
            raise ValueError(f"config.json and the weights disagree about {min(unmatched)}")
        if not (folder / PRETRAINED_FILE).exists():  # T5 would stop after 20 tokens, and mBART may lack ids.
            generation = vars(model.generation_config)
            generation.update(max_length=self.facts["max_tokens"] + 1, max_new_tokens=None)
            ids = {key: self.facts[key] for key in ("pad_token_id", "eos_token_id")}
            first = "pad_token_id" if self.facts["model_type"] == "t5" else "eos_token_id"
            ids["decoder_start_token_id"] = ids[first]
            generation.update({key: index for key, index in ids.items() if generation[key] is None})
        return model

    def load_tokenizer(self, folder: Path) -> Tokenizer:
        return load_tokenizer(folder, AutoConfig.for_model(**self.network))

    def fits(self, model: Any, tokenizer: Tokenizer) -> bool:
        """A model may have spare rows, and a tokenizer a mask token that the model never met."""
        return abs(len(tokenizer) - model.config.vocab_size) < 256 and (
            len(tokenizer.get_vocab()) - len(tokenizer.all_special_ids) <= model.config.vocab_size
        )

    def backend(self, model: Any, tokenizer: Tokenizer) -> PretrainedBackend:
        return PretrainedBackend(model, tokenizer, self.facts)

    def fit_memory(self, name: object, free: int, on_cpu: bool, asked: Settings) -> Settings:
        with torch.device("meta"):
            model = AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model(**self.network), **NETWORK)
        return fit_memory(name, model.num_parameters(), self.facts, free, on_cpu, asked)

    def adapt(self, name: object, backend: TorchBackend, text: NewText, asked: Settings) -> Parent:
        model, tokenizer, old = backend.model, backend.tokenizer, backend.vocabulary.tokens
        before = backend.config.known_languages(backend.vocabulary)
        languages = with_pairs(before, tokenizer, text.languages)
        if asked.get("vocab_size", np.inf) < len(old):
            languages = only_trained_pairs(languages)
        fitted = adapted_tokenizer(name, tokenizer, languages, text, asked.get("vocab_size"))
        fitted, pieces = with_new_pieces(fitted, text, before, asked.get("new_pieces", MOST_NEW_PIECES))
        weights, size = model.state_dict(), model.config.vocab_size
        if (new := vocabulary_of(fitted).tokens) != old:
            tags = [one.tag for one in before.targets.values()]
            weights, size = adapted_weights(model, tokenizer, fitted, tags, pieces), len(new)
        network = renumbered(model.config.to_diff_dict(), old, new)
        network |= {key: size for key in ("vocab_size", "decoder_vocab_size") if key in network}
        if languages.prefixes:
            network["task_specific_params"] = {
                f"translation_{pair.replace(' ', '_to_')}": {"prefix": prefix}
                for pair, prefix in languages.prefixes.items()
            }
        # Plain `generate` then writes the first fine-tuned language with no argument.
        start = languages.direction(languages.trained[0], new).start
        generation = renumbered(model.generation_config.to_diff_dict(), old, new)
        generation |= {"decoder_start_token_id": start[0], "forced_bos_token_id": next(iter(start[1:]), None)}
        generation.pop("_from_model_config", None)
        facts: dict[str, Any] = self.facts | token_facts(fitted, size) | {"languages": asdict(languages)}
        tied = model.get_output_embeddings().weight is model.get_input_embeddings().weight
        shape = {key: facts[key] for key in ("width", "encoder_layers", "decoder_layers", "vocab_size")}
        known = set(old)
        gained = [index for index, token in enumerate(new) if token not in known]
        return Parent(
            family=PretrainedFamily(facts, network, generation=generation, tied=tied),
            tokenizer=fitted,
            weights=weights,
            inherited={"architecture": "pretrained", "tokenizer": "pretrained", **shape},
            usual=UPDATES[facts["model_type"]] | {"max_tokens": facts["max_tokens"]},
            training_data=facts["training_data"],
            backend=backend,
            new_ids=(gained[0], gained[-1] + 1) if gained else (0, 0),
        )

    def new_model(self, settings: Settings, tokenizer: Tokenizer, **facts: Any) -> Any:
        longest = (settings["max_output_tokens"] or settings["max_tokens"]) + 1  # With the start token.
        most = self.network.get("max_position_embeddings", np.inf)
        if max(longest, settings["max_tokens"] + 1) > most:
            raise HubmtError(
                f"this model has {most} positions. Keep max_tokens and max_output_tokens below that."
            )
        self.facts = self.facts | facts | {"max_tokens": settings["max_tokens"]}
        # Processes that each skipped other layers could not exchange their gradients.
        rates = {"dropout": settings["dropout"], "dropout_rate": settings["dropout"]}
        rates |= {"encoder_layerdrop": 0.0, "decoder_layerdrop": 0.0}
        config = AutoConfig.for_model(**{key: rates.get(key, value) for key, value in self.network.items()})
        with no_init_weights():  # They come from the parent or from a checkpoint.
            model = AutoModelForSeq2SeqLM.from_config(config, **NETWORK)
        model.tie_weights()
        if not self.trained["tied"]:  # As in Flan-T5, whose config does not say so.
            model.lm_head.weight = nn.Parameter(model.lm_head.weight.detach().clone())
        for module in model.modules():
            if type(module) is nn.Dropout:
                module.__class__ = Dropout
        decoding = {"max_length": longest, "max_new_tokens": None, "num_beams": BEAMS, "length_penalty": None}
        model.generation_config = GenerationConfig(**self.trained["generation"] | decoding)
        return model

    def describe(self, model: Any) -> tuple[str, str]:
        return self.facts["architecture"], f"one joint vocabulary of {self.facts['vocab_size']:,} pieces"

    def decoder_states(self, model: Any, source: Tensor, target: Tensor) -> Tensor:
        """Catch the states on their way into the output layer, where T5 has scaled them, and pass on none."""
        stock, states = getattr(model, "module", model), []

        def catch(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
            states.append(inputs[0])
            return inputs[0][:, :0]

        fed = functional.pad(target[:, :-1], (1, 0), value=stock.generation_config.decoder_start_token_id)
        if self.facts["languages"]["target_template"].startswith("$target"):  # mBART's tag is also the last.
            ends = (target != stock.config.pad_token_id).sum(1, keepdim=True).clamp(min=1) - 1
            fed[:, :1] = target.gather(1, ends)
        with stock.lm_head.register_forward_pre_hook(catch):
            model(source, source != stock.config.pad_token_id, decoder_input_ids=fed, use_cache=False)
        return states[0]

    def projection(self, model: Any) -> tuple[Tensor, Tensor | None]:
        bias = getattr(model, "final_logits_bias", None)
        return model.lm_head.weight, None if bias is None else bias[0]

    def configs(self, model: Any) -> dict[str, dict[str, Any]]:
        return {"config.json": json.loads(model.config.to_json_string()), PRETRAINED_FILE: self.facts}

    def save(self, model: Any, folder: Path) -> None:
        model.save_pretrained(folder, max_shard_size="1000GB")
        text = json.dumps(self.facts, indent=2, sort_keys=True, ensure_ascii=False)
        (folder / PRETRAINED_FILE).write_bytes(f"{text}\n".encode())

    def encode(
        self, sentences: Any, tokenizer: Tokenizer, side: str, pair: Pair | None = None, seen: Seen = None
    ) -> Encoded:
        vocabulary, languages = last_vocabulary(tokenizer), Languages.from_json(self.facts["languages"])
        source, target = pair or (None, None)
        direction = languages.direction(languages.choose(source, target, trained_code), vocabulary.tokens)
        rows = direction.encode(vocabulary, sentences.to_pylist(), side)
        return np.fromiter(chain.from_iterable(rows), np.int32), np.fromiter(map(len, rows), np.int32)

    def back_translation_tag(self, tokenizer: Tokenizer) -> None:
        """These models have no token to spare, and most have read untagged back-translations before."""

    def cache_key(self, tokenizer: Tokenizer) -> tuple[object, ...]:
        vocabulary = last_vocabulary(tokenizer)
        digest = xxhash.xxh3_128(json.dumps(vocabulary.tokens).encode())
        sides: Any = vocabulary.sides.values()
        for side in sides:
            digest.update(side.to_str().encode() if tokenizer.is_fast else side.serialized_model_proto())
        return digest.hexdigest(), self.facts["languages"]


last_vocabulary = lru_cache(1)(vocabulary_of)
