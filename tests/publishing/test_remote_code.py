"""A model that runs on its own code, with no hubmt, fetches little and saves itself whole."""

import json
import shutil

import pytest
from loopback_hub import WRITE_TOKEN

import hubmt

IMPORTS = """
import pickle, shutil, warnings
import transformers
from transformers import AutoModel, AutoTokenizer, pipeline
"""


@pytest.fixture
def run(without_hubmt, tmp_path):
    """Runs code without hubmt, in a folder of its own."""
    return lambda code: without_hubmt(IMPORTS + code, tmp_path)


def code_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.py")}


def test_a_bare_load_fetches_only_the_network_and_the_search(reverser, run, tmp_path):
    hubmt.push(reverser, "me/bare")
    run("AutoModel.from_pretrained('me/bare', trust_remote_code=True, cache_dir='cache')")
    [snapshot] = tmp_path.glob("cache/*/snapshots/*")
    fetched = code_in(snapshot)
    assert {name.removesuffix(".py") for name in fetched} == {
        *("configuration_seq2seq", "configuration_transformer", "formats"),
        *("layers_dropout", "layers_padding", "layers_positions", "layers_stacks", "layers_transformer"),
        *("modeling_seq2seq", "modeling_shared", "modeling_transformer"),
        *("search_beam", "search_generate", "search_transformer"),
    }
    assert b"huggingface_hub" not in b"".join(fetched.values())


def test_a_private_model_in_a_subfolder_saves_the_code_of_the_commit_that_it_came_from(
    reversers, hub, run, tmp_path, monkeypatch
):
    hubmt.push(source := reversers("gru-reversed-words"), "me/pinned", private=True)
    files = hub.files("me/pinned")
    moved = {name if name.endswith(".py") else f"inner/{name}": data for name, data in files.items()}
    first = hub.add_commit(hub.repos["model", "me/pinned"], moved)
    hub.add_commit(hub.repos["model", "me/pinned"], moved | {"hub_saving.py": b"raise SystemExit(9)"})
    monkeypatch.delenv("HF_TOKEN")
    printed = run(f"""
where = dict(token={WRITE_TOKEN!r}, subfolder="inner", code_revision={first!r}, cache_dir="cache")
model = AutoModel.from_pretrained("me/pinned", trust_remote_code=True, **where)
model.save_pretrained("saved")
model.push_to_hub("me/pinned-again", token={WRITE_TOKEN!r})
assert {WRITE_TOKEN!r}.encode() not in pickle.dumps(model)
print(pipeline("translation", "me/pinned-again", trust_remote_code=True)("ant bee")[0]["translation_text"])
""")
    assert printed == hubmt.load(source).translate("ant bee") + "\n"
    assert code_in(tmp_path / "saved") == {name: data for name, data in files.items() if name.endswith(".py")}


def test_the_trainer_saves_a_whole_model_after_its_folder_is_gone_and_drops_the_old_scores(
    reverser, run, tmp_path
):
    for name in ("source", "tuned"):
        shutil.copytree(reverser, tmp_path / name)
    (tmp_path / "tuned/pipeline_translation.py").write_text("raise ImportError")
    printed = run("""
tokenizer = AutoTokenizer.from_pretrained("source", trust_remote_code=True)
model = AutoModel.from_pretrained("source", trust_remote_code=True)
shutil.rmtree("source")
settings = transformers.Seq2SeqTrainingArguments("steps", max_steps=1, report_to=[], use_cpu=True)
pairs, collate = [tokenizer("ant bee", text_target="bee ant")], transformers.DataCollatorForSeq2Seq(tokenizer)
trainer = transformers.Seq2SeqTrainer(model, settings, collate, pairs)
trainer.train()
trainer.save_model("tuned")
print(pipeline("translation", "tuned", trust_remote_code=True)("ant bee cat")[0]["translation_text"])
""")
    assert printed.splitlines()[-1] == "cat bee ant"
    assert code_in(tmp_path / "tuned") == code_in(tmp_path / "steps/checkpoint-1") == code_in(reverser)
    assert "BLEU" in (reverser / "README.md").read_text()
    assert "BLEU" not in (tmp_path / "tuned/README.md").read_text()


def test_offline_the_weights_are_saved_with_a_warning_and_no_model_is_overwritten(
    reverser_copy, run, tmp_path, contents
):
    hubmt.push(reverser_copy, "me/offline")
    run(load := "model = AutoModel.from_pretrained('me/offline', trust_remote_code=True)")
    before = contents(reverser_copy)
    printed = run(f"""
import huggingface_hub
huggingface_hub.constants.HF_HUB_OFFLINE = True
{load}
with warnings.catch_warnings(record=True) as caught:
    model.save_pretrained("saved")
print(*(one.message for one in caught))
try:
    model.save_pretrained({json.dumps(str(reverser_copy))})
except OSError as error:
    print(error)
""")
    assert "saved lacks the tokenizer's code and the pipeline" in printed
    assert "saves only to a new folder" in printed
    assert hubmt.load(tmp_path / "saved").translate("ant bee") == "bee ant"
    assert contents(reverser_copy) == before


def test_an_adapter_with_a_new_token_is_trained_and_merged_without_hubmt(reversers, run, tmp_path):
    names = "transformer", "lstm-attention-bpe"
    printed = run(f"""
import peft
for name, folder in {[(name, str(reversers(name))) for name in names]!r}:
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
    model = AutoModel.from_pretrained(folder, trust_remote_code=True)
    tokenizer.add_tokens(["zebra"])
    model.resize_token_embeddings(len(tokenizer))
    model = peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules="all-linear"))
    settings = transformers.Seq2SeqTrainingArguments("logs", max_steps=2, report_to=[], use_cpu=True)
    examples = [tokenizer("zebra ant", text_target="ant zebra")] * 2
    collator = transformers.DataCollatorForSeq2Seq(tokenizer, model)
    transformers.Seq2SeqTrainer(model, settings, collator, examples).train()
    ids = model.eval().generate(**tokenizer(["ant bee cat"], return_tensors="pt"), num_beams=1)
    print("Wrote", tokenizer.decode(ids[0], skip_special_tokens=True))
    tokenizer.save_pretrained(name)
    model.merge_and_unload().save_pretrained(name)
""")
    merged = [hubmt.load(tmp_path / name) for name in names]
    assert all("zebra" in one.tokenizer.get_vocab() for one in merged)
    written = [line.removeprefix("Wrote ") for line in printed.splitlines() if line.startswith("Wrote")]
    assert written == [one.translate("ant bee cat", beams=1) for one in merged]
