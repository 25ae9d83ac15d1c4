import pytest
from corpus_files import as_tmx


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('one<ph type="lb"/>two', "one two"),
        ('one <ph>&lt;br class="x"/></ph> two', "one two"),
        ("Cannot copy <ph>%s</ph> to <ph>%s</ph>.", "Cannot copy %s to %s."),
        ("<hi><ph>{{ name }}</ph>'s</hi> <ut>%d</ut>px", "{{ name }}'s %dpx"),
        ('Copy <ph x="1"/> to "<ph>&lt;img src="a"/></ph>".', 'Copy {1} to "{2}".'),
        ("<ph/>One.<ph/>Two<ph/><ph/>three<ph/>.", "One. Two three."),
        ("one<ept>&lt;/li></ept><bpt>&lt;li></bpt>two<ph>&amp;nbsp;</ph>km", "one two km"),
        ("<bpt>&lt;b></bpt>O<ept>&lt;/b></ept>pen <ph>&lt;i></ph>it<ph>&lt;/i></ph>", "Open it"),
        (r"<ut>{\b </ut>one<ut>}</ut><ut>\par </ut>two<ph>{\footnote <sub>A note</sub>}</ph>", "one two"),
    ],
)
def test_an_inline_code_keeps_its_place_in_the_text(read, segment, text):
    assert read("a.tmx", as_tmx([{"en": segment, "de": "x"}])) == [(text, "x")]
