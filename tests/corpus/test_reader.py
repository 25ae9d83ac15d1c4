import pytest
from datasets import Dataset

from hubmt import HubmtError
from hubmt.corpus.reader import fingerprint, read_corpora, read_corpus
from hubmt.corpus.split import hold_out

ENGLISH, GERMAN = 'One.\nNA\n"Three"\n', "Eins.\n007\nGrüße\n"
PAIRS = {"source": ["One.", "NA", '"Three"'], "target": ["Eins.", "007", "Grüße"]}


@pytest.fixture
def read(tmp_path):
    def write_and_read(english, german):
        for language, text in (("en", english), ("de", german)):
            (tmp_path / f"c.{language}").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_corpus(tmp_path / "c", "en", "de")

    return write_and_read


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \t\n"),
        lambda text: text.rstrip("\n"),
        lambda text: text + "\n \n",
    ],
    ids=["BOM", "CRLF", "trailing space", "no final newline", "blank lines at the end"],
)
def test_a_file_saved_another_way_is_the_same_corpus(read, resave):
    corpus = read(ENGLISH, resave(GERMAN))
    assert corpus[:] == PAIRS
    assert fingerprint(corpus) == fingerprint(read(ENGLISH, GERMAN))


@pytest.mark.parametrize("inside", ["\t", "\r", "\u2028", "\x0c", "\x85"])
def test_only_a_line_feed_ends_a_sentence(read, inside):
    assert read(f"a{inside}b\nc\n", "x\ny\n")["source"][:] == [f"a{inside}b", "c"]


def test_a_pair_blank_on_one_side_is_left_out_and_reported(read, capsys):
    assert read("a\n\n\nd\n", "w\n\ny\nz\n")[:] == {"source": ["a", "d"], "target": ["w", "z"]}
    assert "1 pair blank on one side, the first at line 3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("english", "german", "message"),
    [
        (ENGLISH, "Eins.\n", r"c\.en has 3 lines but .*c\.de has 1\."),
        (ENGLISH, "Titel\n" + GERMAN, r"c\.de has 4 lines but .*c\.en has 3\."),
        ("", "\n\n", r"c\.en is empty"),
        (ENGLISH, "Eins.\nGrüße\n\n", r"c\.en has 3 lines but .*c\.de has 2\."),
        (ENGLISH, GERMAN.encode("cp1252"), r"c\.de, line 3, is not UTF-8"),
        (ENGLISH.encode("utf-16"), GERMAN, r"c\.en, line 1, is not UTF-8"),
        (ENGLISH.encode("utf-16-le"), GERMAN, r"c\.en, line 1, has NUL bytes"),
        (ENGLISH.replace("\n", "\r"), GERMAN.replace("\n", "\r"), "CR alone"),
    ],
)
def test_a_bad_corpus_is_refused_with_its_place_and_cause(read, english, german, message):
    with pytest.raises(HubmtError, match=message):
        read(english, german)


def test_corpora_are_joined_and_either_file_names_its_corpus(read, tmp_path):
    read(ENGLISH, GERMAN)
    assert (
        read_corpora([tmp_path / "c", tmp_path / "c.de", tmp_path / "c."], "en", "de")["source"][:]
        == PAIRS["source"] * 3
    )


def test_no_held_out_source_stays_in_training_in_any_spelling():
    sources = [spelling.format(n) for n in range(100) for spelling in ("Line {}", "LINE  {}", "line {}")]
    train, valid = hold_out(Dataset.from_dict({"source": sources, "target": sources}), seed=1)
    numbers = [{line.split()[1] for line in part["source"]} for part in (train, valid)]
    assert (len(train), len(valid)) == (270, 10)
    assert not numbers[0] & numbers[1]
