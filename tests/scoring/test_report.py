from lxml import html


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
    assert [one.text_content().strip() for one in page.iter("dd")][1:3] == [references[-1], "zzz"]
    assert [cell.text_content().strip() for cell in missed[1]] == [references[-1], "2", "2"]
    assert not page.xpath("//script | //img | //link")
    assert "would overwrite" in cli.refusal(*flags, tmp_path / "output")
    assert "would overwrite" in cli.refusal(*flags, tmp_path / "test.de")
