"""Small catalogues, all model-written, and a stand-in that keeps the translator's contract."""

import io
import json
from xml.sax.saxutils import escape

from babel.messages import pofile
from lxml import etree

from hubmt.documents import Options, read
from hubmt.text.segment import Origin, Result

POLISH = "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);"


def capitals(segment):
    return [part.upper() if isinstance(part, str) else part for part in segment.parts]


def with_count(segment):
    """Add the number that was shown, so that each form tells which it was."""
    return [
        *capitals(segment),
        *(f" ={part.sample}" for part in segment.parts if getattr(part, "sample", "")),
    ]


def saying(*answer):
    """A number in the answer stands for the segment's code at that place."""

    def model(segment):
        codes = [part for part in segment.parts if not isinstance(part, str)]
        return [codes[part] if isinstance(part, int) else part for part in answer]

    return model


def run(name, content, model=capitals, language="de", memory=None, doubtful=()):
    """Return the translated file and its tally."""

    def result(segment):
        if stored := memory and memory.exact(segment):
            return Result(stored, Origin.MEMORY)
        return Result(tuple(model(segment)), Origin.MODEL, 0.0 if segment.text in doubtful else 1.0)

    document = read(name, content.encode() if isinstance(content, str) else content, Options("en", language))
    output, tally = document.write({segment: result(segment) for segment in document.segments})
    return output.decode(), tally


def po_file(*entries, language="de", rule="nplurals=2; plural=(n != 1);"):
    header = f"Content-Type: text/plain; charset=UTF-8\\nLanguage: {language}\\nPlural-Forms: {rule}\\n"
    return "\n\n".join([f'msgid ""\nmsgstr "{header}"', *entries]) + "\n"


def po_entry(source, target="", flag="", context=""):
    lines = {"#,": flag, "msgctxt": context and json.dumps(context), "msgid": json.dumps(source)}
    head = "".join(f"{keyword} {value}\n" for keyword, value in lines.items() if value)
    return f"{head}msgstr {json.dumps(target, ensure_ascii=False)}"


def po_messages(text):
    """Babel reads them, which hubmt's reader has nothing in common with."""
    return [message for message in pofile.read_po(io.StringIO(text), abort_invalid=True) if message.id]


def in_po(source, model=capitals, flag="", **options):
    [message] = po_messages(run("a.po", po_file(po_entry(source, flag=flag)), model, **options)[0])
    return message.string


def in_json(source, model=capitals, **options):
    return json.loads(run("a.json", json.dumps([source]), model, **options)[0])[0]


def xliff_file(body, attributes=""):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file original="a" source-language="en" {attributes}><body>{body}</body></file></xliff>'
    )


def xliff_unit(source, target="", name="a"):
    return f'<trans-unit id="{name}"><source>{source}</source>{target}</trans-unit>'


def xliff_targets(text):
    return [
        escape(target.text or "") + "".join(etree.tostring(child, encoding=str) for child in target)
        for target in etree.fromstring(text.replace(" xmlns=", " x=").encode()).iter("target")
    ]
