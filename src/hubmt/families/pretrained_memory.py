"""Estimate the memory that fine-tuning takes, and say what would fit if that is too much."""

from typing import Any

from hubmt.families import Settings
from hubmt.messages import HubmtError

# In fp32: the weight, its gradient, AdamW's two means, and the copy that is read back when a model is saved.
BYTES_A_PARAMETER = 20
BYTES_A_STATE = 160  # What one layer keeps for the backward pass, for each token and unit of width.
SPARE_BYTES = 500_000_000  # For validation, and for what the allocator holds back.
MICRO_BATCH, SMALL_MICRO_BATCH = 1024, 256  # Tokens.
TRIMMED = (64_000, 32_000, 16_000, 8000)


def require_memory(name: object, parameters: int, facts: dict[str, Any], free: int, asked: Settings) -> None:
    def needed(vocab_size: int, micro_batch_tokens: int) -> int:
        kept = parameters - max(0, facts["vocab_size"] - vocab_size) * facts["width"]
        states = micro_batch_tokens * facts["width"] * (facts["encoder_layers"] + facts["decoder_layers"])
        return (
            kept * (BYTES_A_PARAMETER + (4 if asked.get("average_decay") else 0))
            + states * BYTES_A_STATE
            + SPARE_BYTES
        )

    size = asked.get("vocab_size", facts["vocab_size"])
    tokens = asked.get("micro_batch_tokens") or MICRO_BATCH
    if needed(size, tokens) <= free:
        return
    advice = (
        f"A model of about {free * 0.8 / BYTES_A_PARAMETER / 1e6:,.0f} million would fit. "
        "Start from a smaller one, use a larger device, or distil this one with --teacher."
    )
    for smaller in (size, *(one for one in TRIMMED if one < size)):
        if (less := needed(smaller, SMALL_MICRO_BATCH)) <= free:
            flags = f"--set vocab_size={smaller} " if smaller < size else ""
            flags += f"--set micro_batch_tokens={SMALL_MICRO_BATCH}"
            advice = f"With {flags} it would fit, in {less / 1e9:.1f} GB."
            break
    raise HubmtError(
        f"{name} has {parameters / 1e6:,.0f} million parameters, and fine-tuning it needs about "
        f"{needed(size, tokens) / 1e9:.1f} GB, but this device has {free / 1e9:.1f} GB free. {advice}"
    )
