import pytest

from hubmt import HubmtError
from hubmt.training.recipe.defaults import GPU_FLOPS, pick_recipe, recall_recipe
from hubmt.training.recipe.settings import (
    SHIPPED,
    Recipe,
    check_settings,
    overridden,
    read_settings,
    recipe_of,
)


@pytest.fixture
def sized(corpus_of):
    return lambda pairs, characters=80: corpus_of(["x" * characters] * pairs, ["y"] * pairs)


def test_a_stored_recipe_reads_back_the_same(tmp_path):
    recipe = Recipe(learning_rate=1e-5, trackers=["tensorboard"], data_name="no", data_terms="${HOME}: 1.0")
    (tmp_path / "r.yaml").write_text(recipe.to_yaml())
    assert Recipe(**read_settings(tmp_path / "r.yaml")) == recipe


def test_a_deleted_key_is_passed_over_with_a_note(capsys):
    assert check_settings({"r_drop": 0.7, "dropout": 0.2}, "old.yaml") == {"dropout": 0.2}
    assert "old.yaml: hubmt no longer has r_drop" in capsys.readouterr().err


def test_a_typed_recipe_is_read_as_meant(tmp_path):
    (tmp_path / "r.yaml").write_bytes(b"\xef\xbb\xbfheads: 16\r\nsize: base\r\n\r\nlearning_rate: 5e-4\r\n")
    expected = {"width": 512, "heads": 16, "feed_forward": 2048, "learning_rate": 0.0005}
    assert recipe_of(read_settings(tmp_path / "r.yaml")) == Recipe(**expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"dropuot: 0.1", "unknown recipe key 'dropuot'. Did you mean dropout"),
        (b"dropout: 1.5", "dropout is 1.5"),
        (b"learning_rate: .nan", "learning_rate is nan"),
        (b"dropout: [", "not valid YAML"),
        (b"data_name: \xe4", "not valid YAML"),
        (b"dropout: 0.1\nseed: 1\ndropout: 0.2", "sets dropout more than once"),
        (b"max_steps: yes", "takes a number"),
        (b"dropout=0.1", "holds no settings"),
        (b"format_version: 2\nnew_key: 1", "recipe format 2"),
    ],
)
def test_a_bad_recipe_is_refused_in_one_line(tmp_path, text, cause):
    (tmp_path / "r.yaml").write_bytes(text)
    with pytest.raises(HubmtError, match=cause) as refusal:
        read_settings(tmp_path / "r.yaml")
    assert "\n" not in str(refusal.value)


def test_every_shipped_recipe_opens_by_name():
    assert {read_settings(path.stem)["format_version"] for path in SHIPPED.glob("*.yaml")} == {1}


def test_the_size_grows_with_the_corpus_the_device_and_the_budget(sized):
    small, large = sized(20_000), sized(200_000, 400)
    assert pick_recipe({}, small, GPU_FLOPS, None).width == 128
    assert pick_recipe({}, large, GPU_FLOPS, None).width == 512
    assert pick_recipe({"max_minutes": 20}, large, GPU_FLOPS, None).width == 256
    assert pick_recipe({"max_minutes": 20}, large, 1e11, None).width == 128


def test_the_encoder_is_deep_only_with_text_and_time_enough(sized):
    scarce, enough = sized(2000), sized(5000, 400)
    assert pick_recipe({}, scarce, GPU_FLOPS, None).encoder_layers == 2
    assert pick_recipe({"max_minutes": 5}, enough, 4e10, None).encoder_layers == 2
    assert pick_recipe({"max_minutes": 20}, enough, 4e10, None).encoder_layers == 6


def test_a_short_run_gets_more_decay_and_less_dropout_and_tunes_no_penalty(sized):
    short, long = (pick_recipe({"max_epochs": epochs}, sized(20_000), 1e11, None) for epochs in (1, 40))
    assert short.weight_decay > long.weight_decay
    assert short.dropout < long.dropout
    assert (short.length_penalty, long.length_penalty) == (1, "tuned")


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({"max_epochs": 10}, (0.05, 0)),
        ({"max_epochs": 40}, (0.15, 0.15)),
        ({"max_epochs": 1000}, (0.2, 0.2)),
        ({"max_epochs": 40, "dropout": 0.3}, (0.3, 0.15)),
        ({"max_epochs": 40, "dropout": 0.3, "format_version": 1}, (0.3, 0)),
        ({"max_epochs": 40, "size": "small", "width": 256}, (0.25, 0)),
    ],
)
def test_word_dropout_is_picked_with_the_dropout_of_a_long_small_run(sized, settings, rates):
    recipe = pick_recipe(settings, sized(5000), 1e11, None)
    assert (recipe.dropout, recipe.word_dropout) == rates


@pytest.mark.parametrize(
    ("pairs", "settings", "share"),
    [(5000, {}, 0.26), (5000, {"max_epochs": 10}, 0), (5000, {"augment": 0}, 0), (30_000, {}, 0)],
)
def test_only_a_long_run_on_a_small_corpus_recombines_its_pairs(sized, pairs, settings, share):
    assert pick_recipe(settings, sized(pairs), 1e11, None).recombine == share


@pytest.mark.parametrize(
    ("settings", "pieces"), [({}, 8192), ({"width": 256}, 4096), ({"architecture": "rnn"}, 4096)]
)
def test_the_small_corpus_model_gets_twice_the_pieces(sized, settings, pieces):
    picked = [pick_recipe(settings, sized(pairs), 1e11, None).vocab_size for pairs in (5000, 500)]
    assert picked == [pieces, pieces // 2]


def test_long_sentences_raise_the_length_limit_unless_the_user_set_it(sized):
    assert pick_recipe({}, sized(10), 1e11, None).max_tokens == 128
    assert pick_recipe({}, sized(10, 600), 1e11, None).max_tokens == 256
    assert pick_recipe({"max_tokens": 50}, sized(10, 600), 1e11, None).max_tokens == 50


@pytest.mark.parametrize("name", [path.stem for path in SHIPPED.glob("*.yaml")])
def test_a_shipped_recipe_is_accepted_and_so_is_what_a_run_stores_of_it(sized, name, tmp_path):
    recipe = pick_recipe(read_settings(name), sized(100), 1e11, None)
    (tmp_path / "r.yaml").write_text(recipe.to_yaml())
    assert pick_recipe(read_settings(tmp_path / "r.yaml"), sized(9), 1e11, None).to_yaml() == recipe.to_yaml()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"cell": "gru"}, "cell does not apply with architecture = transformer"),
        ({"teacher_forcing": 1}, "teacher_forcing does not apply"),
        ({"architecture": "rnn", "heads": 4}, "heads does not apply with architecture = rnn"),
        ({"architecture": "rnn", "size": "tiny"}, "size does not apply"),
        ({"architecture": "rnn", "min_count": 2}, "min_count does not apply with tokenizer = bpe"),
        ({"architecture": "rnn", "width": 33}, "must be even"),
        (
            {"architecture": "rnn", "tokenizer": "words", "tie_word_embeddings": True},
            "tie_word_embeddings does",
        ),
        ({"tokenizer": "words"}, "tokenizer = words does not apply to the transformer"),
        ({"batch_sentences": 8, "batch_tokens": 99}, "batch_tokens does not apply .* batch_sentences=null"),
        ({"vocab_size": 100}, "259 or more"),
    ],
)
def test_a_setting_that_does_not_apply_is_refused_by_name(sized, settings, cause):
    with pytest.raises(HubmtError, match=cause):
        pick_recipe(check_settings(settings, "--set"), sized(10), 1e11, None)


def test_a_resumed_run_refuses_a_setting_that_does_not_apply_even_at_its_default():
    with pytest.raises(HubmtError, match="cell does not apply"):
        recall_recipe(Recipe(), {"cell": "lstm"}, "run")


@pytest.mark.parametrize(
    "change", [{"tokenizer": "bpe"}, {"tokenizer": "bpe", "architecture": "transformer"}]
)
def test_an_override_drops_the_recipes_keys_that_it_leaves_no_meaning(sized, change):
    recipe = pick_recipe(overridden(read_settings("multi30k-gru"), change), sized(10), 1e11, None)
    assert (recipe.tokenizer, recipe.dropout) == ("bpe", 0.5)
    assert "cell" in overridden({"cell": "gru"}, change)  # Wrong in the file itself, so still to be refused.


def test_no_shipped_recipe_claims_to_know_the_users_data():
    assert not [
        key for path in SHIPPED.glob("*.yaml") for key in read_settings(path) if key.startswith("data_")
    ]


@pytest.mark.parametrize(("steps", "schedule"), [(1000, "plateau"), (8000, "linear")])
def test_only_a_short_run_holds_its_rate(corpus_of, steps, schedule):
    corpus = corpus_of(["word " * 20] * 2000, ["y"] * 2000)
    assert pick_recipe({"max_steps": steps}, corpus, GPU_FLOPS, None).schedule == schedule


@pytest.mark.parametrize(("pairs", "epochs", "hints"), [(2000, 1000, 0), (60_000, 1, 0), (60_000, 10, 0.05)])
def test_only_a_long_run_on_a_large_corpus_gets_hints(corpus_of, pairs, epochs, hints):
    corpus = corpus_of(["word " * 80] * pairs, ["y"] * pairs)
    assert pick_recipe({"max_epochs": epochs}, corpus, GPU_FLOPS, None).hints == hints


@pytest.mark.parametrize(
    ("pairs", "words", "settings", "shares"),
    [
        (2000, 500, {}, True),
        (2000, 20, {}, False),
        (2000, 20, {"piece_sharing": True}, True),
        (2000, 500, {"architecture": "rnn"}, False),
        (60_000, 500, {}, False),
    ],
)
def test_pieces_share_in_a_small_corpus_of_many_words(corpus_of, pairs, words, settings, shares):
    corpus = corpus_of([f"word{at % words:03} " * 50 for at in range(pairs)], ["y"] * pairs)
    assert pick_recipe(settings, corpus, GPU_FLOPS, None).piece_sharing == shares
