import copy

import pytest
import torch

from hubmt.modeling.configuration_transformer import HubmtTransformerConfig
from hubmt.modeling.modeling_transformer import HubmtTransformer
from hubmt.training.recipe.settings import Recipe
from hubmt.training.step.optimizer import Optimizer, update_average


def small_model():
    torch.manual_seed(0)
    return HubmtTransformer(
        HubmtTransformerConfig(vocab_size=40, width=16, feed_forward=24, encoder_layers=2)
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("name", "tolerance"), [("adamw", 1e-4), ("muon", 0.05)])  # PyTorch's Muon is bf16.
def test_updates_equal_those_of_pytorchs_own_optimizers(name, tolerance, dtype):
    start, ours, theirs = small_model(), small_model(), small_model()
    vectors = [weight for weight in theirs.parameters() if weight.ndim == 1]
    table = theirs.projection.weight
    matrices = [weight for weight in theirs.parameters() if weight.ndim == 2 and weight is not table]
    adam = {"lr": 0.01, "betas": (0.9, 0.98)}
    optimizers = [
        Optimizer(ours, Recipe(optimizer=name, learning_rate=0.01, weight_decay=0.5), dtype),
        torch.optim.AdamW(vectors, weight_decay=0, **adam),
        torch.optim.AdamW([table], weight_decay=0.5, **adam),
        torch.optim.Muon(matrices, lr=0.01, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
        if name == "muon"
        else torch.optim.AdamW(matrices, weight_decay=0.5, **adam),
    ]
    for _ in range(3):
        for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for old, one, other in zip(start.parameters(), ours.parameters(), theirs.parameters(), strict=True):
        assert (one - other).norm() < tolerance * (other - old).norm()


@pytest.mark.parametrize(("step", "share"), [(1, 1.0), (10, 0.5), (10_000, 0.01)])
def test_the_average_starts_at_the_model_and_then_follows_slowly(step, share):
    average = small_model()
    model = copy.deepcopy(average)
    model.decoder.norm.bias.data.fill_(1)
    update_average(list(average.parameters()), list(model.parameters()), 0.99, step)
    torch.testing.assert_close(average.decoder.norm.bias, torch.full((16,), share))


def test_momentum_without_a_gradient_reaches_zero_and_never_a_denormal():
    model = small_model()
    optimizer = Optimizer(model, Recipe())
    for weight in model.parameters():
        weight.grad = torch.full_like(weight, 1e-9)
    optimizer.step()
    optimizer.zero_grad()
    for _ in range(100):
        optimizer.step()
    momenta = [state["momentum"] for state in optimizer.state.values() if "momentum" in state]
    assert momenta
    assert not any(momentum.any() for momentum in momenta)


def test_only_the_rows_of_new_pieces_learn_faster():
    start, usual, grown = small_model(), small_model(), small_model()
    for model, new_ids in ((usual, None), (grown, (30, 36))):
        for weight in model.parameters():
            weight.grad = torch.ones_like(weight)
        Optimizer(model, Recipe(optimizer="adamw", weight_decay=0), new_ids=new_ids).step()
    ratios = (grown.projection.weight - start.projection.weight) / (
        usual.projection.weight - start.projection.weight
    )
    assert ratios.mean(1).tolist() == pytest.approx([1] * 30 + [10] * 6 + [1] * 4, rel=1e-3)
