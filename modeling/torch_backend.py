"""The translator's PyTorch backend: tokenize, `generate`, decode."""

from typing import Any

import torch


class TorchBackend:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.max_tokens: int = model.config.max_tokens

    def count_tokens(self, sentence: str) -> int:
        return len(self.tokenizer(sentence, verbose=False).input_ids)

    @torch.inference_mode()
    def translate_batch(self, sentences: list[str], beams: int) -> list[str]:
        inputs = self.tokenizer(sentences, return_tensors="pt", padding=True).to(self.model.device)
        ids = self.model.generate(**inputs, num_beams=beams)
        return self.tokenizer.batch_decode(ids, skip_special_tokens=True)
