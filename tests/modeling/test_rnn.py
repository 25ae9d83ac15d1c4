from dataclasses import asdict

import pytest
import torch
from torch import nn

from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus
from hubmt.families.own import OWN
from hubmt.modeling.configuration_rnn import HubmtRNNConfig
from hubmt.modeling.modeling_rnn import HubmtRNN
from hubmt.training.data.text import new_tokenizer
from hubmt.training.recipe.settings import read_settings, recipe_of
from hubmt.training.run.monitor import parameters_by_component

SOURCE = torch.tensor([[9, 10, 2, 0, 0], [5, 6, 7, 8, 2]])
TARGET = torch.tensor([[1, 11, 12, 13, 14, 15], [1, 16, 17, 18, 19, 20]])


def random_model(**options):
    torch.manual_seed(0)
    model = HubmtRNN(HubmtRNNConfig(vocab_size=40, width=16, embedding_width=8, dropout=0, **options))
    for weight in model.parameters():
        nn.init.normal_(weight, std=0.5)
    return model.eval()


def logits(model, target=TARGET):
    return model(SOURCE, decoder_input_ids=target).logits


@pytest.mark.parametrize(("cell", "parameters"), [("lstm", 13_344_016), ("gru", 12_555_536)])
def test_the_reference_recipes_have_the_reference_systems_parameter_counts(multi30k, cell, parameters):
    recipe = recipe_of(read_settings(f"multi30k-{cell}"))
    tokenizer = new_tokenizer(read_corpus(multi30k / "train", ReadOptions("en", "de")), recipe)
    components = parameters_by_component(OWN.new_model(asdict(recipe), tokenizer))
    assert (len(tokenizer.source), len(tokenizer)) == (9766, 10_000)
    assert sum(components.values()) == parameters
    assert components["output layer"] == 513 * 10_000


@pytest.mark.parametrize(("cell", "layers"), [("lstm", nn.LSTM), ("gru", nn.GRU)])
@pytest.mark.parametrize("reverse", [False, True])
def test_without_attention_it_is_two_of_pytorchs_stacks_end_to_end(cell, layers, reverse):
    model = random_model(cell=cell, reverse_source=reverse, encoder_layers=2, decoder_layers=2)
    decoder = layers(8, 16, 2)
    weights = model.decoder.layers.state_dict()
    decoder.load_state_dict({f"{name[2:]}_l{name[0]}": weight for name, weight in weights.items()})
    source = SOURCE[0, :3].flip(0) if reverse else SOURCE[0, :3]
    _, state = model.encoder.layers(model.encoder.embedding(source))
    outputs, _ = decoder(model.decoder.embedding(TARGET[0]), state)
    torch.testing.assert_close(logits(model)[0], model.projection(outputs))


def test_a_bidirectional_encoder_hands_on_the_last_state_of_each_direction():
    states, final, _ = (
        random_model(bidirectional=True, encoder_layers=2, attention="additive").encoder(SOURCE).values()
    )
    torch.testing.assert_close(final[0, -1, 0], torch.cat([states[0, 2, :8], states[0, 0, 8:]]))


def test_attention_weights_are_in_input_order_when_the_source_is_reversed():
    plain, reversing = (random_model(attention="additive", reverse_source=flag) for flag in (False, True))
    asked = {"decoder_input_ids": TARGET[:1], "output_attentions": True}
    (expected,) = plain(SOURCE[:1, :3].flip(1), **asked).cross_attentions
    torch.testing.assert_close(reversing(SOURCE[:1], **asked).cross_attentions[0][..., :3], expected.flip(-1))


def forced_steps(model):
    """For each later step, whether it was fed the true token. If not, it must get the best guess."""
    fed = []
    hook = model.decoder.register_forward_pre_hook(lambda _, inputs: fed.append(inputs[0]))
    guesses = logits(model).argmax(-1)
    hook.remove()
    forced = [torch.equal(token, model.decoder.embedding(TARGET[:, step])) for step, token in enumerate(fed)]
    for step in range(1, len(fed)):
        assert forced[step] or torch.equal(fed[step], model.decoder.embedding(guesses[:, step - 1]))
    assert forced[0]
    return forced[1:]


@pytest.mark.parametrize(("draw", "mixed_share"), [("step", 1 - 0.3**5 - 0.7**5), ("batch", 0)])
def test_teacher_forcing_is_drawn_at_its_rate_for_each_step_or_each_batch(draw, mixed_share):
    model = random_model(teacher_forcing=0.3, forcing_draw=draw).train()
    draws = torch.tensor([forced_steps(model) for _ in range(300)]).float()
    assert draws.mean() == pytest.approx(0.3, abs=0.07)
    assert (draws.std(1) > 0).float().mean() == pytest.approx(mixed_share, abs=0.07)


def test_outside_training_the_decoder_is_always_fed_what_it_is_given():
    assert all(forced_steps(random_model(teacher_forcing=0)))
