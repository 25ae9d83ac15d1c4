"""The languages that a server offers, as Weblate, Mastodon and Discourse ask for them."""

import json
import shutil

import pytest
from fastapi.testclient import TestClient

import hubmt
from hubmt.serving.app import build_app
from hubmt.serving.service import Service


def service_of(*folders, glossary=None):
    return Service(list(map(hubmt.load, folders)), 1, glossary, None)


def targets(service):
    return {one["code"]: one["targets"] for one in service.languages()}


def model_codes(service, source, target, text=""):
    pair, _ = service.resolve(text, source, target)
    return service.routes[pair[0]][pair[1]].own


@pytest.fixture
def renamed(tmp_path):
    def copy(folder, source, target, file="config.json"):
        path = shutil.copytree(folder, tmp_path / f"{source}-{target}") / file
        path.write_text(
            json.dumps(json.loads(path.read_bytes()) | {"source_lang": source, "target_lang": target})
        )
        return path.parent

    return copy


@pytest.fixture(scope="module")
def nllb(published):
    return service_of(published("nllb"))


@pytest.mark.parametrize(
    ("own", "codes"),
    [
        ("zho_Hans", "zh zh-Hans zh-CN"),
        ("zho_Hant", "zh-Hant zh_Hant zh-TW"),
        ("pes_Arab", "fa"),
        ("prs_Arab", "fa-AF"),
        ("tgl_Latn", "tl fil"),
        ("nob_Latn", "nb no"),
        ("heb_Hebr", "he iw"),
        ("pbt_Arab", "ps pbt"),
    ],
)
def test_a_language_is_listed_under_each_code_that_clients_look_for(nllb, own, codes):
    listed = targets(nllb)
    for code in codes.split():
        assert code in listed["en"] and "en" in listed[code]
    for code in (*codes.split(), own.replace("_", "-")):
        assert (model_codes(nllb, code, "en")[0], model_codes(nllb, "en", code)[1]) == (own, own)


def test_libretranslates_own_codes_are_taken(nllb):
    assert model_codes(nllb, "zt", "pb") == ("zho_Hant", "por_Latn")


def test_our_own_models_are_listed_by_the_usual_codes_too_but_never_for_another_script(reverser, renamed):
    pairs = ("en-US", "fas"), ("en", "zh_TW"), ("src", "tgt")
    service = service_of(*(renamed(reverser, *pair) for pair in pairs))
    listed = targets(service)
    assert set(listed["en"]) == {"fas", "fa", "zh-TW", "zh_TW", "zh-Hant", "zh_Hant"}
    assert listed["src"] == ["tgt"] and "sc" not in listed
    assert model_codes(service, "en-GB", "fa") == ("en-US", "fas")
    with pytest.raises(hubmt.HubmtError, match="'zh-Hans' is not supported"):
        service.resolve("", "en", "zh-Hans")


def test_weblate_can_be_set_up_with_any_model(reverser, renamed):
    client = TestClient(build_app(service_of(renamed(reverser, "es", "gn")), "key"))
    probe = {"api_key": "key", "q": ["test"], "source": "en", "target": "de"}
    assert client.post("/translate", json=probe).json() == {"translatedText": ["test"], "problems": [[]]}
    assert client.post("/translate", json=probe | {"api_key": "wrong"}).status_code == 403
    assert client.post("/translate", json=probe | {"q": ["dog"]}).status_code == 400
    assert [one["code"] for one in client.get("/languages").json()] == ["es", "gn"]


def test_a_model_that_reads_a_group_is_offered_for_any_source(published, reverser, renamed, tmp_path):
    (terms := tmp_path / "terms.csv").write_text("fr,en\ndog,hound\n")
    group = renamed(published("marian"), "mul", "en", "tokenizer_config.json")
    service = service_of(renamed(reverser, "fr", "de"), group, glossary=terms)
    listed = targets(service)
    assert (listed["fr"], listed["tl"], listed["en"], "und" in listed) == (["de", "en"], ["en"], [], False)
    for source, expected in (("fr", "hound"), ("nl", "Hund"), ("hch", "Hund")):
        assert service.translate(["dog"], source, "en", False, 0)[0].text == expected
    assert service.resolve("Le chien est dans la maison avec le chat.", "auto", "en")[0] == ("fr", "en")


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("Jeg vet ikke hva han heter, men han bor i nærheten av skolen.", "nob_Latn"),
        ("Jeg har ikke lyst til å gå hjem nå.", "nob_Latn"),
        ("Jeg ved ikke, hvad han hedder, men han bor tæt på skolen.", "dan_Latn"),
        ("زه نه پوهېږم چې هغه څه نومېږي، خو هغه ښوونځي ته نږدې اوسېږي.", "pbt_Arab"),
        ("这是我们的新产品，欢迎大家使用。", "zho_Hans"),
        ("這是我們的新產品，歡迎大家使用。", "zho_Hant"),
    ],
)
def test_auto_finds_the_models_code_for_the_language_and_its_script(nllb, text, own):
    assert model_codes(nllb, "auto", "en", text)[0] == own
    assert nllb.detect(text)["language"] in targets(nllb)


def test_auto_converts_between_two_scripts_and_leaves_the_right_one_alone(nllb):
    simplified = "这是我们的新产品，欢迎大家使用。"
    assert nllb.resolve(simplified, "auto", "zh-Hant")[0] == ("zh", "zh-Hant")
    assert nllb.translate([simplified], "auto", "zh", False, 0)[0].text == simplified


def test_text_that_is_plainly_in_another_language_is_not_translated_as_english(reverser):
    service, german = service_of(reverser), "Die Datei konnte leider nicht geöffnet werden, weil sie fehlt."
    kept, short = service.translate([german, "gnu eel"], "auto", "de", False, 0)
    assert (kept.text, kept.detected["language"], short.text) == (german, "de", "eel gnu")
    with pytest.raises(hubmt.HubmtError, match="detected language 'fr' is not supported"):
        service.translate(["Le fichier n'a pas pu être ouvert, car il est absent."], "auto", "de", False, 0)
