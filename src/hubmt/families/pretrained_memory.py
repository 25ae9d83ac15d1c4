"""Estimate the memory that fine-tuning takes, and pick the way of training that fits."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hubmt.families import Settings
from hubmt.messages import HubmtError, say

# In fp32: the weight, its gradient, AdamW's two means, and the copy that is read back when a model is saved.
BYTES_A_PARAMETER = 20
BYTES_A_FROZEN_PARAMETER = 9  # The weight, and a copy: the parent's, a merged one or the saved one.
BYTES_A_STATE = 160  # What one layer keeps for the backward pass, for each token and unit of width.
CHECKPOINTED_LAYERS = 3  # All the layers' inputs, and the layer that is run again, take as much as these.
SPARE_BYTES = 500_000_000  # For validation, and for what the allocator holds back.
MICRO_BATCH, SMALL_MICRO_BATCH = 1024, 256  # Tokens.
LORA_RANK = 16
TRIMMED = (64_000, 32_000, 16_000, 8000)


class Plan(NamedTuple):
    """These are the keys of a recipe that save memory."""

    lora_rank: int
    gradient_checkpointing: bool
    micro_batch_tokens: int | None


def plans(asked: Settings, on_cpu: bool) -> Iterator[Plan]:
    """Give those that the settings allow, the best first. Only LoRA changes what the model learns."""
    given = {key: asked[key] for key in Plan._fields if key in asked}
    for rank in (given.get("lora_rank", 0), LORA_RANK):
        # Under LoRA a pass takes more memory than all that learns, and small ones hardly slow a CPU.
        usual = SMALL_MICRO_BATCH if rank and on_cpu else MICRO_BATCH
        for checkpointing, tokens in ((False, usual), (True, usual), (True, SMALL_MICRO_BATCH)):
            yield Plan(rank, checkpointing, tokens)._replace(**given)


def fit_memory(
    name: object, parameters: int, facts: dict[str, Any], free: int, on_cpu: bool, asked: Settings
) -> Settings:
    def needed(plan: Plan, vocab_size: int) -> int:
        kept = parameters - max(0, facts["vocab_size"] - vocab_size) * facts["width"]
        each = BYTES_A_PARAMETER + (4 if asked.get("average_decay") else 0)
        layers = facts["encoder_layers"] + facts["decoder_layers"]
        layers = min(layers, CHECKPOINTED_LAYERS) if plan.gradient_checkpointing else layers
        states = (plan.micro_batch_tokens or MICRO_BATCH) * facts["width"] * layers
        return (
            kept * (BYTES_A_FROZEN_PARAMETER if plan.lora_rank else each)
            + states * BYTES_A_STATE
            + SPARE_BYTES
        )

    def flags(plan: Plan, instead_of: Plan) -> list[str]:
        pairs = zip(Plan._fields, plan, instead_of, strict=True)
        return [f"--set {key}={str(new).lower()}" for key, new, old in pairs if new != old]

    size, allowed = asked.get("vocab_size", facts["vocab_size"]), list(plans(asked, on_cpu))
    first, last, has = allowed[0], allowed[-1], f"this device has {free / 1e9:.1f} GB free"
    for plan in allowed:
        if needed(plan, size) <= free:
            if plan != first:
                say(
                    f"note: {name} would need about {needed(first, size) / 1e9:.1f} GB, and {has}. "
                    f"So it runs with {' '.join(flags(plan, first))}, in {needed(plan, size) / 1e9:.1f} GB."
                )
            return plan._asdict()
    advice = (
        f"A model of about {free * 0.8 / BYTES_A_FROZEN_PARAMETER / 1e6:,.0f} million would fit. "
        "Start from a smaller one, use a larger device, or distil this one with --teacher."
    )
    least = Plan(
        last.lora_rank or LORA_RANK, gradient_checkpointing=True, micro_batch_tokens=SMALL_MICRO_BATCH
    )
    for smaller in (size, *(one for one in TRIMMED if one < size)):
        if (less := needed(least, smaller)) <= free:
            trimming = [f"--set vocab_size={smaller}"] if smaller < size else []
            advice = f"With {' '.join(trimming + flags(least, last))} it would fit, in {less / 1e9:.1f} GB."
            break
    raise HubmtError(
        f"{name} has {parameters / 1e6:,.0f} million parameters, and fine-tuning it needs about "
        f"{needed(last, size) / 1e9:.1f} GB, but {has}. {advice}"
    )
