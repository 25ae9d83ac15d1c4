"""Language codes, as models, users and files write them."""

import pytest
from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as MBART_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

from hubmt.languages import matching_code, may_be_the_same, usual_code


@pytest.mark.parametrize(
    ("code", "known", "found"),
    [
        ("de", "deu_Latn fra_Latn", "deu_Latn"),
        ("DE-at", "de_DE en_XX", "de_DE"),
        ("ger", "deu fra", "deu"),
        ("deu_Latn", "de fr", "de"),
        ("zh", "zho_Hant zho_Hans", "zho_Hans"),
        ("zh-TW", "zho_Hans zho_Hant", "zho_Hant"),
        ("pt-BR", "pt pt_br pt_PT", "pt_br"),
        ("pt", "pt_BR pt pt_PT", "pt"),
        ("ar", "arz_Arab arb_Arab", "arb_Arab"),
        ("no", "nno_Latn nob_Latn", "nob_Latn"),
        ("twi", "aka_Latn twi_Latn", "twi_Latn"),
        ("qu", "quy_Latn", "quy_Latn"),
        ("sr", "srp_Cyrl", "srp_Cyrl"),
        ("sr-Latn", "srp_Cyrl", None),
        ("gsw", "de_DE", None),
        ("my-own_code", "mya_Mymr de", None),
        ("zh-Hant", "zh_CN ja_XX", None),
        ("zh-Hant", "zh ja", None),
        ("zh_TW", "zh", None),
        ("de-AT", "de-CH de", "de"),
        ("zh-yue", "zh", None),
        ("zh-HK", "zho_Hans", None),
        ("zh-CN", "zho_Hant", None),
        ("zh-Hans", "zh_CN", "zh_CN"),
        ("sr-Latn", "sr", None),
        ("sr@latin", "srp_Cyrl srp_Latn", "srp_Latn"),
        ("az-Arab", "az_AZ", None),
        ("ko-KR", "kor_Hang", "kor_Hang"),
        ("fa", "prs_Arab pes_Arab", "pes_Arab"),
        ("nb", "no da", "no"),
        ("qaa-Cyrl", "qaa", "qaa"),
    ],
)
def test_a_users_code_finds_the_models(code, known, found):
    assert matching_code(code, known.split()) == found


@pytest.mark.parametrize(
    ("own", "same", "others"),
    [
        ("zh-Hans", "zh zh_CN zh-SG zh-CHS zh_CN.GB2312", "zh_TW zh_tw zh-HK zh-Hant zh-rTW zh-CHT ja"),
        ("zh", "zh-Hans zh_CN", "zh_TW zh-hant"),
        ("zh_TW", "zh-Hant zh_HK", "zh zh_CN"),
        ("sr", "sr_RS sr-Cyrl sr@ijekavian", "sr@latin sr@Latn sr_RS.UTF-8@latin sr@ijekavianlatin sr_ME sh"),
        ("sr-Latn", "sr@latin sr-Latn-RS sh", "sr sr_RS"),
        ("uz", "uz@latin uz_UZ", "uz@cyrillic uz_AF"),
        ("de", "de_AT@euro deu_Latn DE-ch und", "gsw en@quot"),
        ("de-easy", "de", "nl"),
        ("nb", "no nb_NO", "nn da"),
        ("qaa", "qaa-Cher", "qab"),
    ],
)
def test_a_file_may_be_for_another_region_but_not_for_another_script(own, same, others):
    assert [code for code in f"{same} {others}".split() if may_be_the_same(own, code)] == same.split()


@pytest.mark.parametrize("known", [NLLB_CODES, MBART_CODES, ["pt", "pt_BR", "srp_Latn", "cmn_Hant"]])
def test_a_models_code_is_found_again_by_its_usual_one_which_fits_the_same_files(known):
    for code in known:
        assert matching_code(usual := usual_code(code, known), known) == code
        assert may_be_the_same(usual, code)


def test_the_usual_code_says_no_more_than_it_has_to():
    codes = "deu_Latn zho_Hans zho_Hant kor_Hang pes_Arab prs_Arab"
    assert " ".join(usual_code(code, NLLB_CODES) for code in codes.split()) == "de zh zh-Hant ko fa fa-AF"
    assert usual_code("ar_AR", MBART_CODES) == "ar"
