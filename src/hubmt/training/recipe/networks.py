"""Between a recipe and a model. A recipe's keys for a model have the names of its config's."""

from collections import Counter
from typing import Any

import torch
from transformers import GenerationConfig, PreTrainedTokenizerFast

from hubmt.loading.classes import ARCHITECTURES, TOKENIZER_KINDS
from hubmt.messages import HubmtError
from hubmt.modeling.configuration_seq2seq import Seq2SeqConfig
from hubmt.modeling.modeling_seq2seq import Seq2SeqModel
from hubmt.modeling.text_placeholders import stand_in_ids
from hubmt.tokenization.tokenization_words import HubmtWordTokenizer
from hubmt.training.recipe.settings import OWN_KEYS, Recipe, Settings

COMMON_KEYS = ("width", "encoder_layers", "decoder_layers", "dropout", "max_tokens")
NOT_THE_MODELS = ("size", "compile")
NOT_INHERITED = ("dropout", "teacher_forcing", "forcing_draw")  # They say how to train, not what is trained.
# By the start of a weight's name; the first that fits.
COMPONENTS: dict[str | tuple[str, ...], str] = {
    "encoder.embedding": "source embeddings",
    "decoder.embedding": "target embeddings",
    ("encoder.attention", "decoder.attention"): "attention",
    "encoder": "encoder",
    "decoder": "decoder",
    "projection": "output layer",
}


def model_keys(architecture: str) -> list[str]:
    return [
        key for key in (*COMMON_KEYS, *OWN_KEYS["architecture", architecture]) if key not in NOT_THE_MODELS
    ]


def build(recipe: Recipe, **facts: Any) -> Seq2SeqModel:
    model_class = ARCHITECTURES[recipe.architecture]
    try:
        config = model_class.config_class(
            **{key: getattr(recipe, key) for key in model_keys(recipe.architecture)}, **facts
        )
    except ValueError as error:
        raise HubmtError(str(error)) from error
    return model_class(config)


def new_model(recipe: Recipe, tokenizer: PreTrainedTokenizerFast, **facts: Any) -> Seq2SeqModel:
    """Freshly initialised from the recipe's seed. `facts` go into its config."""
    special_ids = {key: getattr(tokenizer, key) for key in ("pad_token_id", "bos_token_id", "eos_token_id")}
    if isinstance(tokenizer, HubmtWordTokenizer):
        facts["source_vocab_size"] = len(tokenizer.source)
    torch.manual_seed(recipe.seed)
    model = build(recipe, vocab_size=len(tokenizer), **special_ids, **facts)
    model.generation_config = GenerationConfig(
        **special_ids,
        decoder_start_token_id=tokenizer.bos_token_id,
        max_length=(recipe.max_output_tokens or recipe.max_tokens) + 1,  # `generate` counts the start token.
    )
    if model.config.stand_ins:  # Plain `generate` is given none, so it should write none.
        model.generation_config.suppress_tokens = stand_in_ids(tokenizer.backend_tokenizer)
    if recipe.length_penalty != "tuned":
        set_length_penalty(model.generation_config, recipe.length_penalty)
    return model


def set_length_penalty(generation: GenerationConfig, penalty: float) -> None:
    # transformers refuses to save a penalty without beams, so plain `generate` gets the translator's five.
    generation.num_beams, generation.length_penalty = (None, None) if penalty == 1 else (5, penalty)


def count_parameters(recipe: Recipe) -> int:
    """Before there is a vocabulary: as if it had the size that is asked for."""
    with torch.device("meta"):
        return build(recipe, vocab_size=recipe.vocab_size).num_parameters()


def parameters_by_component(model: Seq2SeqModel) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for name, weight in model.named_parameters():  # A tied matrix comes once.
        component = next(label for start, label in COMPONENTS.items() if name.startswith(start))
        tied = model.config.tie_word_embeddings and weight is model.projection.weight
        counts["tied embeddings" if tied else component] += weight.numel()
    return dict(counts)


def inherited_settings(config: Seq2SeqConfig, tokenizer: PreTrainedTokenizerFast) -> Settings:
    """What fine-tuning a model has to keep."""
    architecture = next(
        name for name, model in ARCHITECTURES.items() if isinstance(config, model.config_class)
    )
    shape = {key: getattr(config, key) for key in model_keys(architecture) if key not in NOT_INHERITED}
    kind = TOKENIZER_KINDS[type(tokenizer)]
    vocabulary = {"tokenizer": kind, "vocab_size": config.vocab_size} | tokenizer.init_kwargs.get(
        "learned_with", {}
    )
    return {"architecture": architecture} | vocabulary | shape
