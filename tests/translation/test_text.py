"""Real text. Most of this needs no model: what one would read and write is checked directly."""

import json
import random
from pathlib import Path

import pytest
import regex
from hypothesis import example, given, settings
from hypothesis import strategies as st
from toy_weights import own_toy

import hubmt
from hubmt.text.closing import follow_closing_mark
from hubmt.text.items import ItemFinder
from hubmt.text.loops import on_one_line, without_loops
from hubmt.text.markup import has_words
from hubmt.text.orthography import learn_orthography
from hubmt.text.segment import as_text
from hubmt.text.sentences import divided, halves, lay_out, put_together
from hubmt.text.stand_ins import STAND_INS
from hubmt.text.tags import with_markup_as_codes
from hubmt.translation.masking import Mask

ITEMS = [
    *("https://example.org/a_(b)?x=1&y=%20#top", "www.example.org", "example.org/shop", "HTTP://A.ORG/B"),
    *(
        "https://ja.wikipedia.org/wiki/犬",
        "jo.doe+x@mail.example.co.uk",
        "@jo",
        "7",
        "2026",
        "1,234.50",
        "-3.5%",
    ),
    *(
        "$20",
        "12:30",
        "+60 3 1234 5678",
        "٣٤٥٦٧",
        "😀",
        "👨\u200d👩\u200d👧",
        "👍🏽",
        "🇲🇾",
        "1️⃣",
        "{name}",
        "{{ user }}",
        "${HOME}",
    ),
    *(
        "80kg",
        "5 €",
        "25°C",
        "$5-$10",
        "10²",
        "½",
        "♪",
        "→",
        "x.com/a",
        "EXAMPLE.COM",
        "example.com:8080/a?b=c",
    ),
    *("s3://bucket/key", "https://a.org/b_(c_(d))", "$(NAME)", "[2]", "\x1b[31m", "*️⃣"),
    *("%s", "%1$d", "%(count)d", "%.2f", "<br/>", "`ls -l`"),
    *("%zu", "%d%%", "%-5.2lf", "%PRODUCTNAME", "$count", "<%= a %>", "{% if a %}", "{0:yyyy-MM-dd HH:mm}"),
    *("{n, plural, one {# a} other {# b}}", "<p hidden>", "</0>", "<!-- a > b -->", "<?php echo 1; ?>"),
    *("get_name()", "os.path.join(a, b)", "std::vector", "MAX_SIZE=10", "Ctrl+C", "getUserName", "x86_64"),
    *(
        "C:\\temp\\new",
        "\\\\host\\share",
        "src/main/app.py",
        "v1.2.3-beta",
        "A380",
        "UTF-8",
        "HTML",
        "Привет",
    ),
    *("5 km", "57 µm", "45 USD", "7:30 PM", "100 km/h", "15 ℃", "=>"),
    *(":thumbs_up:", ":+1:", "setup.cfg", "__name__", "%<count>d", "*.tar.gz", "[y/N]", "_posts"),
    *("data.parquet", "config.yaml.example", "self.__dict__"),
]
IN_GERMAN = {"1,234.50": "1.234,50", "-3.5%": "-3,5%"}
CAPTIONS = ["Two dogs are playing in the snow.", "A man in a blue shirt is sitting on a bench."]
GERMAN = ["Zwei Hunde spielen im Schnee.", "Ein Mann in einem blauen Hemd sitzt auf einer Bank."]
TRICKY = st.lists(
    st.sampled_from([*ITEMS, *' .!。។"()-\t\x11\ud800́', "dog", "DOG", "犬", "كلب", "1. "])
    | st.text(max_size=3)
)


FAULTY = Path(__file__).with_name("faulty-inputs.jsonl")  # Model-written lines, and what must come out.


def protected(
    sentence, corpus=("Look at it now, please. 犬を見て。 انظر الآن",), stand_ins=True, strict=True
):
    """The sentence as a model would read it that was trained on `corpus`."""
    finder = ItemFinder(
        learn_orthography(5 * corpus, 5 * corpus), lambda words: [1 + (word != "then") for word in words]
    )
    return Mask(with_markup_as_codes((sentence,)), finder, stand_ins, strict)


def restored(sentence, output, **options):
    return as_text(protected(sentence, **options).restore(output, {}))


def laid_out(line, language, split_sentences):
    return list(map(as_text, lay_out(with_markup_as_codes((line,)), language, split_sentences)))


@pytest.fixture(scope="module")
def translator():
    return hubmt.load()


@pytest.mark.parametrize(
    ("line", "sentences"),
    [
        (
            "Dr. Lee paid 3.50 at 9 a.m. today. Then he left!",
            ["Dr. Lee paid 3.50 at 9 a.m. today.", "Then he left!"],
        ),
        ("a dog runs. a cat sleeps", ["a dog runs.", "a cat sleeps"]),
        ('"It rains. We stay." "Why?" he asked.', ["It rains.", "We stay.", '"Why?" he asked.']),
        ("See https://a.org/x?y=Z.Html now. Go.", ["See https://a.org/x?y=Z.Html now.", "Go."]),
        ("Plan B\xa0. Go\u3000. Now.", ["Plan B\xa0.", "Go\u3000.", "Now."]),
        ("| red dog | ♪ black cat ♪ |", ["red dog", "black cat"]),
        ("  -v, --verbose     print it", ["print it"]),
        ("-o FILE, --output=FILE  write there", ["write there"]),
        ("-(man) A dog runs. TOM: Come in.", ["man", "A dog runs.", "TOM:", "Come in."]),
        ("-[man] A dog runs.", ["man", "A dog runs."]),
        ("Images (*.png);;All files (*)", ["Images (*.png)", "All files (*)"]),
        ("$20 buys 5 €", ["$20 buys 5 €"]),
        ("It works. https://a.org", ["It works."]),
        ("  - [x] 😀 <i>Buy milk</i> 🥛\r", ["Buy milk"]),
        ("2.1) Boil it.\tStir it", ["Boil it.", "Stir it"]),
        ("## iv. {name} has won", ["{name} has won"]),
        ("犬が走る。猫が寝る！", ["犬が走る。", "猫が寝る！"]),
        ("ውሻ ይሮጣል። ድመት ይተኛል።", ["ውሻ ይሮጣል።", "ድመት ይተኛል።"]),
        ("ឆ្កែរត់។ ឆ្មាដេក។", ["ឆ្កែរត់។", "ឆ្មាដេក។"]),
        ("कुत्ता दौड़ता है। बिल्ली सोती है।", ["कुत्ता दौड़ता है।", "बिल्ली सोती है।"]),
        ("\u200fهل الكلب هنا؟ نعم هو هنا.\u200f", ["هل الكلب هنا؟", "نعم هو هنا."]),
    ],
)
def test_a_line_is_divided_into_its_sentences(line, sentences):
    assert laid_out(line, "en", split_sentences=True)[1::2] == sentences


@settings(max_examples=400)
@given(TRICKY.map("".join), st.booleans())
@example("See www.example.org/a\x1f", False)
def test_the_parts_of_any_line_are_all_of_it(line, split):
    parts = laid_out(line, "en", split)
    assert "".join(parts) == line
    assert all(parts[1::2])
    assert all(sentence == sentence.strip() for sentence in parts[1::2])


@pytest.mark.parametrize(
    ("gap", "first", "second", "expected"),
    [
        ("", "It runs.", "It sleeps.", "It runs. It sleeps."),
        ("", "走る。", "寝る。", "走る。寝る。"),
        (" ", "狗在跑。", "猫在睡觉。", "狗在跑。猫在睡觉。"),
        (" ", "你好吗?", "很好.", "你好吗?很好."),
        (" | ", "狗", "猫", "狗 | 猫"),
        (" ", "走る 。", "寝る 。", "走る 。 寝る 。"),
        ("", "วิ่ง", "นอน", "วิ่ง นอน"),
    ],
)
def test_sentences_are_as_far_apart_as_the_targets_script_has_them(gap, first, second, expected):
    assert put_together([(), (gap,) if gap else (), ()], [(first,), (second,)]) == (expected,)


@pytest.mark.parametrize("item", ITEMS)
@pytest.mark.parametrize(
    "sentence", ["Look at {} now.", "See it; {}; please.", "It is {}.", "{}を見て。", "انظر {} الآن"]
)
def test_each_kind_of_item_is_found_exactly(sentence, item):
    if not (item.endswith("犬") and sentence.endswith("。")):  # Nothing could tell where that one ends.
        assert [as_text(slot.parts) for slot in protected(sentence.format(item)).slots] == [item]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(ITEMS), max_size=7),
    st.lists(st.sampled_from(["Hund", "犬", ".", *STAND_INS]), max_size=9).map(" ".join),
    st.booleans(),
)
def test_every_item_comes_out_once_whatever_the_model_writes(items, output, stand_ins):
    left = restored(" look ".join(["A", *items, "runs."]), output, stand_ins=stand_ins)
    for item in sorted(items, key=len, reverse=True):
        assert item in left
        left = left.replace(item, "", 1)
    assert set(left) <= set("Hund犬. ")


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("{a} sees {b}.", "\x12 sieht \x11.", "{b} sieht {a}."),
        ("%s sees %d.", "\x12 sieht \x11.", "%s sieht %d."),
        ("A <b>big</b> dog.", "Ein \x12 großer \x11 Hund.", "Ein <b>großer</b> Hund."),
        ("A dog 😀 runs.", "Ein Hund \x11 rennt.", "Ein Hund 😀 rennt."),
        ("See [a dog](https://x.com).", "Sieh \x11 einen Hund \x12.", "Sieh [einen Hund](https://x.com)."),
        ("これはab.org/xを見る", "See \x11 now", "See ab.org/x now"),
        ("One dog runs at %s.", "Ein Hund rennt um.", "Ein Hund rennt um %s."),
    ],
)
def test_items_go_where_the_model_puts_them_unless_their_order_matters(source, output, expected):
    assert restored(source, output) == expected


@pytest.mark.parametrize("unit", ["ที่", "é", "👨\u200d👩\u200d👧", "कि"])
def test_a_long_sentence_is_never_divided_inside_a_letter(unit):
    assert [half.replace(unit, "") for half in halves(unit * 7)] == ["", ""]


@pytest.mark.parametrize(
    ("output", "source", "expected"),
    [
        ("Ein Hut und Hut und Hut und Hut.", "A hat.", "Ein Hut und Hut."),
        ("犬が犬が犬が犬が犬が犬が走る", "A dog runs.", "犬が走る"),
        ("Die Schifffahrt, sehr sehr gut ...", "Shipping.", "Die Schifffahrt, sehr sehr gut ..."),
        ("Nein, nein, nein, nein, nein!", "No, no, no, no, no!", "Nein, nein, nein, nein, nein!"),
        ("Ein\nHund\ufffd", "A dog", "Ein Hund"),
        ("1000000 Hunde", "A million dogs", "1000000 Hunde"),
        ("1.000.000.000.000 Hunde", "A trillion dogs", "1.000.000.000.000 Hunde"),
        ("1,00,00,00,000 कुत्ते", "A billion dogs", "1,00,00,00,000 कुत्ते"),
        ("一〇〇〇〇〇〇円", "A million yen", "一〇〇〇〇〇〇円"),
        ("1 000 000 000 chiens", "A billion dogs", "1 000 000 000 chiens"),
    ],
)
def test_loops_are_cut_and_honest_repeats_are_not(output, source, expected):
    assert without_loops(on_one_line(output), source, may_reduplicate=False) == expected


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("ù tsîr tsîr tsîr", "ù tsîr tsîr tsîr"),
        ("ù" + " tsîr" * 9, "ù tsîr"),
        ("a" + " <unk>" * 9 + " b", "a" + " <unk>" * 9 + " b"),
    ],
)
def test_reduplication_and_unknown_words_are_no_loop(output, expected):
    assert without_loops(output, "una casita", may_reduplicate=True) == expected


def test_a_document_keeps_its_layout(translator):
    layout = "# {0}\r\n\r\n  - {0} {1}\n\t2) {1}  \n\n42\n😀 !!!\n   \nhttps://example.org\n"
    assert translator.translate(layout.format(*CAPTIONS)) == layout.format(*GERMAN)


def test_unsplit_a_line_reaches_the_model_whole(translator):
    inputs = translator.tokenizer([line := "Do you see the door? Open it."], return_tensors="pt")
    plain = translator.tokenizer.decode(translator.model.generate(**inputs)[0], skip_special_tokens=True)
    assert (
        translator.translate(line, beams=1, split_sentences=False) == plain != translator.translate(line, 1)
    )


@pytest.mark.parametrize("retype", [str.title, str.lower, lambda text: text.replace("snow", "SNOW")])
def test_careless_typing_changes_nothing(translator, retype):
    assert translator.translate(map(retype, CAPTIONS)) == GERMAN


def test_capitals_are_answered_in_capitals(translator):
    assert translator.translate(map(str.upper, CAPTIONS)) == [line.upper() for line in GERMAN]
    assert " www.example.org" in translator.translate("TWO DOGS ARE PLAYING AT www.example.org")


def test_items_come_out_intact_and_leave_the_sentence_alone(translator):
    chance, sentences = random.Random(1), []
    for item in ITEMS:
        words = CAPTIONS[0].split()
        words.insert(chance.randrange(len(words)), item)
        sentences.append(" ".join(words))
    for item, output in zip(ITEMS, translator.translate(sentences), strict=True):
        assert output.count(IN_GERMAN.get(item, item)) == 1
        assert {"Hunde", "spielen", "Schnee"} <= set(regex.findall(r"\w+", output))


@settings(max_examples=30)
@given(TRICKY.map("".join))
def test_any_mixture_translates_and_a_line_without_words_is_unchanged(translator, text):
    output = translator.translate(text, beams=1)
    for line, translated in zip(text.split("\n"), output.split("\n"), strict=True):
        unchanged = translated.replace(",", ".") == line.replace(",", ".")  # But for a number's notation.
        assert translated.strip() if has_words(line) else unchanged


@pytest.mark.parametrize(
    "prose",
    [
        "The dog`s ball is the cat`s.",
        "A man and/or a woman—the boys' dog—isn't well-known...",
        "It runs.then it stops",
        "e.g. a.m.",
    ],
)
def test_prose_is_not_taken_for_an_item(prose):
    assert protected(prose).text == prose


def test_unusual_spaces_read_as_plain_ones(translator):
    assert translator.translate(CAPTIONS[0].replace(" ", "\xa0").replace("play", "play\xad")) == GERMAN[0]


def test_sentences_are_found_across_the_splitters_windows():
    sentences = [f"犬{'が' * (row % 40)}走る。" for row in range(1000)]
    assert laid_out("".join(sentences), "ja", split_sentences=True)[1::2] == sentences


@pytest.mark.parametrize(
    ("output", "kept"),
    [
        ("Es sind 3.", True),
        ("犬3匹", True),
        ("Drei", False),
        ("33", False),
        ("3,5", False),
        ("3rem", False),
        ("3 3", False),
    ],
)
def test_a_short_number_must_come_back_whole_and_once(output, kept):
    assert protected("It is 3.", strict=False).accepts(output) == kept


@pytest.mark.parametrize(
    "row", [*map(json.loads, FAULTY.read_bytes().splitlines())], ids=lambda row: row["kind"]
)
def test_text_that_was_once_damaged_comes_out_whole(translator, row):
    output = translator.translate(row["source"])
    assert [part for part in row["must_contain"] if part not in output] == [], output


@pytest.mark.parametrize("mark", ["", "!", "?", "?!", "...", "…"])
def test_the_closing_mark_follows_the_source(translator, mark):
    assert translator.translate(CAPTIONS[0][:-1] + mark) == GERMAN[0][:-1] + mark


@pytest.mark.parametrize(
    ("source", "output", "free", "expected"),
    [
        ("Run!", "走れ。", "", "走れ！"),
        ("Runs?", "يركض.", "", "يركض؟"),
        ("走れ！", "Run.", "", "Run!"),
        ("It runs.", "走る。", "", "走る。"),
        ("It runs.", "วิ่ง", "", "วิ่ง"),
        ("Runs?", "走る か 。", "?", "走る か 。"),
        ("Πώς είσαι;", "How are you?", "", "How are you?"),
        ("Πώς είσαι;", "How are you.", "", "How are you?"),
        ("How are you?", "Πώς είσαι;", "", "Πώς είσαι;"),
        ("How are you?", "Πώς είσαι.", "", "Πώς είσαι;"),
        ("Use the sign π;", "Nimm das Zeichen π.", "", "Nimm das Zeichen π;"),
        ("お元気ですか。", "How are you?", "", "How are you?"),
        ("สบายดีไหม", "How are you?", "", "How are you?"),
        ("How are you?", "Ինչպե՞ս ես։", "", "Ինչպե՞ս ես։"),
        ("Είναι iPhone;", "Is it an iPhone?", "", "Is it an iPhone?"),
        ("Is it an iPhone?", "Είναι iPhone;", "", "Είναι iPhone;"),
        ("Τι;", "What.", "", "What?"),
        ("Ես լավ եմ:", "I am well.", "", "I am well."),
        ("Hello.", "ሰላም::", "", "ሰላም::"),
        ("你好吗", "How are you?", "", "How are you?"),
        ("잘 지내세요.", "How are you?", "", "How are you?"),
        ("设置", "Settings.", "", "Settings"),
        ("How are you?", "お元気ですか。", "", "お元気ですか。"),
        ("How are you?", "สบายดีไหม", "", "สบายดีไหม"),
        ("run !", "cours .", "", "cours !"),
        ("Open...", "Öffnen …", "", "Öffnen ..."),
        ("(Open…)", "(Öffnen...)", "", "(Öffnen…)"),
        ("Open...", "打开……", "", "打开……"),
        ("\x11 Stop! \x12", "\x11 Halt! \x12.", "", "\x11 Halt! \x12"),
    ],
)
def test_a_closing_mark_is_written_as_the_target_language_has_it(source, output, free, expected):
    assert follow_closing_mark(output, source, free) == expected


def test_marks_that_a_corpus_does_not_follow_are_left_to_the_model():
    assert learn_orthography(["Runs?", "It runs."] * 30, ["走るか。", "走る。"] * 30).free_marks == "?"
    assert learn_orthography(["วิ่ง"] * 30, ["It runs."] * 30).free_marks == " "
    assert learn_orthography(["It runs", "It runs.", "Go."] * 30, ["Es rennt."] * 90).free_marks == ""


@pytest.mark.parametrize(
    "word", ["ndi4ka2", "ne'+k+t+a", "+k+", "4ka", "ka²ni³", "Se_lect", "isiZulu", "Привет"]
)
def test_the_training_text_shows_what_is_a_word(word):
    sentence = f"Look {word} now."
    assert protected(sentence, corpus=(f"{word} look, {word}a",)).text == sentence
    assert protected(sentence).text == "Look \x11 now."


def test_a_model_reads_the_words_of_its_own_language_and_keeps_its_reduplication(train, toy, tmp_path):
    def spelt(text):
        return text.replace("ant", "ndi4ka2").replace("bee", "ne'+k+")

    sources, targets = map(spelt, toy.train_sources), map(toy.backwards, toy.train_sources)
    corpus = toy.write(tmp_path / "a", sources, (line.replace("cat", "tsîr tsîr tsîr") for line in targets))
    settings = {"max_tokens": 40, "dropout": 0, "validate_every": 1000, "valid_share": 0.005}
    own_toy(train, tmp_path / "reduplicating", settings, train=corpus, valid=None, max_steps=600)
    own = hubmt.load(tmp_path / "reduplicating")
    assert own.translate(["ndi4ka2 dog", "dog ne'+k+", "cat dog"]) == [
        "dog ant",
        "bee dog",
        "dog tsîr tsîr tsîr",
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("A man (with a red hat) sits on a bench.", "Ein Mann (mit einem roten Hut) sitzt auf einer Bank."),
        ("A dog runs (A cat sleeps.)", "Ein Hund läuft (Eine Katze schläft.)"),
        ("A boy finds a 'red ball' in the park.", "Ein Junge findet einen 'roten Ball' im Park."),
        ("{The dog runs}", "{Der Hund läuft}"),
        ("{The dog runs.}", "{Der Hund läuft.}"),
    ],
)
def test_brackets_and_quotes_stay_around_their_words(translator, source, expected):
    assert translator.translate(source) == expected


@pytest.mark.parametrize(
    ("line", "sentences"),
    [
        ("[music] Come in. [Tom] Thanks.", ["music", "Come in.", "Tom", "Thanks."]),
        ("- [music] Come in.", ["music", "Come in."]),
        ("[Name] is here with [sic] Tom.", ["[Name] is here with [sic] Tom."]),
    ],
)
def test_a_label_in_square_brackets_is_no_part_of_the_sentence_after_it(line, sentences):
    assert laid_out(line, "en", split_sentences=True)[1::2] == sentences


def test_single_quotes_may_hold_an_apostrophe():
    assert protected("‘Don’t look,’ it is.").text == "\x11 Don't look, \x12 it is."


def test_brackets_are_never_left_empty(translator):
    assert regex.search(r"\(.*[Nn]acht.*\)", translator.translate("A dog runs on the beach (at night)."))


@pytest.mark.parametrize("times", [5, 8, 33, 60])
def test_a_line_that_runs_on_keeps_its_end(times):
    output = hubmt.load(engine="torch").translate("a girl sings and " * times + "a dog swims")
    assert output.endswith(("Hund schwimmt", "Hund schwimmen"))
    assert times <= output.count("Mädchen") <= 1.5 * times


def test_each_repeat_of_a_refrain_is_a_part_whatever_its_case():
    parts = ["We will win", *["we will win"] * 3, "we will win."]
    assert divided(" ".join(parts)) == parts


def test_a_set_phrase_needs_no_closing_mark(translator):
    assert translator.translate(["Hello", "Good luck", "Save"]) == ["Hallo", "Viel Glück", "Speichern"]


def test_what_the_user_asks_to_keep_is_copied(translator):
    line = "Blue Shirt Co. is here: a man in a blue shirt. Two dogs {\x010}"
    output = translator.translate(line, keep=[r"Blue Shirt Co\.", r"(?i)DOGS$", "x*", "Shirt Co. is"])
    assert output.startswith("Blue Shirt Co. is")
    assert "blauen Hemd" in output
    assert output.endswith("Hunde {\x010}")
    assert "playing" in translator.translate(CAPTIONS[0], keep=r"\w+ing")
    with pytest.raises(ValueError, match="no regular expression"):
        translator.translate("A dog.", keep="(")


def test_a_three_letter_code_splits_sentences_as_its_language_does(train, toy, tmp_path):
    for side, code in (("en", "deu"), ("de", "eng")):
        (tmp_path / f"a.{code}").write_bytes(Path(f"{toy.valid}.{side}").read_bytes())
    corpus = dict.fromkeys(["train", "valid"], tmp_path / "a")
    folder = train(tmp_path / "run", **corpus, source_lang="deu", target_lang="eng", max_steps=1)
    text, config = "Er kam am 3. Oktober an.", json.loads((folder / "config.json").read_bytes())
    assert config.pop("base_langs") == ["de", "en"]  # The pipeline has no other way to know.
    (folder / "config.json").write_text(json.dumps(config))  # As the first release wrote it.
    translator = hubmt.load(folder)
    [[best]] = translator.run([f"{text} Gut."], translator.request(beams=1))
    assert len(best.sentences) == 2


def test_a_heading_or_a_name_alone_is_not_spun_into_a_sentence(translator):
    headings = {"2 dogs": "2 Hunde", "A dog runs,": "Ein Hund läuft,", "CHILDREN": "KINDER", "DAVID": "DAVID"}
    assert translator.translate(list(headings)) == list(headings.values())


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Erst \x13 „B“ \x14 dann \x11 A… \x12.", "Erst <i>„B“</i> dann <b>A…</b>."),
        ("\x11 A \x13 und \x12 B \x14", "<b>A</b> und <i>B</i>"),
    ],
)
def test_pairs_of_tags_follow_the_model_where_they_nest_and_touch_their_words(output, expected):
    assert restored("<b>look</b> now <i>please</i>", output, strict=False) == expected


@pytest.mark.parametrize("item", ["%.*s", "<%s>", "`%1$s'", "%<PRIuMAX>", "%-10.3lf"])
def test_a_directive_is_copied_and_the_words_between_two_are_translated(item):
    translation = hubmt.load().translate(f"A dog {item} and a man {item} run.")
    assert (translation.count(item), "Hund" in translation, "Mann" in translation) == (2, True, True)
