"""HTML and Markdown: what is translated, and where the markup lands."""

import codecs
import re
import tomllib

import docx
import markdown
import pytest
from document_samples import HTML, MARKDOWN, counted, shown, translated
from lxml import etree

import hubmt
from hubmt.documents import DocumentError


def capitalised(text, *phrases):
    for phrase in phrases:
        assert phrase in text
        text = text.replace(phrase, phrase.upper(), 1)
    return text


def test_in_html_only_the_text_changes():
    expected = HTML.replace("the\n     key", "the key").replace("lang=en", 'lang="de"')
    phrases = "My page", "Press", "the key", "Go on", "wait", " for ", "next line", "An ", "old dog", " image"
    assert translated("a.html") == capitalised(expected, *phrases, "one ", "two")


def test_in_markdown_only_the_text_changes():
    expected = (
        MARKDOWN.replace("the\nkey", "the key").replace("\n>   more", " MORE").replace("My page", '"MY PAGE"')
    )
    expected = expected.replace("[guide] and", "[GUIDE][guide] AND").replace("| name |", "| NAME |")
    phrases = "A heading", "Press", "the key", " and ", "wait", "tip", " for ", "one ", "old dog", "see "
    assert translated("a.md") == capitalised(expected, *phrases, "use ", "more", "in html")


@pytest.mark.parametrize(
    "source",
    [
        "> [!NOTE]\n> dog\n\n> [!tip] dog\n> dog",
        "::: warning\ndog\n:::\n\n:::note[dog]\ndog\n:::\n\n::: tip dog\ndog\n:::\n\n::: my.module",
        '!!! note\n    dog\ndog\n\n???+ tip "dog"\n\n    dog\n\n        code',
        "/// tip\ndog\n///\n\n/// tab | dog\n    new: true\n\ndog\n///\n\n/// html | div.box\n///",
        '=== "dog"\n\n    dog\n\n    === "dog"\n        dog',
        '--8<-- "my file.md"\n\n--8<--\nmy file\n--8<--',
        "{% highlight python %}\nfor cat in house:\n\n    pass\n{% endhighlight %}\ndog",
        "{{< highlight go >}}\nmy cat\n\nruns\n{{< /highlight >}}\n\n{{% note %}}\ndog\n{{% /note %}}",
        "{% comment %}\nmy cat\n{% endcomment %}\n\ndog {% raw %}{{ my }} cat{% endraw %} dog",
        "dog [[Garden Tools]] dog ![[my cat.png]] dog [[Tools|my cat]]\n\n[TOC]\n\n*[HTML]: dog",
        "dog [dog]({{ site.url }}/my/cat) dog ![dog]({% link cat.png %}) [dog][my.cat]",
        "# dog {#my-cat}\n\n- [x] dog\n\n[dog](a){ width=wide } dog[^my-cat]\n\n[^my-cat]: dog",
        "dog\n: dog",
        "dog  \ndog",
        "$$\nx = a \\\\ b\n$$\n\ndog $x_a$ dog $$y$$",
        "dog <script>var a_b = c[1]</script> dog <!--> <kbd>a \\* &lt; *b*</kbd>",
        "dog <textarea> cat\n\ndog <code>cat\n\ndog",
        '<div translate="no">\n\nbrand ![cat](a)\n\n</div>\n\ndog',
        "<div>\n<pre>\na\n\nb\n</pre>\n</div>\n\n> <p>dog</p>",
        "> <details>\n>   <summary>dog</summary>\n> </details>\n\n- <div>\n  dog\n  </div>",
        "".join(f"{'  ' * depth}- dog\n" for depth in range(40)) + "\n# dog\n\n" + "> " * 60 + "dog",
        "---\n\nlayout: post\n---\ndog",
        "---\n\n# dog\n\ndog\n\n---\n\ndog",
        "---\n\nI: dog\n\n---\n\ndog",
        '+++\ntitle = "dog"  # my cat\n[extra]\ntitle = "cat"\n+++\ndog',
        "```{note} dog\n:class: tip\n\ndog\n```\n\n(my-cat)=\n# dog\n\n```{code-block} go\ncat\n```",
        ":::{admonition} dog\n:class: tip\n\ndog\n:::\n\n!!! note 'dog'\n\n    dog\n\n::video[dog]{#cat}",
        '> [!div class="cat"]\n> dog\n\n[!INCLUDE [my cat](cat.md)]\n\nimport Tabs from "@theme/Tabs";',
        "dog \\(x + y\\) dog\n\n\\[\na = cat\n\\]\n\n\\begin{align}\ncat\n\n\\end{align}",
        "dog %%my cat%% ==dog== [dog](my cat.md) ![dog](cat.png =10x20)",
        "Title: dog\nSlug: my-cat\nSummary: dog\n\ndog",
        "## 1. dog\n\n| 1. dog |\n|---|",
        "dog {{ &lt;img src=x onerror=alert(1)&gt; }} dog &lt;I dog &#123;{ dog }}",
    ],
)
def test_in_markdown_only_the_dog_is_text(source):
    assert translated("a.md", source, str.upper) == source.replace("dog", "DOG")


@pytest.mark.parametrize(
    "source",
    [
        "{% if n > m %}dog {{ a < b }} dog{% endif %}",
        "<p><?php echo $a->name; ?> dog &#123;&#123; dog &#125;&#125;&nbsp;&rsquo;",
        "<p translate=no>brand<div>dog</div>",
        "<li translate=no><p>brand<li>dog",
        "<table><tr translate=no><td>brand<tr><td>dog</table>",
        '<textarea placeholder="dog">text</textarea>',
        '<meta charset=undefined><a href="cat"><img alt="dog"></a><b>dog</b>',
        '<meta property="og:title" content="dog"><meta name=author content="my cat">',
        '<img src="{{ a > b }}" alt="dog {{ my.cat }}"><input type=submit value="dog"><input value="cat">',
        "<p>dog <code>cat</p><ul><li>dog <kbd>cat<li>dog</ul><div>dog <code>cat<h1>dog</h1></div>",
        "<code><div>my</div><div>cat</div></code> dog",
        '<div class="notranslate">cat <p class="translate">dog</p> <p translate=yes>dog</p> cat</div>',
        '<i class="material-symbols-outlined">delete</i> dog <mat-icon>home</mat-icon>',
        '<span class="icon">home</span> <span class="with-icon">dog dog</span> <ruby>dog<rt>cat</rt></ruby>',
        "<em>dog <b>big.cat</b>@a.org</em>, dog (www.a.org/<wbr>my-<i>cat</i>). dog",
        'dog <a href="x"><span>https://</span><span>a.org/big-red-</span>house</a> dog <a>@<b>cat</b></a>',
        "dog <span lang=fr>le chat</span>",
        '+++\ntitle = "dog"\nlayout = "cat"\n+++\n<p>dog',
        "{# my <b>cat</b> #}dog{% comment %}<p>cat{% endcomment %} {{!-- {{ a }} cat --}} {!! $cat !!}",
        "@if ($cat->is(a) > b)\ndog\n@else\ndog\n@endif <#if cat??>dog</#if>",
        "@for (cat of cats; track cat) {\n<p>dog</p>\n} @empty {\ndog\n}\n",
        '<a data-tooltip="dog dog" data-confirm="true" aria-valuetext="dog"></a><table summary="dog">',
        "<svg><title>cat</title></svg><script/>dog",
    ],
)
def test_in_html_only_the_dog_is_text(source):
    assert translated("a.html", source, str.upper) == source.replace("dog", "DOG")


@pytest.mark.parametrize(
    ("source", "segments"),
    [
        ("Click <button>the button</button> to go.", ["Click (the button) to go."]),
        ("<label>Tick this</label> or see <my-link>that</my-link>", ["(Tick this) or see (that)"]),
        ("Title<button>Save</button> <button>Close</button>", ["Title", "Save", "Close"]),
        (
            "<a>Home</a>\n<a>About us</a> <p><span>Name</span><span>Price</span>",
            ["Home", "(About us)", "Name", "(Price)"],
        ),
        ("<span>Dear </span><span>John</span>, see <a>a</a>, <a>B</a>", ["(Dear )(John), see (a), (B)"]),
        ('The <i class="fa-dog"></i> chil<a id=a></a>dren', ["The | chil|dren"]),
        ("{% if a %}Log in{% else %}Log out{% endif %}{# a #}", ["Log in", "Log out"]),
        ("Two dog{% if n > 1 %}s{% endif %} <?php echo $a ?> in {{ list }}", ["Two dog* * in *"]),
        ("A <del>red</del><ins>blue</ins> <st1:place>house</st1:place>", ["A (red) (blue) (house)"]),
        ("<!-- a -->The\n  gar&shy;den<br>of <code>x</code> <b>is<br>\n", ["The garden/of * |is"]),
    ],
)
def test_a_sentence_is_one_segment_and_labels_are_several(source, segments):
    assert shown("a.html", source) == segments


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("x(<y>)z", "x(**y**)z"),
        ("x<(y)>z", "x<strong>(y)</strong>z"),
        ("1. <y> my_name", "1\\. **y** my\\_name"),
        ("<y> my_name * 2", "**y** my_name * 2"),
        ("<y> *z* http://a.org/b_c", "**y** \\*z\\* http://a.org/b_c"),
    ],
)
def test_markdown_is_escaped_only_where_it_would_parse_otherwise(answer, expected):
    def with_codes(segment):
        before, inside, after = re.split("[<>]", answer)
        return before, segment.parts[1], inside, segment.parts[3], after

    assert translated("a.md", "a **b** c", answer=with_codes) == expected


def test_markdown_that_is_too_deep_for_the_parser_is_refused():
    with pytest.raises(DocumentError, match="nested too deeply"):
        translated("a.md", "> " * 100 + "dog")


def test_a_link_to_a_heading_still_leads_there():
    links = "[a](#the-red-house) [b](#dog-1) <a href='page.md#caf%C3%A9--dog'>c</a> [d][e] [f](#own)"
    headings = "# The *red* house!", "## Dog", "Dog\n---", "## Café & dog", "## Cat", "## Own {#own}"
    source = "\n\n".join([links, *headings, "[e]: #cat"])
    output = translated("a.md", source, lambda text: text.replace("o", "ö").replace("a", "ä"))
    page = etree.HTML(markdown.markdown(output, extensions=["attr_list"]))
    assert [heading.xpath(".//@id") for heading in page.xpath("//h1|//h2")] == [
        ["the-red-house"],
        [],
        ["dog-1"],
        ["café--dog"],
        ["cat"],
        ["own"],
    ]


def test_front_matter_stays_valid_and_names_the_new_language():
    output = translated("a.md", "+++\ntitle = 'dog'\nlang = 'en'\n+++\n", lambda text: 'l\'a "b" \\')
    assert tomllib.loads(output.strip("+\n")) == {"title": 'l\'a "b" \\', "lang": "de"}
    assert translated("a.md", "---\nlang: en-GB\n---\n") == '---\nlang: "de"\n---\n'
    with pytest.raises(DocumentError, match="front matter that cannot be read, at line 3"):
        translated("a.md", "+++\na = 1\nb = \n+++\n")


def test_a_fault_below_front_matter_has_its_own_line():
    with pytest.raises(DocumentError, match="never ends, at line 5"):
        translated("a.html", "---\nlayout: a\n---\n<p>dog\n<!-- a")


def test_a_pages_preview_and_a_subtitles_header_name_the_new_language():
    assert '"pt_BR"' in translated("a.html", '<meta property="og:locale" content="en_US">', language="pt-BR")
    assert "Language: de\n" in translated("a.vtt", "WEBVTT\nLanguage: en\n\n00:01.000 --> 00:02.000\ndog\n")


def test_a_page_names_its_new_language_except_where_the_text_stays():
    page = '<html lang="{0}" xml:lang="{0}"><meta http-equiv=Content-Language content="{0}"><p lang="{0}">1'
    kept = '<p lang=en translate=no>cat<p lang=fr>chat<p lang="{{ page.lang }}"><pre lang=en>'
    assert translated("a.html", page.format("en-US") + kept, language="pt_BR") == page.format("pt-BR") + kept


@pytest.mark.parametrize(
    ("head", "encoding", "text", "written"),
    [
        ('<meta charset="iso-8859-1">', "cp1252", "café’s – €5", "Tür „€“ &#9731;"),
        ("<meta charset=latin1>", "latin-1", "café", "Tür &#8222;&#8364;&#8220; &#9731;"),
        ("<!-- <meta charset=koi8-r> --><meta charset=us-ascii>", "ascii", "cafe", None),
        ('<meta http-equiv="Content-Type" content="text/html; charset=x-sjis">', "cp932", "犬①", None),
        (
            '<?xml version="1.0" encoding="ISO-8859-1"?>',
            "latin-1",
            "café",
            "Tür &#8222;&#8364;&#8220; &#9731;",
        ),
        ("\ufeff<meta charset=latin1>", "utf-8", "café", "Tür „€“ ☃"),
        ("\ufeff", "utf-16-be", "café", "Tür „€“ ☃"),
        ("<meta charset=utf-16>", "utf-8", "café", "Tür „€“ ☃"),
    ],
)
def test_a_page_is_read_as_a_browser_would_and_written_as_it_declares(head, encoding, text, written):
    output, _ = counted("a.html", f"{head}<p>{text}</p>".encode(encoding), {text: "Tür „€“ ☃"}.__getitem__)
    written = written or codecs.decode("Tür „€“ ☃".encode(encoding, "xmlcharrefreplace"), encoding)
    assert output.decode(encoding) == f"{head}<p>{written}</p>"


@pytest.mark.parametrize(
    ("name", "source", "passed_over"),
    [
        (
            "a.html",
            "<p>dog <code>a</code><pre><code>b</code></pre><p translate=no>c <b>d</b><p lang=fr>e",
            {"code": 2, "marked as not to be translated": 1, "in another language": 1},
        ),
        ("a.xhtml", '<p>dog</p><![CDATA[a]]>{% trans "My cat" %}{% url "a" %}', {"text inside a command": 2}),
        ("a.md", 'dog [[a|b]] [[c]] {{< a caption="my cat" >}}', {"text inside a command": 2}),
        ("a.html", "dog {n, plural, =1 {a cat} other {{{n}} cats}}", {"text inside a command": 1}),
        (
            "a.md",
            '---\nlayout: a\n---\ndog `a`\n\n    b\n\n<div\n\n[a]: b "c"',
            {
                "settings in the front matter": 1,
                "code": 2,
                "HTML that is cut by a blank line": 1,
                "titles in definitions of links": 1,
            },
        ),
    ],
)
def test_what_stays_is_counted_with_its_reason(name, source, passed_over):
    _, tally = counted(name, source)
    assert (tally.translated, tally.passed_over) == (1, passed_over)


@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_with_a_real_model_a_word_stays_whole_and_a_name_is_no_accelerator(tmp_path, name):
    (tmp_path / name).write_text("<p>The <b>d</b>og sleeps in the garden.</p>\n\nOpen the _posts folder")
    output = hubmt.load().translate_file(tmp_path / name, tmp_path / "out").read_text(encoding="utf-8")
    assert "<b>Hund</b>" in output and "_posts" in output.split() and "folder" not in output


def test_a_quantity_alone_in_a_cell_keeps_its_value(tmp_path):
    translator, document = hubmt.load(), docx.Document()
    for name, text in {
        "a.html": "<table><tr><td>{0}<td><b>{1}</b><td>2.1</table>",
        "a.md": "| {0} | 2.1 |\n|---|---|\n| **{1}** | 7 |\n",
        "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n{0}\n",
    }.items():
        (tmp_path / name).write_text(text.format("1.250", "12,500"))
        output = translator.translate_file(tmp_path / name, tmp_path / "out")
        assert output.read_text() == text.format("1,250", "12.500")
    document.add_table(1, 1).cell(0, 0).text = "1.250"
    document.save(tmp_path / "a.docx")
    output = translator.translate_file(tmp_path / "a.docx", tmp_path / "out.docx")
    assert docx.Document(output).tables[0].cell(0, 0).text == "1,250"
