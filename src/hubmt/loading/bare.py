"""Run one of hubmt's Transformers on torch alone. Importing transformers takes twice as long as torch does.

The layers and the search are the full model's. This only stands in for `from_pretrained` and `generate`.
"""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors.torch import load
from tokenizers import Tokenizer
from torch import Tensor, nn

from hubmt.engines.pytorch import TorchBackend
from hubmt.loading.configs import read_checks, read_generation, require_files
from hubmt.loading.records import Config, TokenizerConfig, TransformerConfig, read_json
from hubmt.modeling.formats import MODEL_FILES, WEIGHTS_FILE
from hubmt.modeling.layers_stacks import DecoderStack, EncoderStack
from hubmt.modeling.search_beam import best_sequences
from hubmt.modeling.search_transformer import TransformerStepDecoder
from hubmt.text.vocabulary import FastVocabulary

TOKENIZERS = ("HubmtTokenizer", "HubmtMultilingualTokenizer")
FOLLOWED = ("max_length", "length_penalty", "repetition_penalty", "confidence_weights")
# The translator gives its own value for these, or has it from config.json.
IGNORED = (
    *("num_beams", "suppress_tokens", "transformers_version"),
    *("decoder_start_token_id", "pad_token_id", "bos_token_id", "eos_token_id"),
)
TABLE = "encoder.embedding.weight"


class BareTransformer(nn.Module):
    fast_search = None
    checks: bytes | None = None

    def __init__(self, config: Any, generation: dict[str, Any]) -> None:
        super().__init__()
        self.config, self.encoder, self.decoder = config, EncoderStack(config), DecoderStack(config)
        self.decoder.embedding = self.encoder.embedding
        unset = dict.fromkeys((*FOLLOWED, "early_stopping", "forced_eos_token_id"))
        self.generation_config = SimpleNamespace(**unset | generation)

    @property
    def device(self) -> torch.device:
        return self.encoder.embedding.weight.device

    def num_parameters(self) -> int:
        return sum(weight.numel() for weight in self.parameters())

    def projection(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states, self.encoder.embedding.weight)

    def generate(self, input_ids: Tensor, attention_mask: Tensor, **options: Any) -> Any:
        settings = SimpleNamespace(**vars(self.generation_config) | {"min_new_tokens": 0} | options)

        def constrain(tokens: Tensor, scores: Tensor) -> Tensor:
            """Do in place what transformers' logits processors do. A log-probability is never positive."""
            if settings.repetition_penalty:
                scores.scatter_(1, tokens, scores.gather(1, tokens) * settings.repetition_penalty)
            too_soon = [self.config.eos_token_id] if tokens.size(1) <= settings.min_new_tokens else []
            scores[:, settings.suppress_tokens + too_soon] = -torch.inf
            return scores

        beams, states = (
            settings.num_beams,
            self.encoder.encode(self.encoder.embedding(input_ids), attention_mask),
        )
        decoder = TransformerStepDecoder(self.decoder, states, attention_mask, beams, settings.max_length - 1)
        start = input_ids.new_full((len(input_ids) * beams, 1), settings.decoder_start_token_id)
        sequences, scores = best_sequences(self, decoder, start, [constrain], settings)
        return SimpleNamespace(sequences=sequences, sequences_scores=scores)


class BareBackend(TorchBackend):
    def decode(self, rows: list[list[int]]) -> list[str]:
        return self.vocabulary.decode(rows)


def open_bare(folder: Path, config: Config) -> TorchBackend | None:
    """Return None for anything unusual. The full loader then follows it, or says what is wrong."""
    if type(config) is not TransformerConfig:
        return None
    require_files(folder, MODEL_FILES)
    generation = read_generation(folder)
    tokenizer = read_json(folder / "tokenizer_config.json", lambda _: TokenizerConfig)
    if tokenizer["tokenizer_class"] not in TOKENIZERS or generation.keys() - {*FOLLOWED, *IGNORED}:
        return None
    try:
        model = BareTransformer(config, generation)
        weights = load((folder / WEIGHTS_FILE).read_bytes())
        model.load_state_dict(weights | {"decoder.embedding.weight": weights[TABLE]})
        vocabulary = FastVocabulary(Tokenizer.from_file(str(folder / "tokenizer.json")))
    except Exception:  # `tokenizers` raises plain Exception.
        return None
    model.checks = read_checks(folder)
    is_sound = len(vocabulary.tokens) == config.vocab_size and config.width % (2 * config.heads) == 0
    return BareBackend(model.eval(), None, config, vocabulary) if is_sound else None
