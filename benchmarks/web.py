"""The static page in Chromium and Firefox: its quality, download, speed and start.

    python benchmarks/web.py ../shared/data/everyday/test [--model en-de] [--browser chromium]

The test files' suffixes are the codes of the model's first pair. The page runs in a frame of another that
times it, so a browser needs no driver. The model runs on one thread. CPU time is that of all the browser's
processes, its compilers included. The second visit is in a browser that was closed after the first.
Run it on an idle machine.
"""

import argparse
import gzip
import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from queue import Queue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, NamedTuple

import psutil
from sacrebleu import CHRF

import hubmt
from hubmt.corpus.formats.lines import read_lines
from hubmt.training.run.hardware import processor_name

BROWSERS = {
    "chromium": "--headless --no-sandbox --disable-background-networking --disable-component-update "
    "--user-data-dir={}",
    "firefox-esr": "--headless --no-remote --profile {}",
}
ROUNDS, WORDS, SENTENCES, TIMED_LINES = 3, 15, 15, 350
# It does what the server asks, and gives the result with its next request.
DRIVER = """<!doctype html><body><script type="module">
let frame, result = null;
const visit = () => new Promise((onload) => {
  frame?.remove();
  document.body.append((frame = Object.assign(document.createElement("iframe"), { src: "page/", onload })));
});
const translate = (...given) => frame.contentWindow.hubmt.translate(...given);
const note = () => frame.contentDocument.querySelector("#privacy").textContent;
const stored = async () => note() || new Promise((go) => setTimeout(go, 50)).then(stored);
const steps = { visit: (texts) => visit().then(() => translate(texts)), translate, stored };
for (;;) {
  const response = await fetch(location.search, { method: "POST", body: JSON.stringify(result) });
  const [step, ...given] = await response.json();
  result = await steps[step](...given).catch((error) => ({ error: String(error) }));
}
</script>"""


class Timed(NamedTuple):
    result: Any
    seconds: float
    cpu: float


class Site(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=str(folder)))
        self.fetched: list[str] = []
        self.queues: dict[str, tuple[Queue[Any], Queue[Any]]] = {}  # The steps and results of each browser.
        Thread(target=self.serve_forever, daemon=True).start()


class Handler(SimpleHTTPRequestHandler):
    server: Site

    def log_request(self, code: Any = "-", size: Any = "-") -> None:
        if code == 200 and self.path.startswith("/page/"):
            self.server.fetched.append(self.path[1:] + "index.html" * self.path.endswith("/"))

    def log_error(self, *_: Any) -> None:
        """A browser asks for an icon."""

    def do_POST(self) -> None:
        steps, results = self.server.queues[self.path]
        results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        step = json.dumps(steps.get()).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(step)


def cpu_time(process: psutil.Process) -> float:
    total = 0.0
    for one in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(one.cpu_times()[:4])
    return total


@contextmanager
def browser(name: str, profile: Path, site: Site) -> Iterator[Any]:
    """Yield a function that has the browser take a step, and times it."""
    profile.mkdir(exist_ok=True)
    steps, results = site.queues[path := f"/?{len(site.queues)}"] = Queue[Any](), Queue[Any]()
    command = [name, *BROWSERS[name].format(profile).split(), f"http://127.0.0.1:{site.server_port}{path}"]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def step(*asked: Any) -> Timed:
        cpu, started = cpu_time(process), time.perf_counter()
        steps.put(asked)
        if isinstance(result := results.get(timeout=1200), dict):
            raise RuntimeError(result["error"])
        return Timed(result, time.perf_counter() - started, cpu_time(process) - cpu)

    try:
        results.get(timeout=120)
        for _ in range(20):  # Until the browser has finished its own start.
            before = cpu_time(process)
            time.sleep(1)
            if cpu_time(process) - before < 0.05:
                break
        yield step
    finally:
        family = [process, *process.children(recursive=True)]
        process.terminate()
        psutil.wait_procs(family, timeout=20)


def here(translator: Any, sources: list[str]) -> Timed:
    cpu, started = time.process_time(), time.perf_counter()
    return Timed(
        translator.translate(sources, beams=1), time.perf_counter() - started, time.process_time() - cpu
    )


def median(runs: list[Timed]) -> Timed:
    return Timed(None, *(statistics.median(run[at] for run in runs) for at in (1, 2)))


def seconds(run: Timed) -> str:
    return f"{run.seconds:.3f} s ({run.cpu:.2f} s of CPU)"


def quality(outputs: list[str], references: list[str]) -> str:
    score = (metric := CHRF()).corpus_score(outputs, [references]).score
    ratio = sum(map(len, outputs)) / sum(map(len, references))
    return f"{score:.2f} chrF, length ratio {ratio:.3f} ({metric.get_signature()})"


def measure(model: str, test: str, browsers: list[str], scratch: Path) -> None:
    hubmt.export(model, format="web", output_dir=scratch / "page")
    hubmt.export(model, format="ctranslate2", quantization="int8", output_dir=scratch / "int8")
    (scratch / "index.html").write_text(DRIVER)
    loaded, site = [hubmt.load(one, threads=1) for one in (model, scratch / "int8")], Site(scratch)
    pair = next(iter(loaded[0].languages.trained), None) or loaded[0].pair
    original, native = (one.between(*pair) for one in loaded)
    sources, references = (read_lines(Path(f"{test}.{code}")) for code in pair)
    longer = (line.split() for line in [*sources, *map(" ".join, pairwise(sources))])
    sentences = [" ".join(words) for words in longer if len(words) == WORDS][:SENTENCES]
    sample = sources[:: len(sources) // TIMED_LINES + 1]
    words, expected = sum(len(line.split()) for line in sample), original.translate(sources)
    here(native, sources[:100])
    print(f"{model}, {' to '.join(pair)}, {len(sources):,} lines, on {processor_name()}")
    print(f"  hubmt translate: {quality(expected, references)}")
    for name in browsers:
        print(subprocess.run([name, "--version"], capture_output=True, text=True).stdout.strip())
        site.fetched.clear()
        with browser(name, scratch / name, site) as step:
            first, _ = step("visit", sentences[:1]), step("stored")
            size = sum(len(gzip.compress((scratch / path).read_bytes(), 6)) for path in site.fetched)
            print(f"  first visit: {size / 1e6:.1f} MB gzipped, {seconds(first)} on loopback")
            site.fetched.clear()
            outputs = step("translate", sources).result
            same = sum(map(str.__eq__, outputs, expected))
            print(f"  the page: {quality(outputs, references)}; {same:,} lines are hubmt's")
            turns = [(step("translate", sample, {"beams": 1}), here(native, sample)) for _ in range(ROUNDS)]
            ours, theirs = (median(list(runs)) for runs in zip(*turns, strict=True))
            print(
                f"  greedy: {words / ours.seconds:,.0f} words a second, "
                f"CTranslate2 {words / theirs.seconds:,.0f}: "
                f"{theirs.seconds / ours.seconds:.2f}× ({theirs.cpu / ours.cpu:.2f}× by CPU time)"
            )
        with browser(name, scratch / name, site) as step:
            visits = [step("visit", [sentence]) for sentence in sentences[:ROUNDS]]
            if again := [path for path in site.fetched if path.count("/") > 1]:
                raise RuntimeError(f"{again[0]} was downloaded again")
            print(f"  second visit, to a translation of {WORDS} words: {seconds(visits[0])}")
            print(f"  later ones, in the open browser: {seconds(median(visits[1:]))}")
            print(f"  {WORDS} words: {seconds(median([step('translate', [one]) for one in sentences]))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test")
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--browser", choices=BROWSERS, action="append")
    arguments = parser.parse_args()
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        measure(arguments.model, arguments.test, arguments.browser or list(BROWSERS), Path(folder))
