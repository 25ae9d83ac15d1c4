"""A small document in each format, all model-written, and stand-ins for a model."""

import io
import re

import docx
from docx.oxml import parse_xml

from hubmt.documents import Options, read
from hubmt.text.segment import Kind, Origin, Result

PO = r"""# A comment.
msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Language: de\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

#: main.c:1
#, c-format
msgid "Cannot open %s: %d errors\n"
msgstr ""

msgctxt "menu"
msgid "Open"
msgstr "Öffnen"

#, fuzzy
msgid "Close"
msgstr "Nah"

#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#~ msgid "Old"
#~ msgstr "Alt"
"""
XLIFF_1 = """<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
  <file original="app" datatype="plaintext" source-language="en">
    <body>
      <trans-unit id="a">
        <source>Press <g id="1">the key</g> for <x id="2"/> now</source>
        <note>A note.</note>
      </trans-unit>
      <trans-unit id="b"><source>Open</source><target state="final">Öffnen</target></trans-unit>
      <trans-unit id="c" translate="no"><source>Brand</source></trans-unit>
      <trans-unit id="d"><source>Save &amp; go</source><target state="new">Save &amp; go</target></trans-unit>
    </body>
  </file>
</xliff>
"""
XLIFF_2 = """<?xml version="1.0" encoding="UTF-8"?>
<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">
  <file id="f">
    <unit id="a"><segment><source>Press <pc id="1">the key</pc> for <ph id="2"/> now</source></segment></unit>
    <unit id="b"><segment state="final"><source>Open</source><target>Öffnen</target></segment></unit>
    <unit id="c" translate="no"><segment><source>Brand</source></segment></unit>
  </file>
</xliff>
"""
HTML = """<!DOCTYPE html>
<html lang=en><head><title>My page</title><style>p { color: red }</style>
<script>if (a < b) say("hello")</script></head>
<body>
  <p class=intro>Press <b>the
     key</b> &amp; <a href="/go?a=1&amp;b=2" title='Go on'>wait</a> for <code>make all</code><br>next line
  <p translate="no">Brand name
  <p>An <img src=a.png alt="old dog"> image<!-- a comment -->
  <pre>keep this</pre>
  <ul><li>one <span translate=no>Brand <i>name</i></span><li>two</ul>
</body></html>
"""
MARKDOWN = """---
title: My page
layout: wide page
---

# A heading #

Press **the
key** and [wait](http://a.org/x_y "tip") for `make all`.

> - one ![old dog](a.png)
>   more
> - [ ] see [guide] and <kbd>big key</kbd>

| name | use \\| more |
|---|---|
| name | `x` |

```sh
echo keep
```

<p align="center">in html</p>

[guide]: http://a.org/guide
"""
JSON = """{
  "menu": {"open": "Open {name}", "items": ["one", 2, null]},
  "@menu": {"description": "a note"},
  "count": "You have {n, plural, =0 {no files} one {# file} other {# files in {dir}}} now"
}
"""
SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>An old\ndog</i>\n"
VTT = "WEBVTT\n\n00:01.000 --> 00:02.000\nAn old &amp; dog\n"
SLOW_MARKDOWN = b"[a" * 2_400_000  # The parser needs about a minute for it, and little memory.
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def word_document():
    document = docx.Document()
    paragraph = document.add_paragraph("Pre")
    paragraph._p.append(parse_xml(f'<w:proofErr {W} w:type="spellStart"/>'))
    paragraph.add_run("ss ")
    for text in ("the ", "key"):
        paragraph.add_run(text).bold = True
    paragraph.add_run(" and\t")
    paragraph._p.append(
        parse_xml(f'<w:hyperlink {W} w:anchor="top"><w:r><w:t>wait</w:t></w:r></w:hyperlink>')
    )
    document.add_table(1, 1).cell(0, 0).text = "a cell"
    document.sections[0].header.paragraphs[0].text = "a header"
    document.save(content := io.BytesIO())
    return content.getvalue()


TEXTS = {"a.po": PO, "a.xlf": XLIFF_1, "b.xlf": XLIFF_2, "a.html": HTML, "a.md": MARKDOWN, "a.json": JSON}
TEXTS |= {"a.srt": SRT, "a.vtt": VTT, "a.txt": "one\n\n  two\n"}
SAMPLES = {name: text.encode() for name, text in TEXTS.items()} | {"a.docx": word_document()}
CODES = re.compile(r"(<[^<>]*>|\{[^{}]*\}|%(?:\d\$)?[a-z])")


def in_capitals(segment):
    return "".join(part if at % 2 else part.upper() for at, part in enumerate(CODES.split(segment)))


def opened(name, content=None, language="de"):
    content = SAMPLES[name] if content is None else content.encode() if isinstance(content, str) else content
    return read(name, content, Options("en", language))


def shown(name, content=None):
    """Give the segments, with a sign for each code."""
    signs = {Kind.OPENING: "(", Kind.CLOSING: ")", Kind.BREAK: "/", Kind.MARKER: "|"}
    return [
        "".join(part if isinstance(part, str) else signs.get(part.kind, "*") for part in segment.parts)
        for segment in opened(name, content).segments
    ]


def counted(name, content=None, model=in_capitals, language="de", doubtful=(), answer=None):
    """Give the output and its tally. `model` changes each text, unless `answer` gives a segment's parts."""
    document, results = opened(name, content, language), {}
    for segment in document.segments:
        parts = (
            answer(segment)
            if answer
            else (model(one) if isinstance(one, str) else one for one in segment.parts)
        )
        results[segment] = Result(tuple(parts), Origin.MODEL, 0.0 if segment.text in doubtful else 1.0)
    return document.write(results)


def translated(name, *arguments, **options):
    output, _ = counted(name, *arguments, **options)
    return output if name.endswith(".docx") else output.decode()
