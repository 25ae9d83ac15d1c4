import gzip
import random

import pytest

from hubmt import HubmtError
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.reader import read_corpus

EN_DE = ReadOptions("en", "de")
ENGLISH, GERMAN = 'One.\nNA\n"Three"\n', "Eins.\n007\nGrüße\n"
PAIRS = {"source": ["One.", "NA", '"Three"'], "target": ["Eins.", "007", "Grüße"]}


def sides(corpus):
    return {side: corpus.column(side) for side in PAIRS}


@pytest.fixture
def read(tmp_path):
    def write_and_read(english, german, **flags):
        for language, text in (("en", english), ("de", german)):
            (tmp_path / f"c.{language}").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_corpus(tmp_path / "c", ReadOptions("en", "de", **flags))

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
    assert sides(corpus) == PAIRS
    assert corpus.fingerprint == read(ENGLISH, GERMAN).fingerprint


@pytest.mark.parametrize("inside", ["\t", "\r", "\u2028", "\x0c", "\x85"])
def test_only_a_line_feed_ends_a_sentence(read, inside):
    assert read(f"a{inside}b\nc\n", "x\ny\n").column("source") == [f"a{inside}b", "c"]


@pytest.mark.parametrize(
    ("english", "german", "message"),
    [
        (ENGLISH, "Eins.\n", r"c\.en has 3 lines but .*c\.de has 1\."),
        (ENGLISH, "Titel\n" + GERMAN, r"c\.de has 4 lines but .*c\.en has 3\."),
        ("", "\n\n", r"c\.en is empty"),
        (ENGLISH, "Eins.\nGrüße\n\n", r"c\.en has 3 lines but .*c\.de has 2\."),
        (ENGLISH, GERMAN.encode("cp1252"), r"c\.de is not UTF-8 at line 3"),
        (ENGLISH.encode("utf-16"), GERMAN, r"c\.en is not UTF-8 at line 1"),
        (ENGLISH.encode("utf-16-le"), GERMAN, r"c\.en has NUL bytes at line 1"),
        (ENGLISH.replace("\n", "\r"), GERMAN.replace("\n", "\r"), "CR alone"),
        ("a\n" * 9001, b"b\n" * 9000 + b"\xfc\n", r"c\.de is not UTF-8 at line 9,001"),
        ("a\n" + "b" * 1_000_001, "a\nb", r"c\.en, line 2, is longer than 1,000,000 characters"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_corpus_is_refused_with_its_place_and_cause(read, english, german, message):
    with pytest.raises(HubmtError, match=message):
        read(english, german)


@pytest.mark.parametrize("endings", ["en-US de_DE", "EN DE", "en.txt de.txt", "eng.gz deu.gz", "en de.gz"])
def test_files_are_found_under_the_endings_that_people_give_them(tmp_path, endings):
    for ending, text in zip(endings.split(), (ENGLISH, GERMAN), strict=True):
        pack = gzip.compress if ending.endswith(".gz") else bytes
        (tmp_path / f"c.{ending}").write_bytes(pack(text.encode()))
    for name in ("c", *(f"c.{ending}" for ending in endings.split())):
        assert sides(read_corpus(tmp_path / name, EN_DE)) == PAIRS


def test_two_files_that_could_be_one_side_are_refused(tmp_path):
    for ending in ("en-US", "en-GB", "de"):
        (tmp_path / f"c.{ending}").write_text("text")
    with pytest.raises(HubmtError, match="could be the en side"):
        read_corpus(tmp_path / "c", EN_DE)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_named_but_never_applied_to_utf8(read, encoding):
    assert sides(read(ENGLISH.encode(encoding), GERMAN.encode(encoding), encoding=encoding)) == PAIRS
    with pytest.raises(HubmtError, match=r"c\.de is UTF-8"):
        read(ENGLISH.encode(encoding), GERMAN, encoding=encoding)


def test_utf8_is_not_garbled_however_much_ascii_comes_first(read):
    with pytest.raises(HubmtError, match=r"c\.de is UTF-8"):
        read("plain text\n" * 100_001, "plain text\n" * 100_000 + "Grüße", encoding="cp1252")


@pytest.mark.parametrize("seed", range(10))
def test_stray_blank_lines_that_shift_pairs_are_refused_and_missing_translations_are_not(read, seed):
    rng = random.Random(seed)
    english = ["e" * rng.randint(8, 120) for _ in range(80)]
    german = ["d" * round(len(line) * rng.uniform(1, 1.3)) for line in english]
    early, late = rng.randint(1, 20), rng.randint(40, 70)
    with pytest.raises(HubmtError, match="out of step"):
        read(
            "\n".join([*english[:early], "", *english[early:]]),
            "\n".join([*german[:late], "", *german[late:]]),
        )
    english[early] = german[late] = ""
    assert len(read("\n".join(english), "\n".join(german))) == 78


def test_a_shift_is_found_in_real_sentences_of_much_the_same_length(read, enms):
    english, malay = ((enms / f"talpco/all.{code}").read_bytes().split(b"\n")[:500] for code in ("en", "ms"))
    for other in ([*malay[:480], b"", *malay[480:]], [*malay, b"Spare."]):
        with pytest.raises(HubmtError, match=r"lines 21 to .* are out of step"):
            read(b"\n".join([*english[:20], b"", *english[20:]]), b"\n".join(other))
