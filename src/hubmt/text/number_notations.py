"""The group sign, the decimal sign and the size of the higher groups of digits, for each locale of CLDR 49.

A saved model needs them where Babel is not installed. A region or a script is listed only where it differs.
"""

LOCALES = {
    (",", ".", 3): (
        "aa ab ak am an ann apc ar arn ary asa az_Arab az_Cyrl bal bem bew bez bgc bho blt bm bo bqi brh "
        "bss byn cad cch ce ceb cgg cho chr cic ckb co cop csw cu cy dav doi ebu ee en es_419 es_BR es_BZ "
        "es_CU es_DO es_GT es_HN es_MX es_NI es_PA es_PE es_PR es_SV es_US fa fil fr_RW frr fur ga gaa gd "
        "gez gn guz gv ha haw he hnj hrx ig ii io isv iu ja jbo jmc kaa kaj kam kcg kde kek ken ki kln km "
        "kn ko kpe ks_Deva ksb ksh ku_Arab kw la lag lg lkt lmo lrc ltg luo luy lzz mai mas mdf mer mg mgo "
        "mhn mi mic mn mni moh mrh ms mt mus mww my myv mzn naq nd nds nso nus nv ny nyn oc oka om os osa "
        "pa_Arab pap pcm pi pis prg qu quc raj rhg rif rof rwk saq sat sbp sd sdh sgs shn si sid skr sma "
        "smj sms sn so ssy st sus suz sw syr szl ta_MY ta_SG teo th ti tig tn tpi trv trw ug ur vai vmw vo "
        "vun wa wae wal wbp xdq xog yi yo yue za zh zu"
    ),
    ("\xa0", ",", 3): (
        "ady af agq ba bas be bg br bua cs cv dua dyo en_CZ en_EE en_FI en_HU en_LT en_LV en_NO en_PT en_SE "
        "en_SK en_UA en_ZA es_CR et ewo ff fi fr_CA gl ht hu hy ie ka kab kbd kea kk ksf ky lt lv nb nmg nn "
        "no nr pl pt_AO pt_CH pt_CV pt_GQ pt_GW pt_LU pt_MO pt_MZ pt_PT pt_ST pt_TL ru sah se shi sk smn sq "
        "ss sv tg tk ts tt tzm uk uz ve yav zgh"
    ),
    (",", ".", 2): "as bn brx ccp dv dz en_IN gu hi kok kxv ml mr ne or pa sa ta te xnr",
    (".", ",", 3): (
        "ar_DZ ar_LB ar_LY ar_MA ar_MR ar_TN ast az bs ca da de dsb el en_AT en_BE en_DE en_DK en_ES en_ID "
        "en_IT en_NL en_PL en_RO en_SI es eu fo fr_LU fy hr hsb ia id is it jgo jv kgp kkj kl ku lb lij lld "
        "ln lo lu mgh mk ms_BN ms_ID mua nl nnh pms ps pt qu_BO rn ro rw sc scn seh sg sl sr su sw_CD tr "
        "uz_Arab vi wo yrl"
    ),
    ("\u060c", "\u066b", 3): "bgn",
    ("\u202f", ",", 3): "blo en_FR en_GE eo fr rm vec",
    ("\xa0", ".", 3): "dje khq kk_Arab mfe ses to twq tyv xh",
    ("'", ".", 3): "de_CH de_LI en_CH gsw it_CH",
    ("\u060c", ".", 3): "ks nqo",
    ("\xa0", ",", 2): "tok",
    ("\u2e41", ".", 3): "ff_Adlm",
    ("'", ",", 3): "fr_CH",
    (",", ".", 1000): "en_US_POSIX",
}
