import json

import numpy as np
import pytest
from matplotlib.colors import to_rgba
from matplotlib.image import imread

GOOD = ("This is a good line.", "Das ist eine gute Zeile.")
SUBTITLE_FAULTS = {
    "music": ("♪ la la la la la ♪", GOOD[1]),
    "html": (GOOD[0], "<i>Das ist schräg</i> gesetzt."),
    "only_a_note": ("[a door slams shut]", GOOD[1]),
    "too_few_words": ("Absolutely wonderful.", GOOD[1]),
    "too_many_words": ("a " * 81, "b " * 81),
    "too_few_chars": ("a b c d e", GOOD[1]),
    "too_many_chars": ("a b " + "c" * 397, GOOD[1]),
    "word_ratio": ("One two three", "a " * 10),
    "empty": ("Nothing on the other side.", ""),
    "duplicate": (GOOD[0].upper(), "Eine andere gute Zeile."),
}
AT_THE_LIMITS = [
    ("a " * 80, "b " * 80),
    ("a b c d ef", "b " * 9),
    ("a b " + "c" * 396, "d " * 9),
    ("(laughs) That is so (true)", "3 < 4 und 5 > 2 ..."),
]


@pytest.fixture(autouse=True)
def plot_only_where_it_is_tested(request, monkeypatch):
    """Drawing takes most of a small run's time."""
    if "plot" not in request.node.name:
        monkeypatch.setattr(
            "hubmt.corpus.prepare.plot.draw_lengths", lambda *arguments: arguments[-1].touch()
        )


@pytest.fixture
def prepare(cli, toy, tmp_path):
    """Runs the command on these pairs. Gives the report, with each prefix's pairs under its name."""

    def run(pairs, *flags, folder="out"):
        raw, out = toy.write(tmp_path / "raw", *zip(*pairs, strict=True)), tmp_path / folder
        result = cli(
            "prepare", raw, "--source-lang=en", "--target-lang=de", "--output-dir", out, "--json", *flags
        )
        assert result.code == 0, result.err
        report = json.loads(result.out)
        assert report["read"] == report["kept"] + sum(report["dropped"].values())
        for path in out.glob("*.en"):
            sides = (
                file.read_text(encoding="utf-8").splitlines() for file in (path, path.with_suffix(".de"))
            )
            report[path.stem] = list(zip(*sides, strict=True))
        return report

    return run


def numbered(count):
    return [(f"Sentence {number}", f"Satz {number}") for number in range(count)]


def test_the_subtitle_rules_drop_each_fault_and_keep_what_is_at_a_limit(prepare, tmp_path):
    pairs = [GOOD, *SUBTITLE_FAULTS.values(), *AT_THE_LIMITS]
    report = prepare(pairs, "--filters=subtitles", "--write-all", "--write-dropped")
    assert report["dropped"] == dict.fromkeys(SUBTITLE_FAULTS, 1)
    assert report["all"] == [(source.strip(), target.strip()) for source, target in [GOOD, *AT_THE_LIMITS]]
    dropped = list(map(json.loads, (tmp_path / "out/dropped.jsonl").read_bytes().splitlines()))
    assert dropped == report["examples"]
    assert [(one["line"], one["reason"]) for one in dropped] == list(enumerate(SUBTITLE_FAULTS, start=2))


def test_the_plot_shows_the_kept_and_the_dropped_pairs_in_proportion(prepare, tmp_path):
    assert prepare([*numbered(30), *[("<i>x", "y")] * 10])["kept"] == 30
    picture = imread(tmp_path / "out/lengths.png")
    kept, dropped = (
        np.isclose(picture, to_rgba(colour), atol=0.01).all(-1).sum() for colour in ("tab:blue", "tab:orange")
    )
    assert kept / dropped == pytest.approx(30 / 10, rel=0.2)


def test_a_rule_can_be_moved_or_turned_off_and_a_rerun_leaves_nothing_stale(prepare):
    pairs = [GOOD, *SUBTITLE_FAULTS.values()]
    changes = ["--set=min_words=2", "--set=music=false", "--set=max_chars=null"]
    assert prepare(pairs, "--filters=subtitles", "--write-all")["kept"] == 1
    report = prepare(pairs, "--filters=subtitles", *changes)
    assert (report["kept"], "all" in report) == (4, False)


@pytest.mark.parametrize(
    "translation",
    ["ልጆቹ ትምህርት ቤት ሄዱ።", "ក្មេងៗបានទៅសាលារៀនហើយ។", "बच्चे स्कूल चले गए हैं।", "子供は登校した。", "SÃO JOÃO já foi."],
)
def test_the_default_rules_suit_any_script(prepare, translation):
    source = "The children have already gone to school"
    good = [(f"{source} {number}.", translation) for number in range(9)] + [("007", "007")]
    bad = [(source * 6, translation), (source, translation * 7), (source, source), (source, "fÃ¼r"), good[0]]
    bad.append((source, "Привет".encode().decode("cp1252")))
    report = prepare([*good, *bad], "--write-all")
    assert report["all"] == good
    assert {reason: n for reason, n in report["dropped"].items() if n} == {
        "length_ratio": 2,
        "untranslated": 1,
        "garbled": 2,
        "duplicate": 1,
    }


@pytest.mark.parametrize("seed", range(3))
def test_no_source_is_in_two_parts_even_if_each_has_two_translations(prepare, seed):
    pairs = numbered(40) + [(source.upper(), f"{target}!") for source, target in numbered(38)]
    report = prepare(pairs, "--valid-size=5", "--test-size=4", f"--seed={seed}")
    sources = [{source.lower() for source, _ in report[part]} for part in ("train", "valid", "test")]
    assert list(map(len, sources)) == [31, 5, 4]
    assert len(set.union(*sources)) == 40
    assert report["dropped"]["held_out_source"] == 7


def test_the_seed_fixes_the_draws_and_the_training_size_does_not_move_the_test_set(prepare):
    first, again, larger, other = (
        prepare(numbered(400), *flags.split(), folder=flags)
        for flags in ("--train-size=50", "--train-size=50", "--train-size=99", "--train-size=50 --seed=2")
    )
    assert first == again
    assert first["parts"] == {"train": 50, "valid": 20, "test": 20, "unused": 310}
    assert first["test"] == larger["test"] != other["test"]
    assert set(first["train"]) < set(larger["train"]) < set(numbered(400))


@pytest.mark.parametrize("released", [False, True])
def test_a_corpus_that_grows_keeps_its_split(prepare, tmp_path, released):
    first = prepare(numbered(200))
    if released:
        (tmp_path / "out/split.npz").unlink()
    grown = prepare(numbered(210)[::-1], "--seed=2")
    assert [set(grown[part]) for part in ("valid", "test")] == [set(first["valid"]), set(first["test"])]
    doubled = prepare(numbered(410))
    assert doubled["parts"] == {"train": 370, "valid": 20, "test": 20, "unused": 0}
    assert all(set(grown[part]) < set(doubled[part]) for part in ("train", "valid", "test"))


def test_no_source_changes_its_part_whatever_is_prepared_in_between(prepare):
    random, seen = np.random.default_rng(0), {}
    pairs = [
        (source.replace(" ", " l'" if row % 3 else " l’"), target)
        for row, (source, target) in enumerate(numbered(300))
    ]
    for flags in ("", "--train-size=30", "--unify-spelling", "--test-size=1 --valid-size=0", "--seed=5", ""):
        report = prepare([pairs[row] for row in random.permutation(300)[:120]], *flags.split())
        for part in ("train", "valid", "test"):
            assert all(seen.setdefault(target, part) == part for _, target in report[part])
    assert set(seen.values()) == {"train", "valid", "test"}


def test_training_pairs_are_not_taken_for_a_larger_test_set(prepare, cli, tmp_path):
    prepare(numbered(40))
    flags = ["--source-lang=en", "--target-lang=de", "--output-dir", tmp_path / "out", "--test-size=9"]
    assert "another --output-dir" in cli.refusal("prepare", tmp_path / "raw", *flags)


def test_an_outside_test_set_is_kept_out(prepare, tmp_path):
    (tmp_path / "outside.csv").write_text("en,de\nSENTENCE  3,anders\nunrelated,fremd\n")
    report = prepare(numbered(5), "--exclude", tmp_path / "outside.csv", "--write-all")
    assert report["all"] == [pair for pair in numbered(5) if pair[0] != "Sentence 3"]


def test_written_files_stay_aligned_for_tools_that_split_lines_elsewhere(prepare):
    assert prepare([("a\rb\u2028c", "d\te"), ("f", "g")])["train"] == [("a b c", "d\te"), ("f", "g")]


def test_the_text_report_shows_counts_and_examples_as_inert_text(cli, toy, tmp_path):
    raw = toy.write(tmp_path / "raw", ["good", "<b>\x1b[2J"], ["gut", "fett"])
    out = cli("prepare", raw, "--source-lang=en", "--target-lang=de", "--output-dir", tmp_path / "out").out
    assert ["html", "1", "50.0%"] in [line.split() for line in out.splitlines()]
    assert "raw, line 2: '<b>\\x1b[2J' → 'fett'" in out


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--filters strict", "Use default, subtitles, none"),
        ("--set words=3", "no filter rule is named 'words'"),
        ("--set max_word_ratio=0.5", "greater than or equal to 1"),
        ("--set min_chars=nan", "valid integer"),
        ("--set html=2", "true or false"),
        ("--set min_chars=2000", "above max_chars"),
        ("--filters subtitles", "commonest reason is too_few_words"),
        ("--valid-size 9", "too few to hold out"),
        ("--exclude missing.csv", "missing.csv does not exist"),
        ("--exclude ~nobody-here/test", "test.en does not exist"),
        ("--encoding rot13", "no text encoding"),
        ("--output-dir .", "would overwrite train.de"),
        ("--output-dir train.en", "is a file"),
    ],
)
def test_bad_input_gets_one_clear_line_and_writes_nothing(
    cli, toy, tmp_path, monkeypatch, contents, flags, cause
):
    monkeypatch.chdir(tmp_path)
    toy.write("train", *zip(*numbered(10), strict=True))
    before, usual = contents(tmp_path), ["train", "--source-lang=en", "--target-lang=de", "--output-dir=out"]
    assert cause in cli.refusal("prepare", *usual, *flags.split())
    assert contents(tmp_path) == before


def test_pairs_whose_tags_match_are_kept_by_default_but_not_as_subtitles(prepare):
    good = [
        ("Click <b>Save</b> or <i>Quit</i> now.", "Jetzt <I>Ende</I> oder <b>Sichern</b> wählen."),
        ('See <a title="Help">the help</a>.<br/>', 'Siehe <a title="Hilfe">die Hilfe</a>.<br>'),
    ]
    bad = [("It is <b>bold</b>.", "Es ist <i>fett</i>."), ("It is <b>bold</b>.", "Es ist <b>fett.")]
    assert prepare([*bad, GOOD, *good], "--write-all")["all"] == [GOOD, *good]
    for flag in ("--filters=subtitles", "--set=keep_matching_tags=false"):
        assert prepare([*bad, GOOD, *good], flag, folder=flag)["dropped"]["html"] == 4


EDITS = {
    "test.de": lambda text: text.replace(b"Satz", b"SATZ", 1),
    "train.en": lambda text: text.partition(b"\n")[2],
    "all.de": lambda text: b"".join(reversed(text.splitlines(keepends=True))),
    "dropped.jsonl": lambda text: text + b"checked\n",
    "report.json": lambda text: text.replace(b'"format_version": 1', b'"format_version": 2'),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edited_file_is_neither_replaced_nor_deleted(prepare, cli, tmp_path, contents, name):
    prepare(numbered(40), "--write-all", "--write-dropped")
    path = tmp_path / "out" / name
    path.write_bytes(EDITS[name](path.read_bytes()))
    before = contents(path.parent)
    flags = ["--source-lang=en", "--target-lang=de", "--output-dir", path.parent]
    assert str(path) in cli.refusal("prepare", tmp_path / "raw", *flags)
    assert contents(path.parent) == before


def test_a_folder_without_digests_keeps_each_file_that_changes(prepare, tmp_path):
    first, out = prepare(numbered(40), "--write-all"), tmp_path / "out"
    report = json.loads((out / "report.json").read_bytes())
    del report["digests"]
    (out / "report.json").write_text(json.dumps(report))
    (out / "split.npz").unlink()
    (out / "test.de").write_text("edited\n")
    assert prepare(numbered(40))["test"] == first["test"]
    assert (out / "test.de.kept-1").read_text() == "edited\n"
    assert {path.stem for path in out.glob("*.kept-1")} == {"test.de", "all.en", "all.de"}
