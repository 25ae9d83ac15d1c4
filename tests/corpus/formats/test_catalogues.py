import io

import pytest
from babel.messages import mofile, pofile
from document_samples import PO, XLIFF_1, XLIFF_2, translated

from hubmt import HubmtError
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus

DONE = PO.replace('[0] ""', '[0] "Eine Datei"').replace('[1] ""', '[1] "%d Dateien"')
PAIRS = {("Open", "Öffnen"), ("One file", "Eine Datei"), ("%d files", "%d Dateien")}
TBX = """<martif><text><body><termEntry>
<langSet xml:lang="en-US"><tig><term>slide</term></tig><tig><term>foil</term></tig></langSet>
<langSet xml:lang="de"><tig><term>Dia</term>
<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
<tig><term>Folie</term></tig></langSet></termEntry></body></text></martif>"""


def pairs(path, languages=("en", "de")):
    return {(source, target) for _, source, target in read_corpus(path, ReadOptions(*languages)).rows()}


def test_a_catalogue_gives_its_finished_entries_either_way_round(tmp_path):
    (tmp_path / "a.po").write_text(DONE, encoding="utf-8")
    with (tmp_path / "a.mo").open("wb") as file:
        mofile.write_mo(file, pofile.read_po(io.StringIO(DONE)))
    assert pairs(tmp_path / "a.po") == pairs(tmp_path / "a.mo") == PAIRS
    assert pairs(tmp_path / "a.po", ("de", "en")) == {pair[::-1] for pair in PAIRS}
    with pytest.raises(HubmtError, match="is for de, not for en to fr"):
        pairs(tmp_path / "a.po", ("en", "fr"))


@pytest.mark.parametrize(
    ("name", "content"), [("a.po", PO), ("a.xlf", XLIFF_1), ("b.xlf", XLIFF_2)], ids=["PO", "1.2", "2.0"]
)
def test_what_hubmt_wrote_is_no_corpus_until_it_is_reviewed(tmp_path, name, content):
    (tmp_path / name).write_text(translated(name, content), encoding="utf-8")
    assert pairs(tmp_path / name) == {("Open", "Öffnen")}


@pytest.mark.parametrize("layout", ["{}/LC_MESSAGES/app.po", "po/{}.po", "app.{}.po", "x{}.po"])
def test_a_folder_gives_the_catalogues_of_the_language(tmp_path, layout):
    for code, content in {"de": DONE, "fr": DONE.replace(": de", ": fr").replace("Öffnen", "Ouvrir")}.items():
        (path := tmp_path / layout.format(code)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
    assert pairs(tmp_path) == PAIRS


def test_a_damaged_compiled_catalogue_gets_one_line(tmp_path):
    (tmp_path / "a.mo").write_bytes(b"\xde\x12\x04\x95" + bytes(3))
    with pytest.raises(HubmtError, match="not a sound MO file"):
        pairs(tmp_path / "a.mo")


def test_a_term_base_gives_each_synonym_the_term_that_is_not_deprecated(tmp_path):
    (tmp_path / "a.tbx").write_text(TBX)
    assert pairs(tmp_path / "a.tbx") == {("slide", "Folie"), ("foil", "Folie")}
