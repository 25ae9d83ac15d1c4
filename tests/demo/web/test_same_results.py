"""What the browser does in a library's place gives that library's results, on one set of texts."""

import ast
import json
import sys
from importlib.resources import files
from pathlib import Path
from statistics import mean

import pytest
import regex
import sentencex
import torch
from web_pages import VECTORS, Host

import hubmt
from hubmt.demo.web import patterns

PACKAGES = ("hubmt.text", "hubmt.translation")
FORMAT_1 = Path(__file__).parents[2] / "stored/format-1"


def uses_of_regex():
    """Each name that is taken from the library, with the pattern if it is written out in a call."""
    for path in (path for package in PACKAGES for path in files(package).glob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            named = node.func if isinstance(node, ast.Call) else node
            if isinstance(named, ast.Attribute) and getattr(named.value, "id", "") == "regex":
                first = next(iter(getattr(node, "args", ())), None)
                yield named.attr, first.value if isinstance(first, ast.Constant) else None


@pytest.fixture(scope="module")
def embedded(browser, site):
    return Host(browser.new_page(), site.export("en-de", "en-de"), site)


def test_the_stand_in_for_regex_has_all_that_hubmt_takes_from_it():
    assert [name for name, _ in uses_of_regex() if not hasattr(patterns, name)] == []


def test_every_pattern_finds_what_it_finds_in_python(embedded):
    built = hubmt.load()._context.items.tokens
    modules = [module for name, module in sys.modules.items() if name.startswith(PACKAGES)]
    found = {one for module in modules for one in vars(module).values() if isinstance(one, regex.Pattern)}
    found |= {regex.compile(source) for name, source in uses_of_regex() if source and name != "escape"}
    found.add(built)
    assert len(found) > 60
    cases = [(text, start) for text in VECTORS for start in (0, min(4, len(text)))]
    script = """([source, nestedSets, anyCase, cases]) => {
        const [, find] = host.compile(source, nestedSets, anyCase), modes = ["search", "match", "fullmatch"];
        const spans = ([text, start]) =>
            modes.map((mode) => JSON.parse(find(mode, text, mode === "fullmatch" ? 0 : start, 0) || "[]"));
        return JSON.stringify(JSON.parse(cases).map(spans));
    }"""
    for pattern in found:
        flags = bool(pattern.flags & regex.V1), bool(pattern.flags & regex.I)
        answers = json.loads(embedded.page.evaluate(script, [pattern.pattern, *flags, json.dumps(cases)]))
        for case, answer in zip(cases, answers, strict=True):
            matches = pattern.finditer(*case), [pattern.match(*case)], [pattern.fullmatch(case[0])]
            expected = [[list(map(list, one.regs)) for one in own if one] for own in matches]
            assert answer == expected, (pattern.pattern, case)


def test_a_form_of_pattern_that_is_not_known_is_an_error(embedded):
    for source in (r"a\Kb", r"(?|(a)|(b))", r"(?s).", r"(a)?(?(1)b|c)"):
        with pytest.raises(Exception, match=r"patterns\.js cannot read"):
            embedded.page.evaluate("(source) => host.compile(source)", source)


@pytest.mark.parametrize("language", ["en", "de", "ja", "aym"])
def test_sentences_end_where_they_do_in_python(embedded, language):
    texts = [" ".join(text.split()) for text in VECTORS]
    if language == "ja":  # Only Python's release knows English abbreviations there, as docs/web.md says.
        texts = [text for text in texts if "Dr." not in text]
    for text in texts:
        found = (
            json.loads(embedded.sentences(language, text)),
            sentencex.get_sentence_boundaries(language, text),
        )
        ours, theirs = ([one["end_index"] for one in own] for own in found)
        assert ours == theirs, text


@pytest.fixture(scope="module", params=["en-de", "transformer", "rotary", "several", "lowercase"])
def both(request, browser, site, stored, train, embedded):
    """A model in PyTorch, and its export in the browser: each kind of positions and of tokenizer."""
    name = request.param
    if name == "en-de":
        return hubmt.load(), embedded
    folder = stored / name if name in ("several", "lowercase") else FORMAT_1 / name
    if name == "lowercase":
        train(folder, {"tokenizer": "lowercase-bpe", "positions": "sinusoids"}, max_steps=1)
        settings = json.loads((path := folder / "generation_config.json").read_bytes())
        path.write_text(json.dumps(settings | {"repetition_penalty": 1.2, "max_length": 12}))
    return hubmt.load(folder).between("en", "de"), Host(browser.new_page(), site.export(folder, name), site)


def test_the_tokenizer_gives_pythons_ids_and_text(both):
    vocabulary, host = both[0].backend.vocabulary, both[1]
    rows = vocabulary.encode(VECTORS)
    assert json.loads(host.tokens()) == vocabulary.tokens
    assert json.loads(host.encode(json.dumps(VECTORS))) == rows
    assert [host.normalize(text) for text in VECTORS if text.strip()] == [
        vocabulary.normalize(text) for text in VECTORS if text.strip()
    ]
    rows += [[index] for index in range(len(vocabulary.tokens))]
    assert json.loads(host.decode(json.dumps(rows))) == vocabulary.decode(rows)


def score_in_pytorch(translator, source, ids):
    """The mean log-probability of these very tokens."""
    model, fed = translator.model, translator.direction.start + ids[:-1]
    with torch.no_grad():
        table = model(torch.tensor([source]), decoder_input_ids=torch.tensor([fed])).logits[0].log_softmax(-1)
    penalty = model.generation_config.repetition_penalty or 1
    return mean(
        float(table[at, one]) * (penalty if one in fed[: at + 1] else 1) for at, one in enumerate(ids)
    )


@pytest.mark.parametrize("beams", [1, 4])
def test_the_network_scores_as_pytorchs_does_but_for_rounding(both, beams):
    translator, host = both
    texts = ["A dog runs.", "ant bee cat dog", "The man is playing the guitar in the park.", "Hi", "owl pig"]
    sources, rules = translator.encode(texts), [*translator.direction.start, beams, [], 0]
    found = json.loads(host.search(json.dumps([sources, *rules])))
    assert list(map(len, found)) == [beams] * len(texts)
    for source, own in zip(sources, found, strict=True):
        for one in own:
            assert one["score"] == pytest.approx(score_in_pytorch(translator, source, one["ids"]), abs=0.1)
    # Nor does a translation depend on the others in its batch. Now and then one value rounds the other way.
    alone = [json.loads(host.search(json.dumps([[source], *rules])))[0][0] for source in sources]
    assert [one["ids"] for one in alone] == [own[0]["ids"] for own in found]
    gaps = sorted(abs(one["score"] - own[0]["score"]) for one, own in zip(alone, found, strict=True))
    assert gaps[-2] < 1e-3


@pytest.mark.parametrize(
    ("beams", "bans", "shortest"), [(1, "", 0), (5, "", 0), (5, "der die das ein eine", 0), (5, "", 12)]
)
def test_the_search_nearly_always_finds_what_pytorchs_finds(embedded, root, beams, bans, shortest):
    backend, texts = hubmt.load().backend, (root / "examples/cooking/valid.en").read_text().splitlines()
    sources = [[*ids, 2] for ids in backend.vocabulary.encode(texts)]
    banned = [ids[0] for ids in backend.vocabulary.encode(bans.split())]
    expected = [own[0].text for own in backend.search(sources, [1], beams, 1, banned, shortest)]
    found = json.loads(embedded.search(json.dumps([sources, 1, beams, banned, shortest])))
    best = [own[0]["ids"] for own in found]
    assert all(len(ids) > shortest and not {*ids} & {*banned} for ids in best)
    assert mean(map(str.__eq__, backend.vocabulary.decode(best), expected)) >= 0.7
