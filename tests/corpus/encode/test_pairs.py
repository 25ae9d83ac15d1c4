import numpy as np
import pytest
import torch

from hubmt.corpus.encode.pairs import Pairs


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_only_cuda_gets_a_batch_from_pinned_memory_without_waiting(monkeypatch, device):
    """MPS may read an array after it has been freed (pytorch#189690)."""
    asked = []
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: asked.append("pinned") or tensor)
    monkeypatch.setattr(torch.Tensor, "to", lambda _, device, non_blocking=False: asked.append(non_blocking))
    Pairs([(np.arange(3), np.array([3]))] * 2, 0, 8).batch(np.array([0]), torch.device(device))
    assert asked == (["pinned", True] if device == "cuda" else [False]) * 3
