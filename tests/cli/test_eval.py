import json
import math
import shutil

import pytest
import torch

import hubmt


def test_saved_translations_score_as_the_model_did(cli, reverser_copy, toy, tmp_path):
    saved, common = tmp_path / "out.txt", ["eval", "--model", reverser_copy, "--test", toy.test, "--json"]
    direct = json.loads(cli(*common, "--beams", 2, "--save-translations", saved).out)
    from_file = json.loads(cli(*common, "--hypotheses", saved).out)
    assert saved.read_text() == cli("translate", "--model", reverser_copy, "--beams", 2, f"{toy.test}.en").out
    assert (direct["sentences"], direct["beams"], direct["protocol"]) == (50, 2, "raw")
    assert 90 < direct["chrf"] == from_file["chrf"]


def test_the_table_gives_each_score_with_its_signature(cli, toy):
    out = cli("eval", "--test", toy.test, "--target-lang", "de", "--hypotheses", f"{toy.test}.de").out
    rows = [line.split() for line in out.splitlines()[1:4]]
    assert [row[:2] for row in rows] == [["BLEU", "100.00"], ["chrF", "100.00"], ["chrF++", "100.00"]]
    assert all(row[2].startswith("nrefs:1|case:mixed|") for row in rows)
    assert "\nLength ratio 1.00.\n" in out


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--hypotheses {toy.test}.de", "Give --target-lang"),
        ("--hypotheses {toy.valid}.de --target-lang de", "has 50 lines but"),
        ("--hypotheses missing.txt --target-lang de", "missing.txt does not exist"),
        ("--reference {toy.valid}.de", "has 50 lines but"),
        ("--tokenize nonsense", "no BLEU tokenizer is named 'nonsense'"),
        ("--save-translations {toy.test}.de", "would overwrite"),
        ("--save-translations no/such/folder.txt", "cannot write"),
        ("--beams 0", "1 or more"),
    ],
)
def test_bad_input_gets_one_clear_line(cli, toy, flags, cause):
    assert cause in cli.refusal("eval", "--test", toy.test, *flags.format(toy=toy).split())


def test_both_losses_equal_a_count_made_one_token_at_a_time(cli, architecture, toy, tmp_path):
    sources = toy.test_sources[:6]  # Against copies, a model that reverses guesses wrong, and the two differ.
    test = toy.write(tmp_path / "t", [*sources, "", "ant " * 30], [*sources, "", "bee"])
    folder = shutil.copytree(architecture.folder(), tmp_path / "copy")
    report = json.loads(cli("eval", "--model", folder, "--test", test, "--json").out)
    translator = hubmt.load(architecture.folder(), device="cpu")
    for name in ("teacher_forced", "free_running"):
        losses = []
        for source in sources:
            pair, fed = translator.tokenizer(source, text_target=source), [1]
            for label in pair.labels:
                output = translator.model(
                    torch.tensor([pair.input_ids]), decoder_input_ids=torch.tensor([fed])
                )
                losses.append(-output.logits[0, -1].log_softmax(-1)[label].item())
                fed.append(label if name == "teacher_forced" else output.logits[0, -1].argmax().item())
        loss = sum(losses) / len(losses)
        expected = {"loss": loss, "perplexity": math.exp(loss), "bits_per_token": loss * math.log2(math.e)}
        assert report[name] == pytest.approx(expected, rel=1e-4)
    assert (report["loss_sentences"], report["sentences"]) == (6, 7)
    assert report["teacher_forced"] != report["free_running"]


def test_the_text_shows_losses_and_samples_and_sentence_mean_is_greedy(cli, reverser_copy, toy):
    out = cli(
        "eval", "--model", reverser_copy, "--test", toy.test, "--samples", 2, "--protocol", "sentence-mean"
    ).out
    source = toy.test_sources[25]
    assert out.startswith("50 sentences, protocol sentence-mean, 1 beam, engine onnx\n")
    assert "\nfree-running " in out
    assert out.endswith(
        f"line 26    {source}\nreference  {toy.backwards(source)}\nmodel      {toy.backwards(source)}\n"
    )


def test_what_could_make_a_score_mislead_is_pointed_out(cli, reverser_copy, train, toy, tmp_path):
    test = toy.write(tmp_path / "t", ["ant", "", "bee"], ["ant", "cat", "bee"])
    short = toy.write(tmp_path / "short", [], ["ant", "bee", ""])
    err = cli(
        "eval", "--model", reverser_copy, "--test", test, "--source-lang", "de", "--target-lang", "en"
    ).err
    assert "1 pair blank on one side, the first at line 2" in err
    assert "not the other way" in err
    assert (
        "lacks no line"
        in cli("eval", "--test", test, "--target-lang", "de", "--hypotheses", f"{short}.de").err
    )
    lower = train(
        tmp_path / "run", {"architecture": "rnn", "tokenizer": "words", "lowercase": True}, max_steps=1
    )
    assert "--protocol lowercase" in cli("eval", "--model", lower, "--test", test).err


def test_the_function_returns_what_the_command_prints(cli, toy, reverser_copy):
    report = hubmt.evaluate(reverser_copy, test=toy.test, beams=2, reference=f"{toy.test}.de", samples=1)
    assert f"BLEU {report['bleu']:.2f}" in (reverser_copy / "README.md").read_text()
    flags = "--beams", 2, "--reference", f"{toy.test}.de", "--samples", 1, "--json"
    assert report == json.loads(cli("eval", "--model", reverser_copy, "--test", toy.test, *flags).out)
    assert hubmt.evaluate(test=toy.test, hypotheses=f"{toy.test}.de", target_lang="de")["chrf"] == 100


@pytest.mark.parametrize("wrong", [{"protocol": "cased"}, {"beams": 0}, {"samples": -1}])
def test_the_function_refuses_what_the_flags_would(toy, reverser, wrong):
    with pytest.raises(hubmt.HubmtError, match=next(iter(wrong))):
        hubmt.evaluate(reverser, test=toy.test, **wrong)
