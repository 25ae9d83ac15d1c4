"""How the files beside this one were made, by the Python of an environment that holds commit 1c29a86.

Usage: python make.py EMPTY_FOLDER. The stored files are never made again; copy this for a later release.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from loopback_hub import WRITE_TOKEN, Hub
from published_models import publish, sentences

HUBMT = Path(sys.executable).with_name("hubmt")
# Each word in English, German and French.
ADJECTIVES = ["red rote rouge", "blue blaue bleu", "big große grand", "old alte vieux"]
ANIMALS = ["dog Hund chien", "bird Vogel merle", "fish Fisch poisson", "bear Bär loup"]
VERBS = ["sleeps schläft dort", "swims schwimmt nage", "sings singt chante"]
SOURCES = ["The red dog sleeps.", "The blue bird swims.", "The big fish sings.", "The old bear sleeps."]
PADDED = "The blue bear sleeps."
WORD_LISTS = ["ant cat", "bee dog owl", "fox"]
NOTE = "The sentences were collected by the Toy Society."

PAIR = "--source-lang en --target-lang de"
TINY = (
    "precision=fp32 max_tokens=24 batch_sentences=48 width=16 encoder_layers=1 decoder_layers=1 heads=2 "
    "feed_forward=16 learning_rate=0.03"
)
EXTRAS = "hints=0.15 piece_sharing=true r_drop=0.3 dropout=0.02 length_control=true"


def settings(*texts):
    return " ".join(f"--set {setting}" for setting in " ".join(texts).split())


# Every path is relative, so that no machine's folders are stored, and the tests can repeat each command.
COMMANDS = {
    "prepared": f"prepare text/letters.tsv {PAIR} --output-dir prepared --valid-size 6 --test-size 6",
    "several": "train --train text/letters.tsv --valid text/often.tsv --source-lang en --target-lang de,fr "
    "--both-directions --output-dir several --max-steps 2000 "
    + settings(TINY, "width=32 augment=0 dropout=0 validate_every=2000 data_terms=CC0"),
    "foreign": f"train --init-from marian-tagged --train text/diaries --valid text/diaries {PAIR} "
    "--output-dir foreign --max-steps 10 " + settings("precision=fp32 max_tokens=24"),
    "controlled": f"train --init-from several --train text/curt.tsv --valid text/often.tsv {PAIR} "
    "--output-dir controlled --max-steps 60 "
    + settings("precision=fp32 length_control=true validate_every=60"),
    "stages": f"train --train prepared/train --valid prepared/valid {PAIR} --teacher several "
    "--source-text text/minutes.en --target-text text/minutes.de --output-dir stages --max-steps 120 "
    + settings(TINY, EXTRAS, "validate_every=60"),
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


def translations(model, sources=SOURCES, options=""):
    return hubmt(f"translate --model {model} {options}", "\n".join(sources)).splitlines()


def write(name, lines):
    Path("text", name).write_bytes("".join(f"{line}\n" for line in lines).encode())


def write_text():
    Path("text").mkdir()
    rows = [
        ("The {} {} {}.".format(*en), "Der {} {} {}.".format(*de), "Le {} {} {}.".format(*fr))
        for words in product(ADJECTIVES, ANIMALS, VERBS)
        for en, de, fr in [zip(*map(str.split, words), strict=True)]
    ]
    write("letters.tsv", ["en\tde\tfr", *map("\t".join, rows)])
    # Length control and the confidence are fitted only on a few hundred validation pairs.
    write("often.tsv", ["en\tde\tfr", *map("\t".join, rows * 5)])
    write("curt.tsv", ["en\tde", *(f"{en}\t{' '.join(de.split()[:2])}" for en, de, _ in rows)])
    write("minutes.en", [en.replace("The", "A") for en, _, _ in rows[:12]])
    german = [de.replace("Der", "Jeder") for _, de, _ in rows[:24]]
    write("minutes.de", [*german[:20], " ".join(german[20:])])
    for language, lines in sentences(40, seed=1).items():
        write(f"diaries.{language}", lines)


def make(hub):
    write_text()
    hubmt(COMMANDS["prepared"])
    expected = {"commands": COMMANDS, "sources": SOURCES, "word_lists": WORD_LISTS, "note": NOTE}

    hubmt(COMMANDS["several"])
    shutil.rmtree("several/checkpoints")
    with Path("several/README.md").open("a", encoding="utf-8") as card:
        card.write(f"\n{NOTE}\n")
    expected["several"] = {
        "eval": json.loads(hubmt(f"eval --model several {PAIR} --test prepared/test --json")),
        **{
            code: translations("several", options=f"--source-lang en --target-lang {code}")
            for code in ("de", "fr")
        },
    }
    hubmt("push several me/toy --license cc0-1.0")
    Path("pushed").mkdir()
    for name, content in hub.files("me/toy").items():
        Path("pushed", name).write_bytes(content)

    publish("marian-tagged", Path())
    hubmt(COMMANDS["foreign"])
    expected["foreign"] = {
        code: translations("foreign", WORD_LISTS, f"--target-lang {code}") for code in ("de", "fr")
    }

    hubmt(COMMANDS["controlled"])
    assert "min_length_ratios" in Path("controlled/generation_config.json").read_text()
    expected["controlled"] = {"source": PADDED, "padded": translations("controlled", [PADDED])[0]}

    for name, quantization in (("several", "int8"), ("foreign", "fp32"), ("controlled", "fp32")):
        hubmt(f"export {name} --format ctranslate2 --quantization {quantization} --output-dir export/{name}")

    interrupt(COMMANDS["stages"], "stages/reverse", step=100)
    shutil.copytree("stages", "stopped-in-reverse")
    interrupt(COMMANDS["stages"], "stages", step=100)
    shutil.copytree("stages", "stopped-in-main")
    hubmt(COMMANDS["stages"])
    record = json.loads(Path("stages/run.json").read_bytes())
    expected["stages"] = {"valid_loss": record["best"]["valid_loss"], "parameters": record["parameters"]}
    return expected


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    output, hub = Path(sys.argv[1]).resolve(), Hub()
    with TemporaryDirectory() as work:
        os.chdir(work)
        os.environ.update(HF_ENDPOINT=hub.url, HF_TOKEN=WRITE_TOKEN, HF_HOME=f"{work}/cache")
        os.environ.update(HF_HUB_DISABLE_XET="1", HF_HUB_DISABLE_TELEMETRY="1", OMP_NUM_THREADS="1")
        expected = make(hub)
        for folder in Path().glob("**/checkpoints"):
            for earlier in sorted(folder.glob("*.pt"))[:-1]:
                earlier.unlink()
        names = "text prepared several pushed foreign controlled export stopped-in-reverse stopped-in-main"
        # One archive, so that the code in each model folder is stored once.
        with tarfile.open(output / "folders.tar.xz", "w:xz") as archive:
            for name in names.split():
                archive.add(name, filter=without_owner)
        shutil.copy("stages/recipe.yaml", output)
    (output / "expected.json").write_bytes(f"{json.dumps(expected, indent=1, ensure_ascii=False)}\n".encode())
