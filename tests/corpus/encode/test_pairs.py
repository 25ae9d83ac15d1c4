import numpy as np
import pytest
import torch

from hubmt.corpus.encode.pairs import Pairs


@pytest.mark.parametrize(("device", "may_lag"), [("cuda", True), ("mps", False), ("xpu", False)])
def test_only_cuda_copies_a_batch_without_waiting(monkeypatch, device, may_lag):
    """Neither device is needed: the copy is replaced by a note of how it was asked for."""
    side = np.array([5, 6, 7]), np.array([2, 1])
    monkeypatch.setattr(torch.Tensor, "to", lambda _, device, non_blocking=False: non_blocking)
    batch = Pairs([side, side], pad_id=0, max_tokens=8).batch(np.arange(2), torch.device(device))
    assert (batch.source, batch.target, batch.real) == (may_lag,) * 3
