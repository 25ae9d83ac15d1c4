"""Each corpus gives the pairs of languages that it holds."""

import json
import zipfile

import pytest

from hubmt import HubmtError
from hubmt.corpus.multilingual import Reader
from hubmt.corpus.split import hold_out_each

TEXT = {"es": ["agua", "casa"], "aym": ["uma", "uta"], "gn": ["y", "óga"]}


def held(corpus):
    return {pair: (one.column("source"), one.column("target")) for pair, one in corpus.by_languages().items()}


def write_prefix(folder, *codes):
    folder.mkdir(exist_ok=True)
    for code in codes:
        (folder / f"train.{code}").write_text("\n".join(TEXT[code]), encoding="utf-8")
    return folder / "train"


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def as_zip(folder):
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        for code, lines in TEXT.items():
            archive.writestr(f"all.{code}", "\n".join(lines))
    return folder / "all.zip"


def as_tmx(folder):
    variants = ([f'<tuv xml:lang="{c}"><seg>{TEXT[c][row]}</seg></tuv>' for c in TEXT] for row in (0, 1))
    units = "".join(f"<tu>{''.join(unit)}</tu>" for unit in variants)
    return write(folder / "all.tmx", f"<tmx><body>{units}</body></tmx>")


FORMATS = {
    "prefix": lambda folder: write_prefix(folder, *TEXT),
    "table": lambda folder: write(
        folder / "all.csv",
        "\ufeffWords\r\nGuarani;Translation;Spanish;AYM\r\ny;water;agua;uma\r\nóga;house;casa;uta",
    ),
    "records": lambda folder: write(
        folder / "all.jsonl",
        "\n".join(json.dumps({code: TEXT[code][row] for code in TEXT}) for row in (0, 1)),
    ),
    "zip": as_zip,
    "tmx": as_tmx,
}


@pytest.mark.parametrize("kind", FORMATS)
def test_a_corpus_gives_each_pair_that_it_holds_and_no_other(tmp_path, kind):
    corpus = Reader.of("es", "aym, gn,hch").read([FORMATS[kind](tmp_path)])
    assert held(corpus) == {("es", code): (TEXT["es"], TEXT[code]) for code in ("aym", "gn")}


def test_both_directions_exchanges_the_sides_even_of_columns_that_name_no_language(tmp_path):
    table = write(tmp_path / "a.csv", "source,target\nagua,uma\ncasa,uta")
    corpus = Reader.of("es", "aym", both_directions=True).read([table])
    assert held(corpus) == {
        ("es", "aym"): (TEXT["es"], TEXT["aym"]),
        ("aym", "es"): (TEXT["aym"], TEXT["es"]),
    }


def test_a_direction_that_is_asked_for_twice_is_read_once(tmp_path):
    corpus = Reader.of("es,aym", ["es", "aym"], both_directions=True).read(
        [write_prefix(tmp_path, "es", "aym")]
    )
    assert len(corpus) == 4


@pytest.mark.parametrize(
    ("text", "languages", "message"),
    [
        ("source,target\nagua,uma", "aym,gn", "holds no pair from es into aym, gn"),
        ("agua,uma\ncasa,uta", "aym,gn", "holds no pair"),
        ("es,pt\nagua,água", "pt-BR,pt-PT", "gives the same text for two of es to pt-BR, es to pt-PT"),
        ("es,aym\nagua,uma\ncasa,uta,x", "aym,gn", "line 3, has 3 columns"),
    ],
)
def test_a_corpus_that_does_not_say_which_pair_it_holds_is_refused(tmp_path, text, languages, message):
    with pytest.raises(HubmtError, match=message):
        Reader.of("es", languages).read([write(tmp_path / "a.csv", text)])


def test_a_fault_in_one_pair_is_not_taken_for_its_absence(tmp_path):
    prefix = write_prefix(tmp_path, *TEXT)
    write(tmp_path / "train.gn", "y")
    with pytest.raises(HubmtError, match=r"train\.es has 2 lines but .*train\.gn has 1"):
        Reader.of("es", "aym,gn").read([prefix])


def test_untranslated_text_goes_by_its_files_ending_where_there_is_a_choice(tmp_path):
    reader, pairs = Reader.of("es", "aym,gn"), [("es", "aym"), ("es", "gn")]
    text = reader.read_text([write(tmp_path / "news.gn.txt", "óga")], "target", pairs)
    assert held(text) == {("es", "gn"): (["óga"], [""])}
    assert list(held(reader.read_text([tmp_path / "news.gn.txt"], "source", pairs))) == pairs
    with pytest.raises(HubmtError, match=r"may be in any of aym, gn\. End its name in .* news\.aym"):
        reader.read_text([write(tmp_path / "news.txt", "óga")], "target", pairs)


def test_pairs_held_out_of_one_direction_are_not_trained_on_in_the_other(toy):
    corpora = Reader.of("en", "de", both_directions=True).read([toy.train]).by_languages()
    own, valid = hold_out_each(corpora, list(corpora), seed=1, share=None)
    for pair in corpora:
        assert len(valid[pair]) > 100
        assert set(valid[pair].column("source")).isdisjoint(own[pair].column("source"))
        assert set(valid[pair].column("source")).isdisjoint(own[pair[::-1]].column("target"))


def test_a_language_and_its_variety_each_take_their_own_file(toy, tmp_path):
    for name, code in (("a", "sr"), ("b", "sr-Latn")):
        write(tmp_path / f"{name}.es", "agua")
        write(tmp_path / f"{name}.{code}", name)
    corpus = Reader.of("es", "sr,sr-Latn").read([tmp_path / "a", tmp_path / "b"])
    assert held(corpus) == {("es", "sr"): (["agua"], ["a"]), ("es", "sr-Latn"): (["agua"], ["b"])}


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("a.csv", "id,es,gn\n1,agua,y\n2,casa,óga\n3,sol,kuarahy", "gn,id"),
        ("a.jsonl", '{"id": "1", "translation": {"es": "agua", "gn": "y"}}', "gn,id"),
        ("a.csv", "es,gn,aym\nagua,y,\ncasa,óga,", "gn,aym"),
    ],
)
def test_row_numbers_and_an_empty_column_are_no_language(tmp_path, name, text, codes):
    assert list(held(Reader.of("es", codes).read([write(tmp_path / name, text)]))) == [("es", "gn")]
