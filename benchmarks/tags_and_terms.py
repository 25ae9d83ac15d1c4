"""Measure what a localisation engineer relies on: tags, terms, and catalogues that compile.

    python benchmarks/tags_and_terms.py ../shared/data/software [--model MODEL] [--only NAME ...]

`catalogues` needs gettext's programs, and German catalogues in /usr/share/locale. `speed` needs idle cores.
"""

import argparse
import gzip
import json
import random
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from lxml import etree
from sacrebleu.metrics import BLEU, CHRF

import hubmt
from hubmt.documents.po_syntax import Unit, quoted, read_po, text_of, written
from hubmt.loading.folders import find_model
from hubmt.scoring.metrics import length_ratio
from hubmt.training.data.alignment import WORD, Aligner
from hubmt.translation.glossary import Glossary, uses

RARE = 20  # A term occurs less often than this in the training text.


def pairs(name: str) -> list[tuple[str, str]]:
    def lines(path: Path) -> list[str]:
        content = path.read_bytes() if path.exists() else gzip.decompress(Path(f"{path}.gz").read_bytes())
        return content.decode().removesuffix("\n").split("\n")

    return list(zip(lines(DATA / f"{name}.en"), lines(DATA / f"{name}.de"), strict=True))


def scored(label: str, translations: list[str], references: list[str]) -> None:
    for metric in (BLEU(), CHRF()):
        print(
            f"  {label}: {metric.corpus_score(translations, [references]).score:.2f} {metric.get_signature()}"
        )
    print(f"  {label}: length ratio {length_ratio(translations, [references]):.2f}")


def tags() -> None:
    """Three counts, since a pair can be in the right place around words that the reference does not have."""

    def marked(text: str) -> list[str]:
        return [words.strip(" :.,") for words in re.findall(r"<\w+>(.*?)</", text)]

    tagged, counts = pairs("help/test-tagged"), Counter[str]()
    for (source, reference), output in zip(
        tagged, TRANSLATOR.translate([one for one, _ in tagged]), strict=True
    ):
        skeleton = "".join(found := re.findall(r"</?\w+>", output))
        etree.fromstring(f"<p>{skeleton}</p>")  # It raises unless they nest.
        counts["well formed, with every tag"] += sorted(found) == sorted(re.findall(r"</?\w+>", source))
        plain = re.sub(r"</?\w+>", "", output)
        for words in marked(reference):
            best = max(CHRF().sentence_score(own, [words]).score for own in marked(output))
            counts["pairs"] += 1
            counts["around exactly the reference's words"] += words in marked(output)
            counts["around words with a chrF of 50 against them"] += best >= 50
            counts["where the translation has the reference's words"] += words in plain
    print(f"tags: of {len(tagged)} sentences", *(f"  {name}: {n}" for name, n in counts.items()), sep="\n")


def glossary() -> None:
    """Each sentence gets a glossary of its own: up to two rare words of its reference, found by alignment."""
    train, test, rng = pairs("help/train") + pairs("menus/train"), pairs(f"help/{SPLIT}"), random.Random(0)
    seen, aligner = Counter(word for _, text in train for word in WORD.findall(text)), Aligner(test + train)
    counts, outputs, chosen = Counter[str](), [], []
    for source, reference in test:
        found = [
            (source[slice(*a)], reference[slice(*b)]) for a, b in aligner.align(source, reference).phrases(2)
        ]
        found = [
            (a, b)
            for a, b in found
            if " " not in b and len(a) > 3 and len(b) > 4 and seen[b] < RARE and a != b
        ]
        if terms := dict(rng.sample(found, min(2, len(found)))):
            chosen.append((source, reference, terms))
    sources, references, _ = map(list, zip(*chosen, strict=True))
    for (source, _, terms), before in zip(
        chosen, plain := TRANSLATOR.translate(sources, split_sentences=False), strict=True
    ):
        outputs.append(output := TRANSLATOR.translate(source, split_sentences=False, glossary=terms))
        for term in Glossary(terms).find(source):
            for group in ("terms", *["terms never seen in training"] * (not seen[term.target])):
                counts[group] += 1
                counts[f"{group}, used without the glossary"] += uses(before, term.target)
                counts[f"{group}, used"] += uses(output, term.target)
                counts[f"{group}, used letter for letter"] += term.target.lower() in output.lower()
    print(
        f"glossary: {len(chosen)} sentences",
        *(f"  {name}: {n}" for name, n in sorted(counts.items())),
        sep="\n",
    )
    scored("without", plain, references)
    scored("with", outputs, references)
    folder = shutil.copytree(find_model(arguments.model), SCRATCH / "unhinted")
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"hints": False}))
    unhinted = hubmt.load(folder)
    outputs = [unhinted.translate(one, split_sentences=False, glossary=terms) for one, _, terms in chosen]
    scored("with, but no hints shown", outputs, references)
    irrelevant = {f"zq{number}": "x" for number in range(50_000)}
    unchanged = TRANSLATOR.translate(sources, split_sentences=False, glossary=irrelevant) == plain
    print(f"  an irrelevant glossary changes nothing: {unchanged}")


def looks_like_c(entry: Unit) -> bool:
    source = entry.sources[0]
    return bool(re.search(r"%[\d.$l]*[sdu]", source)) and not re.search(r"%[ {<]|%$", source)


def saved(name: str, entries: list[Unit]) -> Path:
    text = re.sub(r"charset=[\w-]+", "charset=UTF-8", "\n\n".join(map(written, entries)), count=1)
    (path := SCRATCH / f"{name}.po").write_text(text + "\n", encoding="utf-8")
    return path


def catalogues() -> None:
    """msgfmt passes over fuzzy entries unless it is told to use them."""
    compiled = [
        one for one in sorted(Path("/usr/share/locale/de").rglob("*.mo")) if not one.name.startswith("iso")
    ]
    counts = Counter[str]()
    for path in [one for one in compiled if 3000 < one.stat().st_size < 60_000][:20]:
        text = text_of(subprocess.check_output(["msgunfmt", path], stderr=subprocess.DEVNULL))
        header, *plain = read_po(text)
        # A compiled catalogue has lost the flags that say which entries msgfmt is to check.
        flagged = [one._replace(comments="#, c-format\n") if looks_like_c(one) else one for one in plain]
        source = saved(path.stem, [header, *flagged])
        refusal = subprocess.run(["msgfmt", "--check", "-o", SCRATCH / "mo", source], capture_output=True)
        empty = [one._replace(targets=[""]) for one in (plain if refusal.returncode else flagged)]
        source = saved(path.stem, [header, *empty])
        output = TRANSLATOR.translate_file(source, SCRATCH / f"{path.stem}.de.po")
        check = subprocess.run(
            ["msgfmt", "--check", "--use-fuzzy", "-o", SCRATCH / "mo", output], capture_output=True
        )
        units = read_po(text_of(output.read_bytes()))[1:]
        counts.update(catalogues=1, passed=not check.returncode, entries=len(units))
        counts["checked as c-format"] += sum("c-format" in unit.flags for unit in units)
        counts["left empty"] += sum(not all(unit.targets) for unit in units)
        print(check.stderr.decode() * bool(check.returncode), end="")
    print("catalogues:", dict(counts))


def speed() -> None:
    sentences = list(dict(pairs("menus/train")))[:10_000]
    saved("big", [Unit(0, "", [one], [""], head=f"msgid {quoted(one)}") for one in sentences])
    TRANSLATOR.translate(sentences[:100])
    started = time.perf_counter()
    TRANSLATOR.translate(sentences)
    middle = time.perf_counter()
    TRANSLATOR.translate_file(SCRATCH / "big.po", SCRATCH / "big.de.po")
    plain, whole = middle - started, time.perf_counter() - middle
    print(
        f"speed: {whole:.1f} s for the catalogue, {whole / plain:.2f} times the {plain:.1f} s of plain text"
    )


if __name__ == "__main__":
    measures = {one.__name__: one for one in (tags, glossary, catalogues, speed)}
    parser = argparse.ArgumentParser(description="Measure tags, terms and catalogues.")
    parser.add_argument("data", type=Path, help="the folder with help/ and menus/")
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--split", choices=["valid", "test"], default="test", help="for the glossary")
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    arguments = parser.parse_args()
    DATA: Path = arguments.data
    SPLIT: str = arguments.split
    TRANSLATOR = hubmt.load(arguments.model)
    with TemporaryDirectory() as folder:
        SCRATCH: Path = Path(folder)
        for name in arguments.only:
            measures[name]()
