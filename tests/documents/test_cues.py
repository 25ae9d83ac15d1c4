"""What the translator is handed, and how its answers are written back."""

import html
import time
from contextlib import suppress

import pytest
import webvtt
from document_samples import shown, translated
from hypothesis import given
from hypothesis import strategies as st

from hubmt.documents import DocumentError

SRT = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n2\n00:00:03,000 --> 00:00:04,000\nend"
VTT = "WEBVTT\n\n00:01.000 --> 00:02.000\n{}\n\nlast\n00:03.000 --> 00:04.000\nend"
both_formats = pytest.mark.parametrize("file", [SRT, VTT], ids=["SubRip", "WebVTT"])


def segments(file):
    return shown("-", file)


def written(file, *translations):
    answers = iter([*translations, "end"])
    return translated("-", file, answer=lambda segment: [next(answers)])


@pytest.mark.parametrize(
    ("cue", "segment"),
    [
        ("dog &amp; cat", "dog & cat"),
        ("the dog&#39;s&nbsp;caf&#xE9;", "the dog's\xa0café"),
        ("<b>dog</b> &lt;b&gt; <b>cat</b>", "(dog) <b> (cat)"),
        ("&lt;<i>dog</i>&gt;", "<(dog)>"),
        ("dog &amp;lt; 3 &lt; 4", "dog &lt; 3 < 4"),
        ("<v Tom &amp; Jerry>&rlm;dog <00:01.500>cat", "\u200fdog |cat"),
        (">> dog", ">> dog"),
        ("dog 9:00 --&gt; 17:00", "dog 9:00 --> 17:00"),
    ],
)
def test_webvtt_escapes_are_decoded_and_written_back(cue, segment):
    assert segments(VTT.format(cue)) == [segment, "end"]
    expected = cue.replace("dog", "Hund").replace("&#xE9;", "é")
    assert translated("-", VTT.format(cue), lambda text: text.replace("dog", "Hund")) == VTT.format(expected)


def test_subrip_has_no_escapes():
    assert segments(SRT.format("dog &amp; cat")) == ["dog &amp; cat", "end"]
    assert written(SRT.format("dog"), "a & b --> c") == SRT.format("a & b --> c")


@given(st.lists(st.sampled_from(["a", "&", "<", ">", "-->", "<b>", "&lt;", "a b"]), min_size=1).map("".join))
def test_whatever_the_model_writes_is_valid_webvtt_text(translation):
    first, _ = webvtt.from_string(written(VTT.format("dog"), translation)).captions
    assert "<" not in first.raw_text
    assert html.unescape(first.raw_text) == translation


@pytest.mark.parametrize(
    "block",
    [
        "NOTE check 00:01.000 --> 00:02.000 again",
        "NOTE\n00:00:01.000 - 00:00:02.000 is too short",
        "NOTE it was\n00:01.000 --> 00:02.000\nbefore the cut",
        "STYLE\n/* 00:01.000 --> 00:02.000 */\n::cue { color: red }",
        "REGION\nid:9:00-->17:00",
    ],
)
def test_times_in_a_note_or_a_style_are_no_cue(block):
    file = VTT.replace("\n\n", f"\n\n{block.replace('{', '{{').replace('}', '}}')}\n\n")
    assert written(file.format("dog"), "Hund") == file.format("Hund")


@pytest.mark.parametrize(
    ("old", "new"),
    [("WEBVTT", "WEBVTT\nOpen 9:00 --> 17:00"), ("last", "00:00:03.000 - 00:00:04.000"), ("last", "NOTES")],
)
def test_a_header_or_a_cues_name_may_hold_anything(old, new):
    assert segments(VTT.replace(old, new).format("dog")) == ["dog", "end"]


@both_formats
@pytest.mark.parametrize(
    "cue",
    [
        "9:00 --> 17:00 h",
        "open 9:00 --> 17:00",
        "09:00:00 --> 17:00:00 daily",
        "room\n12\n9:00 --> 17:00\ndaily",
        "NOTE the time\n9:00 --> 17:00",
        "cut from 00:00:01.000 --> 00:00:02.000",
    ],
)
def test_times_in_a_cue_are_its_text(file, cue):
    assert segments(file.format(cue)) == [text := cue.replace("\n", " "), "end"]
    assert written(file.format(cue), text) == file.format(cue)


def test_a_numbered_list_of_hours_is_plain_text():
    assert segments("1\n9:00 --> 17:00") == ["1", "9:00 --> 17:00"]


@both_formats
@pytest.mark.parametrize("form", ["{}: {}", "- {}: {}", ">> {}: {}", "<b>{}:</b> {}", "<i>{}</i>:  {}"])
@pytest.mark.parametrize(
    ("label", "answer", "expected"),
    [
        ("WARNING", "WARNUNG", "WARNUNG"),
        ("WARNING", "WARNUNG:", "WARNUNG"),
        ("WARNING", "警告。", "警告"),
        ("OLD WOMAN", "ALTE FRAU.", "ALTE FRAU"),
        ("JOHN", "JOHN JOHN.", "JOHN"),
        ("TOM", "TOMATEN", "TOM"),
        ("DR. O'BRIEN", "DR. OBST", "DR. O'BRIEN"),
        ("ANNA", "EINE FRAU STEHT.", "ANNA"),
        ("WOMAN", "EINE FRAU.", "EINE FRAU"),
        ("ANNA", "", "ANNA"),
    ],
)
def test_a_label_is_translated_on_its_own_and_a_name_stays(file, form, label, answer, expected):
    source = file.format(form.format(label, "a dog"))
    assert segments(source) == [label, "a dog", "end"]
    assert written(source, answer, "ein Hund") == file.format(form.format(expected, "ein Hund"))


@both_formats
def test_a_name_that_the_file_uses_stays_though_it_is_a_word_too(file):
    source = file.format("Hello, Hunter.\nHUNTER: Yes?")
    assert written(source, "Hallo, Hunter.", "JÄGER", "Ja?") == file.format("Hallo, Hunter.\nHUNTER: Ja?")


@both_formats
def test_a_label_starts_an_utterance_on_any_line(file):
    assert segments(file.format("a dog\nMAN 2: a cat")) == ["a dog", "MAN 2", "a cat", "end"]
    assert segments(file.format("HTTP://A.ORG")) == ["HTTP://A.ORG", "end"]
    assert written(file.format("DANGER:"), "GEFAHR") == file.format("GEFAHR:")


@both_formats
@pytest.mark.parametrize("part", ["<", "<i>", " ", "&lt;b&gt;", "&", "1:", "1", "-", ".", "AB: ", "a\n"])
def test_a_huge_cue_takes_linear_time(file, part):
    started = time.process_time()
    for cue in (f"a{part * 30_000}a", f"00:00:01.000 --> {part * 30_000}a"):
        with suppress(DocumentError):
            translated("-", file.format(cue))
    assert time.process_time() - started < 3


@both_formats
def test_a_sentence_over_several_cues_is_one_segment_and_is_shared_out_again(file):
    cue = file[file.index("\n\n", 10) :].replace("end", "")
    source = file.format(f"Hello.\nThe old dog ran,{cue}and then{cue}it slept.")
    assert segments(source) == ["Hello.", "The old dog ran, and then it slept.", "end"]
    expected = file.format(f"Hallo.\nDer alte Hund rannte,{cue}und dann{cue}schlief er.")
    assert written(source, "Hallo.", "Der alte Hund rannte, und dann schlief er.") == expected
    assert written(source, "Hallo.", "Ja.") == file.format(f"Hallo.\nJa.{cue}Ja.{cue}Ja.")
    assert len(segments(source.replace("slept.", "slept"))) == 5


@both_formats
@pytest.mark.parametrize(("start", "count"), [("00:05", 1), ("00:06", 2), ("05:03", 2), ("59:59", 2)])
def test_no_word_moves_to_a_cue_after_a_pause(file, start, count):
    source = file.format("The old man,").replace("end", "the children play.").replace("00:03", start)
    assert len(segments(source)) == count
