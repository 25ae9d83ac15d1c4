from lxml import html
from sacrebleu.metrics import CHRF

import hubmt


def test_the_report_shows_scores_the_worst_sentences_and_missed_words_as_text(cli, toy, tmp_path):
    references = [f"ein Hund rennt {'sehr ' * n}schnell" for n in range(30)] + ["<script>Kater</script>"] * 2
    test = toy.write(tmp_path / "test", references, references)
    (tmp_path / "output").write_text("\n".join([*references[:30], "<img src=x>", "zzz"]))
    flags = "eval", "--test", test, "--hypotheses", tmp_path / "output", "--target-lang=de", "--report"
    printed = cli(*flags, tmp_path / "page.html").out
    page = html.parse(tmp_path / "page.html").getroot()
    scores, lengths, missed = page.iter("table")
    assert f"{printed.split('BLEU')[1].split()[0]} ± " in scores.text_content()
    assert sum(int(row[1].text) for row in lengths[1:]) == 32
    assert [one.text_content().strip() for one in page.iter("dd")][:2] == [references[-1], "zzz"]
    assert [cell.text_content().strip() for cell in missed[1]] == [references[-1], "2", "2"]
    assert not page.xpath("//script | //img | //link")
    assert "would overwrite" in cli.refusal(*flags, tmp_path / "output")
    assert "would overwrite" in cli.refusal(*flags, tmp_path / "test.de")


def test_the_figures_beside_the_scores_are_counted_and_a_bad_system_is_called_so(toy, tmp_path):
    sources = ["Anna paid 1,250 euros.", "The man met Okonkwo and 3 friends."]
    references = ["Anna zahlte 1.250 Euro.", "Der Mann traf Okonkwo und 3 Freunde."]
    test, output = toy.write(tmp_path / "test", sources, references), tmp_path / "output"

    def scores(*lines):
        output.write_text("\n".join(lines))
        languages = {"source_lang": "en", "target_lang": "de"}
        return hubmt.evaluate(test=test, hypotheses=output, report=tmp_path / "page.html", **languages)

    assert "plain copy" not in scores(*references)["verdict"]
    assert "no better than a plain copy" in scores(*sources)["verdict"]
    found = scores("Anna: 1250.", "Otto, 8.")
    assert (found["names_kept"], found["numbers_kept"]) == (0.5, 0.5)
    assert found["length_ratio"] == 19 / len("".join(references))
    assert found["copy_chrf"] == CHRF().corpus_score(sources, [references]).score
    page = html.parse(tmp_path / "page.html").getroot()
    assert found["verdict"] in page.text_content() and "much shorter" in found["verdict"]
    assert {"source", "reference", "translation", "problem"} == {one.text for one in page.iter("dt")}
    assert "3" in [one.text for one in page.iter("mark")]


def test_the_report_offers_no_common_word_for_a_glossary(toy, tmp_path):
    references = [f"Die Leute werden die Nummer {n} sehen" for n in range(40)] + ["die Folie"] * 2
    test = toy.write(tmp_path / "test", references, references)
    (tmp_path / "output").write_text("x\n" * 42)
    hubmt.evaluate(test=test, hypotheses=tmp_path / "output", target_lang="de", report=tmp_path / "page.html")
    assert [one.text for one in html.parse(tmp_path / "page.html").iter("bdi")] == ["Folie"]
