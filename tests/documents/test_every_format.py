"""Random files of every format go through a stand-in that changes and reorders the words.

A parser other than ours reads each result, which must have every code, and the stand-in's words as its text.
"""

import html
import io
import json
import plistlib
import random
import re
from collections import Counter

import docx
import javaproperties
import lxml.html
import pytest
import srt
import webvtt
import yaml
from babel.messages import pofile
from document_samples import W, translated
from docx.oxml import parse_xml
from fluent.syntax import FluentParser
from fluent.syntax.visitor import Visitor
from lxml import etree
from markdown_it import MarkdownIt
from pyicumessageformat import Parser

from hubmt.documents import FORMATS
from hubmt.text.segment import Code, Kind

PLAIN = {"dog": "Hund", "cat": "Katze", "house": "Häuschen", "runs": "l'eau", "red": '"rot"', "the": "a&b"}
# In a page these must stay text.
HOSTILE = PLAIN | {
    "dog": "<b>Hund",
    "cat": "*Katze*",
    "house": "[Haus](x)",
    "door": "&amp;Tür",
    "man": "`Mann`",
    "old": "#alt|\\",
    "reads": "_liest_",
}
WORD = re.compile(rf"\b(?:{'|'.join(HOSTILE)})\b")
CODE = re.compile(r"keep\d+")


def reordered(parts, words, rng):
    """Shuffle the words, the pairs and the free codes at each depth. Other codes keep their places."""
    levels = [[]]
    for part in parts:
        if isinstance(part, str):
            levels[-1] += [[WORD.sub(lambda found: words[found[0]], word)] for word in part.split()]
        elif part.kind is Kind.OPENING:
            levels.append([[part]])
        elif part.kind is Kind.CLOSING and levels[1:]:
            [opening], *inside = levels.pop()
            levels[-1].append([opening, *shuffled(inside, rng), part])
        else:
            levels[-1].append([part])
    return shuffled([item for level in levels for item in level], rng)


def shuffled(items, rng):
    ordered = Kind.MARKER, Kind.BREAK, Kind.POSITIONAL
    free = [
        at
        for at, item in enumerate(items)
        if not any(isinstance(p, Code) and p.kind in ordered for p in item)
    ]
    moves = dict(zip(free, rng.sample(free, len(free)), strict=True))
    return [part for at in range(len(items)) for part in (" ", *items[moves.get(at, at)])][1:]


class Writer:
    """It writes random sentences. In a template, `@N` becomes a new number and `TEXT` a sentence."""

    def __init__(self, rng, words):
        self.rng, self.words, self.number = rng, list(words), 0

    def numbered(self, template):
        self.number += 1
        return template.replace("@N", str(self.number))

    def sentence(self, pairs=(), atoms=(), word="{}", space=" "):
        items = [word.format(self.rng.choice(self.words))]
        for _ in range(self.rng.randint(1, 4)):
            kind = self.rng.random()
            if pairs and kind < 0.25:
                pair = self.rng.choice(pairs)
                inside = self.sentence([other for other in pairs if other[0] != pair[0]], atoms, word, space)
                items.append(self.numbered(pair).replace("TEXT", inside))
            elif atoms and kind < 0.5:
                items.append(self.numbered(self.rng.choice(atoms)))
            items.append(word.format(self.rng.choice(self.words)))
        return space.join(items)

    def blocks(self, templates, separator, *inline):
        chosen = map(self.numbered, self.rng.choices(templates, k=4))
        return separator.join(re.sub("TEXT", lambda _: self.sentence(*inline), block) for block in chosen)


def write_html(writer):
    blocks = ["<p>TEXT", "<ul><li>TEXT<li>TEXT</ul>", "<table><tr><td>TEXT<td>TEXT</table>", "<h2>TEXT</h2>"]
    blocks += ["<pre>keep@N</pre>", "<script>keep@N < 1</script>", "<div translate=no>keep@N</div>"]
    pairs = ['<a href="/keep@N" title="red cat">TEXT</a>', "<em>TEXT</em>", "<button>TEXT</button>"]
    atoms = [
        "<code>keep@N</code>",
        "<br>",
        "<img src=keep@N alt='the dog'>",
        "<!-- keep@N -->",
        "{{ keep@N }}",
    ]
    return f"<!DOCTYPE html><body>{writer.blocks(blocks, chr(10), pairs, atoms)}</body>"


def read_html(page):
    root = lxml.html.document_fromstring(page)
    descriptions = [*root.xpath("//@alt"), *root.xpath("//@title")]
    paths = [[str(one.tag) for one in (element, *element.iterancestors())] for element in root.iter()]
    return " ".join([*root.itertext(), *descriptions]), sorted(paths)


def write_markdown(writer):
    blocks = [
        "TEXT\nTEXT",
        "# TEXT",
        "> - TEXT\n>   TEXT\n> - TEXT",
        "1. <https://keep@N.org> TEXT",
        "| TEXT |\n|---|\n| TEXT |",
    ]
    blocks += ["```\nkeep@N\n```", "> <div>\n> the dog\n> </div>", "TEXT\n===", "{% include keep@N %}"]
    pairs = ['[TEXT](/keep@N "red cat")', "**TEXT**", "_TEXT_", "~~TEXT~~", "<u>TEXT</u>"]
    atoms = ["`keep@N`", "<kbd>keep@N</kbd>", "![the dog](keep@N.png)", "[[keep@N]]"]
    return writer.blocks(blocks, "\n\n", pairs, atoms)


def read_markdown(text):
    return read_html(MarkdownIt().enable(["table", "strikethrough"]).render(text))


def write_docx(writer):
    run = '<w:r><w:t xml:space="preserve">{}</w:t></w:r>'
    signs = [f'<w:fldChar w:fldCharType="{kind}"/>' for kind in ("begin", "separate", "end")]
    atoms = [
        '<w:bookmarkStart w:id="@N" w:name="keep@N"/>',
        "<w:r><w:tab/></w:r>",
        "<w:r><w:rPr><w:i/></w:rPr><w:t>cat</w:t></w:r>",
        '<w:r><w:rPr><w:rStyle w:val="HTMLCode"/></w:rPr><w:t>keep@N</w:t></w:r>',
        f"<w:r>{signs[0]}<w:instrText>PAGE</w:instrText>{signs[1]}<w:t>keep@N</w:t>{signs[2]}</w:r>",
    ]
    pairs = [
        '<w:hyperlink w:anchor="keep@N">TEXT</w:hyperlink>',
        f"<w:r>{signs[0]}<w:instrText>REF keep@N</w:instrText>{signs[1]}</w:r>TEXT<w:r>{signs[2]}</w:r>",
    ]
    document = docx.Document()
    for _ in range(4):
        content = writer.sentence(pairs, atoms, run, run.format(" "))
        document.element.body.insert(0, parse_xml(f"<w:p {W}>{content}</w:p>"))
    document.save(content := io.BytesIO())
    return content.getvalue()


def read_docx(content):
    body = docx.Document(io.BytesIO(content)).element.body
    signs = "".join(sign[0] for sign in body.xpath("//w:fldChar/@w:fldCharType"))
    while "bse" in signs:  # Each field begins, is separated from its value, and ends.
        signs = signs.replace("bse", "")
    counts = [len(body.xpath(f"//w:{name}")) for name in ("p", "tab", "hyperlink", "i", "fldChar")]
    return " ".join(body.xpath("//w:t/text()")), (signs, counts)


def write_srt(writer):
    cues = ["@N\n00:00:01,000 --> 00:00:02,000\n" + cue for cue in ("TEXT\nTEXT.", "- TEXT\n- TEXT", "TEXT,")]
    return writer.blocks(cues, "\n\n", ["<i>TEXT</i>", '<font face="keep@N">TEXT</font>'], ["{\\keep@N}"])


def read_srt(text):
    cues = list(srt.parse(text))
    return " ".join(cue.content for cue in cues), [
        (cue.index, cue.start, sorted(re.findall(r"</?(?:i|font)\b", cue.content))) for cue in cues
    ]


def write_vtt(writer):
    cues = ["keep@N\n00:01.000 --> 00:02.000\n" + cue for cue in ("TEXT\nTEXT.", "<v keep@N>TEXT", "TEXT,")]
    inline = ["<i>TEXT</i>", "<c.keep@N>TEXT</c>"], ["<00:01.500>"]
    return "WEBVTT\n\n" + writer.blocks([*cues, "NOTE keep@N"], "\n\n", *inline)


def read_vtt(text):
    cues = webvtt.from_string(text).captions
    tags = [(cue.identifier, sorted(re.findall("<.*?>", cue.raw_text))) for cue in cues]
    return html.unescape(" ".join(cue.text for cue in cues)), tags


def write_po(writer):
    entries = [
        '#, python-format\nmsgctxt "a@N"\nmsgid "TEXT"\nmsgstr ""',
        '#, python-format\nmsgctxt "a@N"\nmsgid "TEXT"\nmsgid_plural "TEXT"\nmsgstr[0] ""\nmsgstr[1] ""',
    ]
    return writer.blocks(entries, "\n\n", ["<b>TEXT</b>"], ["%(keep@N)s"]) + "\n"


def read_po(text):
    """Give the translations, or the sources where there are none."""
    messages = [message for message in pofile.read_po(io.StringIO(text), abort_invalid=True) if message.id]
    sides = [message.string if any(message.string) else message.id for message in messages]
    texts = [form for side in sides for form in ([side] if isinstance(side, str) else side)]
    return " ".join(texts), [sorted(re.findall(r"%\(\w+\)s|</?b>", one)) for one in texts]


def write_xliff(writer):
    unit = '<trans-unit id="@N"><source>TEXT</source></trans-unit>'
    body = writer.blocks([unit], "\n", ['<g id="keep@N">TEXT</g>'], ['<x id="keep@N"/>'])
    return f'<xliff version="1.2"><file source-language="en"><body>{body}</body></file></xliff>'


def write_xliff_2(writer):
    unit = '<unit id="@N"><segment><source>TEXT</source></segment></unit>'
    body = writer.blocks([unit], "\n", ['<pc id="keep@N">TEXT</pc>'], ['<ph id="keep@N"/>'])
    return f'<xliff version="2.0" srcLang="en"><file id="f">{body}</file></xliff>'


def read_xliff(text):
    root = etree.fromstring(text.encode())
    sides = root.xpath("//target") or root.xpath("//source")
    codes = [
        sorted((one.get("id"), one.getparent().get("id", "")) for one in side.iter("*") if one is not side)
        for side in sides
    ]
    return " ".join(piece for side in sides for piece in side.itertext()), codes


def write_json(writer):
    messages = [
        '"a@N": "TEXT"',
        '"a@N": {"b": ["TEXT", 1]}',
        '"a@N": "{keep@N, select, x {TEXT} other {TEXT}}"',
    ]
    return f"{{{writer.blocks(messages, ', ', ['<b>TEXT</b>'], ['{keep@N}'])}}}"


def read_json(text):
    values = [value["b"][0] if isinstance(value, dict) else value for value in json.loads(text).values()]
    parsed = [flattened(Parser().parse(value)) for value in values]
    return " ".join(" ".join(pieces) for pieces in parsed), [sorted(CODE.findall(one)) for one in values]


def flattened(message):
    for node in message:
        if isinstance(node, str):
            yield node
        else:
            yield from (piece for branch in node.get("options", {}).values() for piece in flattened(branch))


def write_yaml(writer):
    blocks = ["a@N: TEXT", "a@N: 'TEXT' # keep@N", 'a@N:\n    - "TEXT"', "a@N: |\n    TEXT\n    TEXT"]
    blocks += ["a@N: >-\n    TEXT\n\n    TEXT", "a@N: {one: TEXT, other: TEXT}"]
    return "en:\n  " + writer.blocks(blocks, "\n  ") + "\n"


def strings_in(data):
    if isinstance(data, str):
        return [data]
    return [text for one in (data.values() if isinstance(data, dict) else data) for text in strings_in(one)]


def read_yaml(text):
    [messages] = yaml.safe_load(text).values()
    return " ".join(strings_in(messages)), list(messages)


def write_android(writer):
    blocks = ['<string name="a@N">TEXT</string>', '<string name="a@N">"TEXT"</string><!-- keep@N -->']
    blocks += ['<string-array name="a@N"><item>TEXT</item><item>@string/keep@N</item></string-array>']
    body = writer.blocks(blocks, "\n", ["<b>TEXT</b>"], ["<x:g>keep@N</x:g>"])
    return f'<resources xmlns:x="urn:oasis:names:tc:xliff:document:1.2">{body}</resources>'


def read_android(text):
    root = etree.fromstring(text.encode())
    assert not re.search(r"(?<!\\)'", "".join(root.itertext()))
    words = re.sub(r'\\(.)|"', lambda found: found[1] or "", " ".join(root.itertext()))
    return words, sorted(one.tag for one in root.iter("*"))


def write_strings(writer):
    return writer.blocks(['/* keep@N */\n"a@N" = "TEXT";', 'a@N="TEXT"; // keep@N'], "\n", (), ["%@N$@"])


def read_strings(text):
    values = [json.loads(value) for value in re.findall(r'= ?(".*");', text)]
    return " ".join(values), [sorted(re.findall(r"%\d+\$@", value)) for value in values]


def write_stringsdict(writer):
    forms = "<key>one</key><string>TEXT</string><key>other</key><string>TEXT</string>"
    block = "<key>a@N</key><dict><key>NSStringLocalizedFormatKey</key><string>TEXT %#@keep@N@</string>"
    body = writer.blocks([f"{block}<key>keep@N</key><dict>{forms}</dict></dict>"], "\n")
    return f"<plist><dict>{body}</dict></plist>"


def read_stringsdict(text):
    messages = plistlib.loads(text.encode())
    return " ".join(strings_in(messages)), [list(message) for message in messages.values()]


def write_xcstrings(writer):
    blocks = ['"TEXT @N": {}', '"a@N": {"localizations": {"en": {"stringUnit": {"value": "TEXT"}}}}']
    return f'{{"sourceLanguage": "en", "strings": {{{writer.blocks(blocks, ", ")}}}}}'


def read_xcstrings(text):
    items = {key: item.get("localizations", {}) for key, item in json.loads(text)["strings"].items()}
    units = [own.get("de") or own.get("en") or key for key, own in items.items()]
    return " ".join(strings_in(units)), list(items)


def write_qt(writer):
    blocks = ['<message><source>TEXT</source><translation type="unfinished"/></message>']
    blocks += ["<message><source>TEXT</source><comment>@N</comment></message>"]
    return f"<TS><context><name>a</name>{writer.blocks(blocks, chr(10), (), ['%1'])}</context></TS>"


def read_qt(text):
    messages = etree.fromstring(text.encode()).iter("message")
    texts = [one.findtext("translation") or one.findtext("source") for one in messages]
    return " ".join(texts), [one.count("%1") for one in texts]


def write_properties(writer):
    return writer.blocks(["a@N=TEXT", "# keep@N\na@N : TEXT \\\n    TEXT", "a@N TEXT"], "\n")


def read_properties(text):
    assert text.isascii()
    messages = javaproperties.loads(text)
    return " ".join(messages.values()), list(messages)


def write_fluent(writer):
    blocks = ["a@N = TEXT", "# keep@N\na@N =\n    TEXT\n    TEXT\n    .title = TEXT"]
    blocks += ["a@N =\n    { $keep@N ->\n        [male] TEXT\n       *[none] TEXT\n    }"]
    return writer.blocks(blocks, "\n", (), ["{ $keep@N }", "{ -keep@N }"]) + "\n"


def read_fluent(text):
    texts, resource = [], FluentParser().parse(text)
    visitor = Visitor()
    visitor.visit_TextElement = lambda node: texts.append(node.value)
    visitor.visit_StringLiteral = lambda node: texts.append(node.value + "\0")
    visitor.visit(resource)
    return " ".join(texts).replace("\0 ", ""), [entry.id.name for entry in resource.body]


def write_mdx(writer):
    blocks = ["TEXT", "## TEXT", "import keep@N from 'keep@N'", "<Tab a={keep@N > 1}>\n\nTEXT\n\n</Tab>"]
    return writer.blocks(blocks, "\n\n", ["<Link to={keep@N}>TEXT</Link>"], ["{keep@N}", "`keep@N`"]) + "\n"


def read_mdx(text):
    """All that MDX would take for a tag or an expression is the source's."""
    syntax = re.findall(r"</?\w*|\{\w*", re.sub(r"\\.", "", text))
    return html.unescape(re.sub(r"\\([^a-zA-Z\s])", r"\1", text)), sorted(syntax)


def write_text(writer):
    return writer.blocks(["TEXT", ""], "\n") + "\ndog"


def read_text(text):
    return text, [bool(line) for line in text.split("\n")]


CASES = {
    "html": ("a.html", write_html, read_html, HOSTILE),
    "markdown": ("a.md", write_markdown, read_markdown, HOSTILE),
    "docx": ("a.docx", write_docx, read_docx, HOSTILE),
    "srt": ("a.srt", write_srt, read_srt, PLAIN),
    "vtt": ("a.vtt", write_vtt, read_vtt, HOSTILE),
    "po": ("a.po", write_po, read_po, PLAIN),
    "xliff": ("a.xlf", write_xliff, read_xliff, PLAIN),
    "xliff 2": ("a.xlf", write_xliff_2, read_xliff, PLAIN),
    "json": ("a.json", write_json, read_json, PLAIN),
    "yaml": ("a.yml", write_yaml, read_yaml, PLAIN | {"dog": "#Hund:", "cat": "[Katze,"}),
    "android": ("a.xml", write_android, read_android, PLAIN | {"dog": "@Hund", "cat": "<Katze\\"}),
    "strings": ("a.strings", write_strings, read_strings, PLAIN | {"cat": "Katze\\"}),
    "stringsdict": ("a.stringsdict", write_stringsdict, read_stringsdict, PLAIN),
    "xcstrings": ("a.xcstrings", write_xcstrings, read_xcstrings, PLAIN),
    "qt": ("a.ts", write_qt, read_qt, PLAIN),
    "properties": ("a.properties", write_properties, read_properties, PLAIN | {"cat": "=Katze\\"}),
    "fluent": ("a.ftl", write_fluent, read_fluent, PLAIN | {"dog": "*Hund", "cat": "[Katze]"}),
    "mdx": ("a.mdx", write_mdx, read_mdx, HOSTILE | {"red": "{rot"}),
    "text": ("a.txt", write_text, read_text, HOSTILE),
}


def codes_of(content):
    source = docx.Document(io.BytesIO(content)).element.xml if isinstance(content, bytes) else content
    return Counter(CODE.findall(source))


@pytest.mark.parametrize("kind", sorted({*FORMATS, *CASES}))
def test_the_output_parses_keeps_every_code_and_has_no_prose_left(kind):
    name, write, read, words = CASES[kind]
    for seed in range(8 if kind == "docx" else 40):
        rng = random.Random(seed)
        source = write(Writer(rng, words))
        output = translated(
            name, source, answer=lambda segment, rng=rng: reordered(segment.parts, words, rng)
        )
        (before, structure), (after, new_structure) = read(source), read(output)
        assert new_structure == structure, (source, output)
        assert not WORD.search(after), (source, output)
        expected = Counter(WORD.findall(before))
        assert {word: after.count(words[word]) for word in expected} == expected, (source, output)
        if kind not in ("po", "xliff", "xliff 2"):  # These hold the source as well.
            assert codes_of(output) == codes_of(source)
