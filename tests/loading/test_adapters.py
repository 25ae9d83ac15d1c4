"""A `peft` adapter is taken wherever a model is."""

import json
import shutil

import peft
import pytest
import torch
from published_models import sentences, stock_inputs
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import hubmt
from hubmt.loading.folders import find_model
from hubmt.loading.pytorch import open_backend

TEXT = sentences(8, 3)["en"]
IDS = torch.tensor([[5, 9, 7, 11]])
pytestmark = pytest.mark.filterwarnings("ignore")  # peft has many, about tied weights.


def save_adapter(model, folder, seed=0, **options):
    """Return the adapted model, in which all that could learn has changed."""
    torch.manual_seed(seed)
    adapted = peft.get_peft_model(
        model, peft.LoraConfig(**{"r": 2, "target_modules": "all-linear"} | options)
    )
    for weight in adapted.parameters():
        if weight.requires_grad:
            weight.data += 0.05 * torch.randn_like(weight)
    adapted.save_pretrained(folder)
    return adapted.eval().get_base_model()


def assert_merged(folder, adapted):
    ours, theirs = (
        model(input_ids=IDS, decoder_input_ids=IDS).logits
        for model in (open_backend(find_model(folder)).model, adapted)
    )
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


@pytest.fixture
def stock(published):
    return lambda name: AutoModelForSeq2SeqLM.from_pretrained(published(name))


@pytest.mark.parametrize(("name", "options"), [("marian", {}), ("t5", {"use_dora": True})])
def test_an_adapter_on_the_hub_translates_as_peft_does(published, hub, cli, tmp_path, name, options):
    hub.publish(base := f"maker/{name}-to-adapt", published(name))
    (model := AutoModelForSeq2SeqLM.from_pretrained(published(name))).name_or_path = base
    adapted = save_adapter(model, tmp_path / "adapter", **options)
    hub.publish(repo := f"me/{name}-adapter", tmp_path / "adapter")
    assert_merged(repo, adapted)
    batch = stock_inputs(name, tokenizer := AutoTokenizer.from_pretrained(published(name)), TEXT, "de")[0]
    expected = tokenizer.batch_decode(adapted.generate(**batch, max_new_tokens=9), skip_special_tokens=True)
    result = cli(
        "translate", "--model", repo, "--target-lang=de", "--beams=1", stdin="\n".join(TEXT).encode()
    )
    assert result.out.splitlines() == expected and "Merging" not in result.err
    named = json.loads((find_model(repo) / "hubmt.json").read_bytes())["base_model"]
    assert (named["name"], named["license"]) == (base, {"license": "cc-by-nc-4.0"})


def test_a_changed_adapter_or_base_is_merged_again(reverser_copy, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("hubmt.loading.adapters.KEPT_MERGES", 2)
    for seed, scale in ((0, 1), (1, 1), (1, 2)):
        model = open_backend(reverser_copy).model
        model.decoder.norm.weight.data *= scale
        model.save_pretrained(reverser_copy)
        targets = {"target_modules": ["expand", "query_key_value"]}
        assert_merged(tmp_path / "adapter", save_adapter(model, tmp_path / "adapter", seed, **targets))
    assert hubmt.load(tmp_path / "adapter").translate("ant bee")
    assert len(list(tmp_path.glob("cache/hubmt/merged-*/"))) == 2


def test_an_adapter_brings_its_new_language(published, stock, tmp_path):
    tokenizer, model = AutoTokenizer.from_pretrained(published("nllb")), stock("nllb")
    tokenizer.add_special_tokens({"extra_special_tokens": ["hch_Latn"]}, replace_extra_special_tokens=False)
    model.resize_token_embeddings(len(tokenizer))
    tokenizer.save_pretrained(tmp_path)
    assert_merged(tmp_path, save_adapter(model, tmp_path))
    assert hubmt.load(tmp_path).between("en", "hch").direction.start[-1] == len(tokenizer) - 1

    save_adapter(stock("nllb"), tmp_path)
    with pytest.raises(hubmt.HubmtError, match="lacks the embeddings of its new tokens"):
        hubmt.load(tmp_path)


@pytest.mark.parametrize(
    "options",
    [
        {"modules_to_save": ["shared"]},
        {"target_modules": ["lm_head", "q_proj"]},
        {"target_modules": ["embed_tokens"]},
    ],
    ids=str,
)
def test_an_adapter_that_merging_would_change_is_refused(stock, tmp_path, options):
    save_adapter(stock("mbart"), tmp_path, **options)
    with pytest.raises(hubmt.HubmtError, match="merged, it gives other results"):
        hubmt.load(tmp_path)


def test_an_adapter_may_have_an_output_layer_of_its_own(stock, tmp_path):
    assert_merged(tmp_path, save_adapter(stock("mbart"), tmp_path, modules_to_save=["lm_head"]))


def test_what_cannot_be_used_gets_one_clear_line(published, stock, cli, tmp_path):
    def refusal(**changes):
        (folder / "adapter_config.json").write_text(json.dumps(config | changes))
        return cli.refusal("translate", "--model", folder, "--target-lang=de", stdin=b"cat")

    save_adapter(stock("marian"), folder := tmp_path / "adapter")
    config = json.loads((folder / "adapter_config.json").read_bytes())
    assert "but there is no folder /gone/base" in refusal(base_model_name_or_path="/gone/base")
    assert "name is empty" in refusal(base_model_name_or_path=None)
    assert "has no config.json" in refusal(base_model_name_or_path=str(folder))
    assert "cannot be merged" in refusal(base_model_name_or_path=str(published("t5")))
    assert "disagree about" in refusal(target_modules=["q_proj"])
    shutil.copy(published("marian") / "model.safetensors", folder)
    assert "both a model and an adapter" in refusal()
    (folder / "model.safetensors").replace(folder / "adapter_model.safetensors")
    assert "disagree about" in refusal()
    (folder / "adapter_model.safetensors").unlink()
    assert "lacks adapter_model.safetensors" in refusal()
    prompts = peft.PromptTuningConfig(task_type="SEQ_2_SEQ_LM", num_virtual_tokens=2)
    peft.get_peft_model(stock("t5"), prompts).save_pretrained(tmp_path / "prompt")
    assert "learned a prompt" in cli.refusal("translate", "--model", tmp_path / "prompt", stdin=b"cat")
