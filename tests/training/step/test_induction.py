import pytest
import torch

from hubmt.families.own import build
from hubmt.training.step.induction import start_in_order


def new_model(width, heads):
    torch.manual_seed(0)
    shape = {"width": width, "heads": heads, "feed_forward": 2 * width, "encoder_layers": 2}
    model = build({"architecture": "transformer", "positions": "rotary", **shape}, vocab_size=500).eval()
    torch.nn.init.normal_(model.projection.weight, std=width**-0.5)  # As large as a piece's meaning is.
    return model


@pytest.mark.parametrize(("width", "heads"), [(128, 4), (256, 4), (512, 8)])
def test_an_untrained_decoder_looks_at_the_token_after_the_one_that_it_wrote(width, heads):
    model, ids = new_model(width, heads), 20 + torch.randperm(480).view(40, 12)

    def share_that_look_ahead():
        looks = model(ids, decoder_input_ids=ids[:, :-1], output_attentions=True).cross_attentions[-1]
        return (looks.mean(1).argmax(-1) == torch.arange(1, 12)).float().mean()

    assert share_that_look_ahead() < 0.2
    start_in_order(model)
    assert share_that_look_ahead() > 0.7


@pytest.mark.parametrize(("width", "heads"), [(16, 1), (8, 4)])
def test_any_shape_can_start_in_order(width, heads):
    start_in_order(model := new_model(width, heads))
    assert model(ids := torch.tensor([[30, 31, 32]]), decoder_input_ids=ids).logits.isfinite().all()
