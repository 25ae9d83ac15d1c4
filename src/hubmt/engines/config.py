"""The one description of a model that the translator reads, whatever its family and its engine."""

from dataclasses import dataclass, fields
from typing import Any

from hubmt.text.languages import UNKNOWN, Language, Languages
from hubmt.text.orthography import Orthography, stored_orthography


@dataclass(kw_only=True)
class ModelConfig:
    """The fields are keys of config.json or, for a pretrained model, of hubmt.json."""

    source_lang: str | None  # None if it has several.
    target_lang: str | None
    max_tokens: int  # The longest source that it was set up to read, with the end token.
    width: int
    decoder_layers: int
    pad_token_id: int
    bos_token_id: int
    eos_token_id: int
    stand_ins: bool  # It was taught to copy the characters that take the place of inline codes.
    copies_items: bool = False  # It is pretrained, and copies a name that takes the place of one.
    hints: bool = False  # It was taught to use a glossary's terms.
    base_langs: tuple[str, str] | None = None  # The two shortest codes, such as `de` for `deu_Latn`.
    languages: Languages | None = None  # A pretrained model has them, and one of ours with several pairs.
    orthography: Orthography | None = None
    orthographies: dict[str, Orthography] | None = None  # By "source target", if there are several.
    name_or_path: str = ""  # Where it was loaded from. This is not stored.

    @classmethod
    def from_json(cls, stored: dict[str, Any], name_or_path: str = "") -> "ModelConfig":
        """Read the stored keys without checking them, as a model that runs without hubmt must."""
        keys = {field.name: stored[field.name] for field in fields(cls) if field.name in stored}
        by_pair = keys.get("orthographies") or {}
        keys |= {
            "languages": keys.get("languages") and Languages.from_json(keys["languages"]),
            "orthography": keys.get("orthography") and stored_orthography(keys["orthography"]),
            "orthographies": {pair: stored_orthography(one) for pair, one in by_pair.items()},
            "name_or_path": name_or_path,
        }
        return cls(**keys)

    def known_languages(self, vocabulary: Any) -> Languages:
        """One of hubmt's own models may name only one pair, and then its tokenizer frames the text."""
        if self.languages:
            return self.languages
        codes = self.source_lang, self.target_lang
        sources, targets = (
            {code or UNKNOWN: Language(base or "en", code or UNKNOWN)}
            for code, base in zip(codes, self.base_langs or codes, strict=True)
        )
        frame = f"{vocabulary.tokens[self.bos_token_id]} $A {vocabulary.tokens[self.eos_token_id]}"
        return Languages(sources, targets, vocabulary.source_template(), frame)
