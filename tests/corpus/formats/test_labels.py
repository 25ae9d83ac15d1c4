import pytest
from corpus_files import as_csv, as_tmx
from hypothesis import given
from hypothesis import strategies as st

from hubmt.corpus.formats.labels import best_matches
from hubmt.languages import shortest_code


@pytest.mark.parametrize(
    ("label", "code"), [("Bahasa Malaysia", "ms"), ("Tagalog", "tl"), ("Simplified Chinese", "zh")]
)
def test_a_language_is_known_by_its_everyday_name(read, label, code):
    assert read("a.csv", f"{label},English\nb,a", languages=("en", code)) == [("a", "b")]


@pytest.mark.parametrize(
    ("code", "right", "others"),
    [
        ("zh-Hant", "zh-Hant-TW", ["zh-Hans-CN", "zh"]),
        ("zh-Hant", "zh-TW", ["zh-CN"]),
        ("zh-TW", "zh-Hant", ["zh-Hans", "zh-HK"]),
        ("de", "de-DE-1996", []),
        ("de", "de-DE", ["de-DE-1901"]),
        ("de-CH", "de-CH-1996", ["de-DE-1996"]),
        ("sr-Latn", "sr-Latn-RS", ["sr-Cyrl-RS"]),
        ("pt-BR", "pt", ["pt-PT"]),
        ("es", "es-419", []),
        ("ca", "ca-ES-valencia", []),
        ("km", "khm_Khmr", []),
        ("ms", "zsm", ["id"]),
        ("jp", "JP", []),
        ("hsb", "hsb-DE", ["dsb-DE"]),
        ("my_own-1", "my_own-1", ["my-MM"]),
    ],
)
def test_a_language_tag_is_matched_by_what_it_means(read, code, right, others):
    unit = {**dict.fromkeys(others, "wrong"), right: "b", "en": "a"}
    assert read("a.tmx", as_tmx([unit]), languages=("en", code)) == [("a", "b")]
    assert read("a.csv", as_csv([unit, unit.values()]), languages=("en", code)) == [("a", "b")]


def test_a_region_may_be_spelt_as_the_other_language_is(read, tmp_path):
    languages = {"languages": ("en", "mt")}
    assert read("a.tmx", as_tmx([{"MT-MT": "b", "EN-MT": "a"}]), **languages) == [("a", "b")]
    (tmp_path / "c.en-MT").write_text("a")
    assert read("c.mt", "b", **languages) == [("a", "b")]


@given(st.from_regex(r"[A-Za-z][A-Za-z0-9_-]{0,12}", fullmatch=True), st.text("deZH-_ (1t)", max_size=12))
def test_any_code_names_its_own_column_whatever_labels_stand_beside_it(code, label):
    assert 2 in best_matches([label, f"{shortest_code(code)}-{label}", code], code, ("en", code))
