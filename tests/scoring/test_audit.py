import json

import pytest
from sacrebleu.metrics import CHRF

from hubmt.corpus.formats.lines import read_lines
from hubmt.scoring.audit import audit

SOURCE = "I cannot go to the office because I am ill."
MALAY = "Saya tidak boleh pergi ke pejabat kerana sakit."
FAULTS = {
    "mojibake": "Saya tidak boleh pergi ke pejabat â€“ saya sakit.",
    "truncated": "Saya tidak boleh",
    "untranslated": SOURCE.lower(),
    "indonesian": "Saya tidak bisa pergi ke kantor karena sedang sakit parah.",
    "all_capitals": MALAY.upper(),
    "speaker_dash": f"- {MALAY}",
}


def test_each_fault_is_counted_and_the_clean_score_stands_beside_the_full_one(cli, tmp_path):
    references = [MALAY] * 4 + list(FAULTS.values())
    (tmp_path / "t.tsv").write_text("en\tms\n" + "".join(f"{SOURCE}\t{one}\n" for one in references), "utf-8")
    (tmp_path / "out").write_text(f"{MALAY}\n" * 10)
    flags = ["--source-lang=en", "--target-lang=ms", "--hypotheses", tmp_path / "out", "--audit"]
    report = json.loads(cli("eval", "--test", tmp_path / "t.tsv", *flags, "--json").out)
    assert report["audit"]["reasons"] == dict.fromkeys(FAULTS, 1)
    assert [(one["line"], one["reason"]) for one in report["audit"]["marked"]] == list(enumerate(FAULTS, 6))
    assert report["chrf"] == CHRF().corpus_score([MALAY] * 10, [references]).score
    assert (report["audit"]["clean_sentences"], report["audit"]["clean"]["chrf"]) == (4, 100)
    rows = [line.split()[:2] for line in cli("eval", "--test", tmp_path / "t.tsv", *flags).out.splitlines()]
    assert rows.index(["all", "10"]) + 1 == rows.index(["clean", "4"])


@pytest.mark.parametrize(
    ("source", "reference"),
    [
        ("Kuala Lumpur", "Kuala Lumpur"),
        ("Okay.", "OK."),
        ("-5 degrees today", "-5 darjah hari ini"),
        ("I watched the UNESCO film yesterday evening.", "昨夜UNESCOの映画を家でゆっくり見ました。"),
        ("The children went to school early today.", "ልጆቹ ትምህርት ቤት ሄዱ።"),
    ],
)
def test_a_doubtful_line_is_kept(source, reference):
    assert not any(audit([source], [reference], "xx").values())


@pytest.mark.parametrize("corpus", ["massive/valid", "talpco/all", "tatoeba/train", "tico19/dev"])
def test_under_one_in_fifty_real_malay_references_is_taken_for_indonesian(enms, corpus):
    english, malay = (read_lines(enms / f"{corpus}.{code}") for code in ("en", "ms"))
    assert len(audit(english, malay, "ms")["indonesian"]) < 0.02 * len(malay)
