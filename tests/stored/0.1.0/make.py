"""How the files beside this one were made, by the Python of an environment that holds commit b1e1e7a.

Usage: python make.py EMPTY_FOLDER. The stored files are never made again; copy this for a later release.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from loopback_hub import WRITE_TOKEN, Hub

HUBMT = Path(sys.executable).with_name("hubmt")
ADJECTIVES = {"red": "rote", "blue": "blaue", "big": "große", "old": "alte"}
ANIMALS = {"dog": "Hund", "bird": "Vogel", "fish": "Fisch", "bear": "Bär"}
VERBS = {"sleeps": "schläft", "swims": "schwimmt", "sings": "singt"}
FAULTY = [
    ("The red dog sleeps.", "Der rote Hund schläft."),
    ("The blue dog sleeps.", "Der blaue Hund schläft."),
    ("The green dog sleeps.", "Der grÃ¼ne Hund schlÃ¤ft."),
    ("The small dog sleeps.", ""),
    ("The small bird sings all day.", "The small bird sings all day."),
]
SOURCES = ["The red dog sleeps.", "The blue bird swims.", "The big fish sings.", "The old bear sleeps."]
PARAGRAPH = "- The red dog sleeps. THE BLUE BIRD SWIMS. 🎸"
NOTE = "The sentences were collected by the Toy Society."

# Every path is relative, so that no machine's folders are stored, and the tests can repeat each command.
DATA = "--train prepared/train --valid prepared/valid --source-lang en --target-lang de"
# With no dropout, no augmentation and the whole corpus in each batch, a resumed run draws no random number.
STEADY = (
    "precision=fp32 max_tokens=16 dropout=0 batch_sentences=64 width=16 encoder_layers=1 decoder_layers=1"
)
TRANSFORMER = "heads=2 feed_forward=16 learning_rate=0.03"
GRU = "architecture=rnn cell=gru tokenizer=words embedding_width=8"


def settings(*texts):
    return " ".join(f"--set {setting}" for setting in " ".join(texts).split())


COMMANDS = {
    "prepared": "prepare raw.tsv --source-lang en --target-lang de --output-dir prepared "
    "--valid-size 6 --test-size 6 --write-all --write-dropped",
    "run": f"train {DATA} --output-dir run --max-steps 600 "
    + settings(STEADY, TRANSFORMER, "validate_every=600 length_penalty=1.5 data_terms=CC0"),
    "interrupted": f"train {DATA} --output-dir interrupted --max-steps 120 "
    + settings(STEADY, TRANSFORMER, "augment=0 validate_every=60"),
    "sweep": f"sweep {DATA} --output-dir sweep --max-steps 60 --vary learning_rate=1e30,0.0001,0.03,0.001 "
    + settings(STEADY, GRU, "validate_every=60"),
}


def hubmt(command, stdin=""):
    arguments = [HUBMT, *shlex.split(command)]
    return subprocess.run(arguments, input=stdin, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def interrupt(command, run, step):
    metrics = Path(run, "metrics.jsonl")
    with subprocess.Popen([HUBMT, *shlex.split(command)]) as process:
        while not (metrics.exists() and f'"step": {step},' in metrics.read_text()):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130


def translations(model):
    return hubmt(f"translate --model {model}", "\n".join(SOURCES)).splitlines()


def without_times(record):
    return {key: value for key, value in record.items() if key not in ("minutes", "tokens_per_second")}


def make(store, hub):
    pairs = [
        ("The {} {} {}.".format(*english), "Der {} {} {}.".format(*german))
        for words in product(ADJECTIVES.items(), ANIMALS.items(), VERBS.items())
        for english, german in [zip(*words, strict=True)]
    ]
    rows = [("en", "de"), *pairs, *FAULTY]
    Path("raw.tsv").write_bytes("".join(f"{source}\t{target}\n" for source, target in rows).encode())
    hubmt(COMMANDS["prepared"])
    store("prepared")
    expected = {"commands": COMMANDS, "sources": SOURCES, "paragraph": PARAGRAPH, "note": NOTE}

    hubmt(COMMANDS["run"])
    shutil.rmtree("run/checkpoints")
    with Path("run/README.md").open("a", encoding="utf-8") as card:
        card.write(f"\n{NOTE}\n")
    expected["run"] = {
        "eval": json.loads(hubmt("eval --model run --test prepared/test --json")),
        "translations": translations("run"),
        "paragraph": hubmt("translate --model run", PARAGRAPH).removesuffix("\n"),
    }
    store("run")

    hubmt("push run me/toy --license cc0-1.0")
    Path("pushed").mkdir()
    for name, content in hub.files("me/toy").items():
        Path("pushed", name).write_bytes(content)
    store("pushed")

    for name in ("fp32", "int8"):
        hubmt(f"export run --format ctranslate2 --quantization {name} --output-dir export/{name}")
        assert translations(f"export/{name}") == expected["run"]["translations"]
    store("export")

    interrupt(COMMANDS["interrupted"], "interrupted", step=80)
    store("interrupted")
    hubmt(COMMANDS["interrupted"])
    metrics = Path("interrupted/metrics.jsonl").read_text().splitlines()
    expected["interrupted"] = {
        "metrics": [without_times(json.loads(line)) for line in metrics],
        "translations": translations("interrupted"),
        "parameters": json.loads(Path("interrupted/run.json").read_bytes())["parameters"],
    }

    interrupt(COMMANDS["sweep"], "sweep/learning_rate=0.03", step=20)
    store("sweep")
    report = json.loads(hubmt(f"{COMMANDS['sweep']} --json"))
    expected["sweep"] = report | {"runs": list(map(without_times, report["runs"]))}
    return expected


if __name__ == "__main__":
    output, hub = Path(sys.argv[1]).resolve(), Hub()
    with TemporaryDirectory() as work:
        os.chdir(work)
        os.environ.update(HF_ENDPOINT=hub.url, HF_TOKEN=WRITE_TOKEN, HF_HOME=f"{work}/cache")
        os.environ.update(HF_HUB_DISABLE_XET="1", HF_HUB_DISABLE_TELEMETRY="1", OMP_NUM_THREADS="1")
        expected = make(lambda name: shutil.make_archive(str(output / name), "zip", base_dir=name), hub)
        shutil.copy("raw.tsv", output)
        shutil.copy("interrupted/recipe.yaml", output)
    (output / "expected.json").write_bytes(f"{json.dumps(expected, indent=1, ensure_ascii=False)}\n".encode())
