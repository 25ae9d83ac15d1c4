"""A segment's codes come back whole, whatever the model writes."""

import random
from collections import Counter
from dataclasses import replace

import pytest

import hubmt
from hubmt.engines.backend import Hypothesis
from hubmt.text.segment import DOUBTFUL, Code, Kind, Origin, Segment
from hubmt.text.stand_ins import STAND_INS
from hubmt.text.tags import nesting

BOLD, UNBOLD = Code(Kind.OPENING, "<b>"), Code(Kind.CLOSING, "</b>")
ITALIC, UNITALIC = Code(Kind.OPENING, "<i>"), Code(Kind.CLOSING, "</i>")
MARK, BREAK = Code(Kind.MARKER, "<mark/>"), Code(Kind.BREAK, "<br>")
COUNT = Code(Kind.POSITIONAL, "%d", sample="5")


@pytest.fixture(scope="module")
def translator():
    return hubmt.load()


def translated(translator, *parts, **options):
    return translator.translate_segments([Segment(parts)], translator.request(**options))[0]


def with_model(translator, write):
    own = type(translator)(translator.backend, translator.pair)
    own._context = replace(
        own._context, search=lambda _, texts: [[Hypothesis(write(text))] for text in texts]
    )
    return own


def random_parts(rng, depth=0):
    texts = [
        "a dog ",
        " runs. The cat",
        "(",
        ") ",
        " 7 ",
        '"',
        "www.a.org/",
        " <u>",
        "%s ",
        "\n",
        "\ufdd0",
        "s",
    ]
    for _ in range(rng.randint(1, 6)):
        if (draw := rng.random()) < 0.2 and depth < 2:
            name = str(rng.randrange(100))
            yield from (Code(Kind.OPENING, name), *random_parts(rng, depth + 1), Code(Kind.CLOSING, name))
        elif draw < 0.45:
            kind = rng.choice([Kind.PLACEHOLDER, Kind.POSITIONAL, Kind.MARKER, Kind.BREAK, Kind.LITERAL])
            yield Code(kind, str(rng.randrange(100)), rng.choice(["", "5"]) * (kind == Kind.POSITIONAL))
        else:
            yield rng.choice(texts)


def test_codes_come_back_once_nested_and_in_turn_from_a_model_that_shuffles_drops_and_invents(translator):
    rng = random.Random(0)

    def write(text):
        words = [*text.split(), *rng.sample(STAND_INS, rng.randint(0, 1)), "Hund"]
        return " ".join(rng.sample(words, len(words) - rng.randint(0, 1)))

    segments = [Segment(tuple(random_parts(rng))) for _ in range(1500)]
    request = translator.request(glossary={"dog runs": "Hundelauf"}, keep="cat")
    results = with_model(translator, write).translate_segments(segments, request)
    for segment, result in zip(segments, results, strict=True):
        given, found = ([part for part in one.parts if isinstance(part, Code)] for one in (segment, result))
        assert Counter(found) == Counter(given), segment
        assert nesting(found) == nesting(given), segment
        in_turn = [[code for code in one if code.kind == Kind.POSITIONAL] for one in (given, found)]
        assert in_turn[0] == in_turn[1], segment
        assert set(STAND_INS).isdisjoint(result.text)
    assert sum(result.origin == Origin.MODEL for result in results) > 500


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (("The ", BOLD, "d", UNBOLD, "og sleeps."), "Der <b>Hund</b> schläft."),
        (("The <b>d</b>og sleeps.",), "Der <b>Hund</b> schläft."),
        (("The chil", MARK, "dren play."), "Die <mark/>Kinder spielen."),
        ((BOLD, "A dog runs. ", UNBOLD, "A cat sleeps."), "<b>Ein Hund läuft.</b> Eine Katze schläft."),
        (("A dog runs", BREAK, "A cat sleeps"), "Ein Hund läuft<br>Eine Katze schläft"),
    ],
)
def test_formatting_never_divides_a_word_and_holds_no_outer_space(translator, parts, expected):
    assert translated(translator, *parts).text == expected


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("Open the <b>Print</b> dialog.", "Öffne den [Dialog Drucken].", "Öffne den Dialog <b>Drucken</b>."),
        ("I saw you <b>in town</b>.", "Ich sah [dich in der Stadt].", "Ich sah dich <b>in der Stadt</b>."),
        ("We can <b>swim</b> today.", "Wir können [schwimmen heute].", "Wir können <b>schwimmen</b> heute."),
        ("<b>The dog</b> and the man.", "[Der Hund] und der Mann.", "<b>Der Hund</b> und der Mann."),
        (
            "It is a <b>quarter past</b> nine.",
            "Es ist [Viertel nach] neun.",
            "Es ist <b>Viertel nach</b> neun.",
        ),
        (
            "Open the <i><b>File</b></i> menu.",
            "Öffne das [Menü Datei].",
            "Öffne das Menü <i><b>Datei</b></i>.",
        ),
        ("The <b>big</b> dog.", "Der große [Hund].", "Der große <b>Hund</b>."),
    ],
)
def test_tags_leave_out_what_translates_outer_words_but_never_all(translator, source, written, expected):
    output = written.replace("[", f"{STAND_INS[0]} ").replace("]", f" {STAND_INS[1]}")
    assert translated(with_model(translator, lambda _: output), source).text == expected


def test_two_elements_that_touch_hold_one_word_or_two_as_the_vocabulary_shows(translator):
    two, one = (
        translated(translator, BOLD, first, UNBOLD, ITALIC, second, UNITALIC).text
        for first, second in (("The dog", "runs"), ("The child", "ren play"))
    )
    assert ("Hund" in two, "läuft" in two, "Kinder" in one) == (True, True, True)


def test_an_address_stays_whole_where_formatting_runs_through_it(translator):
    parts = BOLD, "https://", UNBOLD, ITALIC, "example.org/big-red-", UNITALIC, "house/garden"
    assert (
        "<b>https://</b><i>example.org/big-red-</i>house/garden"
        in translated(translator, "Read ", *parts, " today.").text
    )


def test_the_model_reads_a_counters_sample_and_the_counter_takes_its_place(translator):
    plural, singular = (
        translated(translator, "I have ", replace(COUNT, sample=n), text)
        for n, text in (("5", " dogs."), ("1", " dog."))
    )
    assert (plural.text, singular.text) == ("Ich habe %d Hunde.", "Ich habe %d Hund.")
    assert COUNT in plural.parts
    assert not plural.is_doubtful


def test_a_form_is_doubtful_if_the_model_does_not_write_its_number(translator):
    result = translated(with_model(translator, lambda text: text.replace("5", "five")), COUNT, " dogs")
    assert (result.parts, result.is_doubtful) == ((COUNT, " dogs"), True)


def test_a_hyphen_that_joins_a_word_to_its_own_tag_is_dropped(translator):
    model = with_model(translator, lambda text: "In den \x11-Einstellungen \x12-Seiten")
    assert (
        translated(model, "In the ", BOLD, "settings", UNBOLD, " pages").text
        == "In den <b>Einstellungen</b>-Seiten"
    )


def test_a_term_is_found_across_formatting_and_in_capitals(translator):
    terms = {"control panel": "Leitstand", "Tenant": "Mietpartei"}
    assert (
        "<b>Leitstand</b>"
        in translated(translator, "Open the ", BOLD, "control", UNBOLD, " panel.", glossary=terms).text
    )
    assert "Mietpartei" in translator.translate("The TENANT opens the door.", glossary=terms)


def test_each_translation_says_where_it_comes_from(translator):
    found = translator.translate_with_confidence(["A dog.", "A cat.", "42"], memory={"A cat.": "Miau."})
    assert [one.origin for one in found] == ["model", "memory", "copied"]
    assert tuple(found[1]) == ("A cat.", "Miau.", 1.0)


@pytest.mark.parametrize(
    "text",
    [
        "Собака бежит по пляжу.",
        "Hello, собака бежит по пляжу и лает.",
        "A dog runs. 犬が走る。",
        *("{Собака бежит}", "<Собака бежит>", "XQZT VBNM PLKJ", "({xqz vbnt, wrrk plomf?})"),
        "Look (собака бежит по пляжу).",
        *(
            frame.format("xqz vbnt wrrk plomf")
            for frame in ("{}", "({})", "[{}].", '"{}"!', "See ({}).", "({}, 12)")
        ),
    ],
)
def test_what_the_model_cannot_read_is_doubtful_wherever_it_stands(translator, text):
    assert translator.translate_with_confidence([text])[0].confidence < DOUBTFUL


def test_a_foreign_name_or_a_copied_address_is_no_cause_for_doubt(translator):
    texts = ["Two dogs are playing in the snow (Иван).", "https://example.org", "get_name()"]
    assert min(one.confidence for one in translator.translate_with_confidence(texts)) > DOUBTFUL


def test_the_heat_map_is_of_what_the_model_read(translator):
    [[best]] = translator.run(["DON’T OPEN www.example.org NOW."], translator.request())
    source = translator.align(*best.hypothesis.exchange).source
    assert [word.lower() for word in source[:4]] == ["don't", "open", "①", "now"]


def test_a_translation_of_unknown_words_is_doubtful_however_sure_the_model_is(translator):
    def sure_of(output):
        return translated(with_model(translator, lambda _: output), "A dog runs on the grass.").confidence

    assert sure_of("Ein <unk> <unk> auf <unk>.") < DOUBTFUL < sure_of("Ein Hund rennt auf Gras.")
