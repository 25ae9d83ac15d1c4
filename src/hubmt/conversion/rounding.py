"""Tell whether a model bears int8. One with a few very large values, such as Flan-T5, does not.

It also depends on the CPU: without VNNI, the engine's sums of 8-bit products can overflow.
"""

import json
from pathlib import Path

import ctranslate2
import torch

from hubmt.engines.pytorch import TorchBackend

MOST_ERROR = 0.08  # On average, in a token's log-probability. t5-small has 0.05, and flan-t5-small 0.13.
# Model-written. Any text will do, since only the two engines' scores for it are compared.
PROBES = (
    "The children are playing in the garden behind the old house.",
    "Select the 12 cells that you want to delete, and press Enter.",
    "Where is the nearest station?",
    "She said that the meeting would begin on Monday at ten.",
)


@torch.inference_mode()
def exact_scores(backend: TorchBackend) -> torch.Tensor:
    """Give the log-probability of each token of the probes, as translations of themselves."""
    start, end = backend.model.generation_config.decoder_start_token_id, backend.config.eos_token_id
    scores = []
    for ids in backend.vocabulary.encode(list(PROBES)):
        source, fed = torch.tensor([[*ids, end]]), torch.tensor([[start, *ids]])
        scores.append(
            backend.model(source, decoder_input_ids=fed).logits.log_softmax(-1)[0].gather(1, source.T)
        )
    return torch.cat(scores).flatten()


def converted_scores(backend: TorchBackend, folder: Path) -> torch.Tensor:
    start, end = backend.model.generation_config.decoder_start_token_id, backend.config.eos_token_id
    knows_start = json.loads((folder / "config.json").read_bytes())["decoder_start_token"]
    rows, tokens = backend.vocabulary.encode(list(PROBES)), backend.vocabulary.tokens
    sources = [[tokens[index] for index in (*ids, end)] for ids in rows]
    targets = [[tokens[index] for index in (ids if knows_start else (start, *ids))] for ids in rows]
    results = ctranslate2.Translator(str(folder)).score_batch(sources, targets)
    return torch.tensor([score for result in results for score in result.log_probs])
