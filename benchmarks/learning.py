"""Measure learning from corrections: what it gains, what it forgets, its speed, and what a kill loses.

    python benchmarks/learning.py ../shared/data --sorbian MODEL [--model MODEL] [--only NAME ...]

A stream goes through a text in order. Each different source is translated, and then corrected.
"""

import argparse
import gzip
import json
import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, pairwise
from pathlib import Path
from statistics import fmean, median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from sacrebleu.metrics import CHRF

import hubmt
from hubmt.documents import Options, read_resource
from hubmt.text.segment import as_text
from hubmt.training.data.alignment import Aligner

Pairs = list[tuple[str, str]]
PROJECTS = {
    "android": ("android/res/values/strings.xml", "android/res/values-de/strings.xml"),
    "qt": (None, "qt/keepassxc_de.ts"),
    "apple": ("apple/en.lproj/Localizable.strings", "apple/de.lproj/Localizable.strings"),
}
STRINGS, STORED, TIMED, KILLS, CLIENTS = 600, 10_000, 200, 20, 8


def corpus(name: str, languages: tuple[str, str] = ("en", "de")) -> Pairs:
    def lines(path: Path) -> list[str]:
        content = path.read_bytes() if path.exists() else gzip.decompress(Path(f"{path}.gz").read_bytes())
        return content.decode().removesuffix("\n").split("\n")

    return list(zip(*(lines(ARGUMENTS.data / f"{name}.{code}") for code in languages), strict=True))


def project(name: str) -> Pairs:
    def read(file: str) -> Any:
        return read_resource(file, (ARGUMENTS.data / "projects" / file).read_bytes(), Options("en", "de"))

    source, target = PROJECTS[name]
    entries = read(target).pair(source and read(source), read(target), "de").entries
    return distinct([(as_text(one.source), as_text(one.target)) for one in entries if one.is_finished])


def distinct(pairs: Pairs) -> Pairs:
    first: dict[str, str] = {}
    for source, target in pairs:
        first.setdefault(" ".join(source.split()), target)
    return list(first.items())


def compared(label: str, pairs: Pairs, before: list[str], after: list[str]) -> None:
    references, metric = [target for _, target in pairs], CHRF()
    old, new = (metric.corpus_score(output, [references]).score for output in (before, after))
    ratios = (f"{sum(map(len, output)) / sum(map(len, references)):.2f}" for output in (before, after))
    print(
        f"{label}, {len(pairs)} texts: chrF {old:.2f} → {new:.2f} ({new - old:+.2f}), "
        f"length ratio {' → '.join(ratios)}, {metric.get_signature()}"
    )


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub("[&_~]", "", text.lower())))


def recall(pairs: Pairs, links: list[set[tuple[str, str]]], drafts: list[str], plain: list[str]) -> str:
    """A link is a source word and a target word. It is brought in where the draft lacks the second."""
    waiting, found = set[tuple[str, str]](), []
    for (source, target), own, draft, unaided in zip(pairs, links, drafts, plain, strict=True):
        sources, targets = words(source), words(target)
        needed = {word for here, word in waiting if here in sources and word in targets}
        found += [(word in words(draft), word in words(unaided)) for word in needed]
        waiting = {link for link in waiting if link[1] not in needed}
        waiting |= {link for link in own if link[1] not in words(draft)}
    learned, unlearned = map(fmean, zip(*found, strict=True))
    return f"{learned:.0%} of {len(found)} ({unlearned:.0%} without learning)"


def report_recall(pairs: Pairs, more: Pairs, drafts: list[str], plain: list[str]) -> None:
    """No aligner is exact, so this also counts every two long words of a pair as linked."""
    bare = [(re.sub("[&_~]", "", one.lower()), re.sub("[&_~]", "", other.lower())) for one, other in pairs]
    aligner, aligned = Aligner(bare + more), []
    for source, target in bare:
        found = aligner.align(source, target)
        spans = ((found.source[here], found.target[there]) for here, there in found.links)
        aligned.append({(source[slice(*here)], target[slice(*there)]) for here, there in spans})
    every = [
        {(one, other) for one in words(a) for other in words(b) if len(one) > 3 < len(other)}
        for a, b in pairs
    ]
    print(f"  there the next time, of aligned words: {recall(pairs, aligned, drafts, plain)}")
    print(
        f"  there the next time, of all words of four letters or more: {recall(pairs, every, drafts, plain)}"
    )


def stream(label: str, model: str, pairs: Pairs, more: Pairs) -> Any:
    """`more` text helps the aligner. Return the translator that has learned."""
    translator, drafts, refused = hubmt.load(model, threads=1), [], 0
    plain = translator.translate([source for source, _ in pairs])
    for source, target in pairs:
        drafts.append(translator.translate(source))
        try:
            translator.learn(source, target)
        except hubmt.HubmtError:
            refused += 1
    compared(f"{label} ({refused} corrections refused)", pairs, plain, drafts)
    report_recall(pairs, more, drafts, plain)
    return translator


def product(name: str) -> None:
    pairs, everyday = project(name), corpus("everyday/test")
    learned = stream(name, ARGUMENTS.model, pairs[:STRINGS], pairs[STRINGS:] + corpus("software/menus/train"))
    sources = [source for source, _ in everyday]
    if not UNLEARNED:
        UNLEARNED.extend(hubmt.load(ARGUMENTS.model).translate(sources))
    compared("  everyday/test afterwards", everyday, UNLEARNED, learned.translate(sources))


def sorbian() -> None:
    test, train = (corpus(f"sorbian/dsb/{part}", ("de", "dsb")) for part in ("test", "train"))
    stream("sorbian/dsb/test", ARGUMENTS.sorbian, distinct(test), train)


def as_lines(pairs: Pairs) -> str:
    return "".join(json.dumps({"en": source, "de": target}) + "\n" for source, target in pairs)


def speed() -> None:
    """The stored corrections are another product's, so few of them have been read yet."""
    with TemporaryDirectory() as folder:
        stored = distinct(corpus("general/mozilla/train"))[:STORED]
        Path(folder, "en-de.jsonl").write_text(as_lines(stored))
        translator, pairs, times = (
            hubmt.load(ARGUMENTS.model, threads=1, learn=folder),
            project("android"),
            [],
        )
        started = time.process_time()
        translator.translate(pairs[0][0])
        print(
            f"with {len(stored):,} stored, the first translation: {time.process_time() - started:.1f} CPU s"
        )
        for (source, target), (following, _) in pairwise(pairs[: TIMED + 1]):
            started, clock = time.process_time(), time.perf_counter()
            with suppress(hubmt.HubmtError):
                translator.learn(source, target)
            translator.translate(following)
            times.append((1000 * (time.process_time() - started), 1000 * (time.perf_counter() - clock)))
    for name, own in zip(("CPU", "the clock"), zip(*times, strict=True), strict=True):
        print(
            f"  a correction and the next translation, by {name}: median {median(own):.0f} ms, "
            f"mean {fmean(own):.0f} ms, nine in ten within {quantiles(own, n=10)[-1]:.0f} ms"
        )


def kills() -> None:
    acknowledged, numbers, rng = dict[str, str](), count(), random.Random(0)

    def client(address: str) -> None:
        with suppress(httpx.TransportError), httpx.Client(base_url=address, timeout=300) as http:
            for number in numbers:
                asked = {
                    "source": "en",
                    "target": "de",
                    "q": f"Open list {number}",
                    "s": f"Liste {number} zeigen",
                }
                http.post("/translate", json=asked).raise_for_status()
                http.post("/suggest", json=asked).raise_for_status()
                acknowledged[asked["q"]] = asked["s"]

    with TemporaryDirectory() as folder:
        command = [str(Path(sys.executable).with_name("hubmt")), "serve", "--port=0", "--threads=1"]
        command += ["--model", ARGUMENTS.model, "--learn", folder]
        keyless = os.environ | {"HUBMT_API_KEY": ""}
        for _ in range(KILLS):
            with (
                ThreadPoolExecutor(CLIENTS) as pool,
                subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=keyless) as server,
            ):
                address = (
                    next(line for line in server.stderr or () if "Running on" in line).split()[2].rstrip(".")
                )
                clients, wanted = (
                    [pool.submit(client, address) for _ in range(CLIENTS)],
                    len(acknowledged) + 10,
                )
                while len(acknowledged) < wanted and not any(one.done() for one in clients):
                    time.sleep(0.01)
                time.sleep(rng.random())
                server.kill()
            for one in clients:
                one.result()
        given = hubmt.load(ARGUMENTS.model, learn=folder).translate(list(acknowledged))
    lost = sum(one != other for one, other in zip(given, acknowledged.values(), strict=True))
    print(
        f"{KILLS} kills with {CLIENTS} clients: {lost} lost of {len(acknowledged):,} acknowledged corrections"
    )


if __name__ == "__main__":
    others = {"sorbian": sorbian, "speed": speed, "kills": kills}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--sorbian", metavar="MODEL", help="from de to dsb")
    parser.add_argument("--only", nargs="+", choices=[*PROJECTS, *others], default=[*PROJECTS, *others])
    ARGUMENTS, UNLEARNED = parser.parse_args(), list[str]()
    if "sorbian" in ARGUMENTS.only and not ARGUMENTS.sorbian:
        parser.error("give --sorbian, or leave that out with --only")
    for part in ARGUMENTS.only:
        others[part]() if part in others else product(part)
