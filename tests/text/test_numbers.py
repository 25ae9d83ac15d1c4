import random
from decimal import Decimal

import pytest
from babel import Locale, localedata
from babel.numbers import format_decimal

import hubmt
from hubmt.text.numbers import localised, notation_of


def written(text, source="en", target="de"):
    notations = (notation_of(code, code.replace("-", "_").split("_")[0]) for code in (source, target))
    return localised((text,), *notations)[0]


def test_every_locale_has_the_notation_that_cldr_gives_it():
    for name in {*localedata.locale_identifiers()} - {"root"}:
        locale = Locale.parse(name)
        symbols, grouping = locale.number_symbols["latn"], locale.decimal_formats[None].grouping
        assert notation_of(name, name.split("_")[0]) == (symbols["group"], symbols["decimal"], grouping[1]), (
            name
        )


def test_a_quantity_keeps_its_value_between_any_two_notations():
    rng, locales = random.Random(0), ["en", "de", "fr", "ru", "hi", "en_ZA", "es_MX", "pt_PT", "ja"]
    for _ in range(500):
        value = Decimal(rng.randrange(10 ** rng.randint(1, 11))) / 10 ** rng.randint(0, 3)
        source, target = rng.sample(locales, 2)
        given, wanted = (f"x {format_decimal(value, locale=code)} kg" for code in (source, target))
        assert written(given, source, target) == wanted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Take 1.250 mg.", "Take 1,250 mg."),
        ("Take 1.25 tablets.", "Take 1,25 tablets."),
        ("The town has 12,500 people.", "The town has 12.500 people."),
        ("In London 12,500 came.", "In London 12.500 came."),
        ("It costs $1,299.99 or 2.5%.", "It costs $1.299,99 or 2,5%."),
        ("Use 1.5-2.5kg (or .5 l).", "Use 1,5-2,5kg (or 0,5 l)."),
        ("2.5 million came.", "2,5 million came."),
        ("I gave Tom 2.5 litres.", "I gave Tom 2,5 litres."),
        ("The mean is 3.75.", "The mean is 3,75."),
        ("It fell to -0.5 in May.", "It fell to -0,5 in May."),
        ("1,250.50", "1.250,50"),
        ("Dose:1.250 mg, or dose=1.250 mg", "Dose:1,250 mg, or dose=1,250 mg"),
        ("Take 2x1.250 mg.", "Take 2x1,250 mg."),
        ("It is 1.250x2.500 m, or 3.125m2.", "It is 1,250x2,500 m, or 3,125m2."),
        ("Pay EUR1,250, Rs.2,500 or USD 2.5.", "Pay EUR1.250, Rs.2.500 or USD 2,5."),
        ("Mix it 1:1,000 or 1,000:1.", "Mix it 1:1.000 or 1.000:1."),
        ("It sold at 10.30 dollars.", "It sold at 10,30 dollars."),
    ],
)
def test_a_quantity_is_written_as_the_target_has_it(text, expected):
    assert written(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *(
            "Install version 2.5 now.",
            "It needs Python 3.11 or 3.12.",
            "Windows 8.1 is old.",
            "iOS 17.2 runs it.",
        ),
        *("Get v1.2, 1.2.3, 2.0rc1, 3.x or 2.0-beta.", "It went from version 1.250 to 1.300."),
        *(
            "Open 192.168.100.200 or http://a.org/1.250/b now.",
            "Set x=1.5 or `y 1.5`.",
            "Call f(1.5, 2) or =B6*0.15 in OpenOffice.org 2.0.",
        ),
        *(
            "See sections 3.1 and 4.2.",
            "See § 3.100.",
            "See Fig. 2.1.",
            "Room 3.104",
            "2.1 Installation",
            "2.1",
        ),
        *("It was on 25.12.2020.", "Come at 7.30 pm.", "Pick 1,2 or 3."),
        *("We meet at 10.30 on 24.12.", "Upgrade from 2.1 to 2.2.", "Run python:3.11 with timeout=1.5s."),
    ],
)
def test_versions_addresses_dates_and_section_numbers_stay(text):
    assert written(text) == text


def test_the_source_language_says_what_a_number_means():
    german = "Nimm 1.250 mg oder 2,5 g am 3.10.2020 von 192.168.100.200, Version 2.5."
    assert written(german, "de", "en") == german.replace("1.250", "1,250").replace("2,5", "2.5")
    assert written("重さは1.250kgです", "ja", "de") == "重さは1,250kgです"
    assert written("Nimm 1'250.5 mg.", "de-CH", "de") == "Nimm 1.250,5 mg."
    assert written("Take 1.250 mg.", "en", "bzd") == "Take 1.250 mg."


def test_the_model_gives_a_quantity_once_converted_wherever_it_stands():
    found = hubmt.load().translate(["Take 1.250 mg.", "A dog (1.250 kg, or less) runs.", "| dog | 12,500 |"])
    assert ["1,250 mg" in found[0], "(1,250 kg" in found[1], "| 12.500 |" in found[2]] == [True] * 3
