"""Describe a pretrained model to CTranslate2, with the engine's own converters for the weights."""

from typing import Any


def convert_pretrained(backend: Any, facts: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Return the engine's description of the model, and hubmt's keys for the export's config.json."""
    from ctranslate2.converters.transformers import BartLoader, M2M100Loader, T5Loader

    model, vocabulary = backend.model, backend.vocabulary
    # The engine's converter for Marian takes the decoder's first vector to be zero. Fine-tuning moves it.
    loader = {"t5": T5Loader, "m2m_100": M2M100Loader}.get(kind := facts["model_type"], BartLoader)
    model.config.normalize_before = model.config.normalize_embedding = kind == "mbart"
    spec = loader().get_model_spec(model)
    first = facts["languages"]["target_template"].split()[0]
    spec.config.decoder_start_token = None if first == "$target" else first
    spec.config.bos_token = backend.tokenizer.bos_token or backend.tokenizer.pad_token
    special = [vocabulary.tokens[index] for index in sorted(vocabulary.special)]
    return spec, facts | {
        "special_tokens": special,
        "export": {"tidy": bool(backend.tokenizer.clean_up_tokenization_spaces)},
    }
