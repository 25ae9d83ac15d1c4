"""Make a finished run the embedded model: `python scripts/embed_model.py RUN DATA`, from the root.

Given DATA alone, it only learns the present model's checks and confidence again, and scores it.
"""

import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

from safetensors.torch import load_file, save_file

from hubmt.cli import main
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.overlap import SOURCES_FILE
from hubmt.corpus.reader import read_corpus
from hubmt.corpus.store import Corpus
from hubmt.loading import load
from hubmt.loading.configs import read_generation
from hubmt.loading.folders import EMBEDDED
from hubmt.loading.records import TrainingData
from hubmt.modeling.formats import ABOUT_FILE, CHECKS_FILE, MODEL_FILES, WEIGHTS_FILE, weights_hash
from hubmt.publishing.about import gather_about
from hubmt.publishing.card import write_card
from hubmt.scoring.metrics import Scorer
from hubmt.training.run.calibration import fit
from hubmt.training.run.folder import GENERATION, RunFolder, write_config
from hubmt.training.run.lexicon import write_record

DESTINATION = Path("src/hubmt/pretrained") / EMBEDDED
LIBREOFFICE = "by LibreOffice's authors and German translators, version 7.4.7"
# By its folder in DATA: a corpus's short name, its makers, its domain and its terms.
CORPORA = {
    "everyday": (
        "Tatoeba",
        "by the contributors of tatoeba.org, selected by manythings.org/anki",
        "everyday sentences",
        "CC BY 2.0",
    ),
    "multi30k": (
        "Multi30k",
        "Elliott, Frank, Sima'an and Specia, 2016",
        "image captions",
        "non-commercial research and education only",
    ),
    "software/help": ("LibreOffice help", LIBREOFFICE, "software text", "MPL-2.0"),
    "software/menus": ("LibreOffice menus", LIBREOFFICE, "software text", "MPL-2.0"),
}
# What the checks learn from. Their terms allow the model to be shared for any purpose.
GENERAL = ("words", "chat", "wikipedia", "manuals", "mozilla", "game", "suttas")
VALIDATED = ("everyday", "software/help", "software/menus")
CHECKED = (*VALIDATED, *(f"general/{name}" for name in GENERAL))
# Model-written, for the card and the demo.
EXAMPLES = [
    "Thank you very much for your help!",
    "Could you tell me where the train station is?",
    "A black dog is running through the grass.",
    "Select the cells that you want to delete.",
]


def credit_each_corpus(data: Path) -> None:
    """A run describes all of its corpora as one."""
    corpora = [
        TrainingData(
            name=f"{name} ({makers})",
            pairs=len(read_corpus(data / folder / "train", ReadOptions("en", "de"))),
            domain=domain,
            terms=terms,
            publishable=True,
        )
        for folder, (name, makers, domain, terms) in CORPORA.items()
    ]
    path = DESTINATION / "config.json"
    write_config(path, json.loads(path.read_bytes()) | {"training_data": list(map(asdict, corpora))})


def learn_checks(data: Path) -> None:
    """A short run learns its checks from a sample. These have every pair, and the confidence uses them."""
    train, valid, sentences = (
        Corpus.joined([read_corpus(data / folder / split, ReadOptions("en", "de")) for folder in folders])
        for split, folders in (("train", CHECKED), ("valid", VALIDATED), ("valid", VALIDATED[:2]))
    )
    (DESTINATION / CHECKS_FILE).unlink(missing_ok=True)
    write_record(DESTINATION, train, valid, load(DESTINATION), len(train))
    # A menu's labels are left out: a sound one often gets a low chrF, which would lower the line of doubt.
    weights = fit(load(DESTINATION), sentences.column("source"), sentences.column("target"), Scorer("de"))
    write_config(
        DESTINATION / GENERATION, read_generation(DESTINATION) | {"confidence_weights": {"en de": weights}}
    )


def embed(run: Path, data: Path) -> None:
    shutil.rmtree(DESTINATION, ignore_errors=True)
    DESTINATION.mkdir(parents=True)
    for name in (*MODEL_FILES, "recipe.yaml", "curves.png", SOURCES_FILE):
        shutil.copyfile(run / name, DESTINATION / name)
    # Half the size on disk. config.json still says float32, so that is how the weights load.
    halved = {name: weight.half() for name, weight in load_file(run / WEIGHTS_FILE).items()}
    save_file(halved, DESTINATION / WEIGHTS_FILE, metadata={"format": "pt"})
    record = RunFolder(run).read_record()
    record.weights_sha256 = weights_hash(DESTINATION)
    RunFolder(DESTINATION).write_record(record)
    credit_each_corpus(data)


def write_cards(data: Path) -> None:
    """The checks choose among hypotheses, so the scores are taken after them."""
    for name in (ABOUT_FILE, "README.md"):
        (DESTINATION / name).unlink(missing_ok=True)
    for folder in CORPORA:
        assert main(["eval", "--model", str(DESTINATION), "--test", str(data / folder / "test")]) == 0
    about = gather_about(DESTINATION, examples=EXAMPLES)
    for score, (name, *_) in zip(about.scores, CORPORA.values(), strict=True):
        score.test = f"{name} test"
    write_card(DESTINATION, about, EMBEDDED)
    card = (DESTINATION / "README.md").read_text(encoding="utf-8")
    Path("model_card.md").write_text(
        card.replace("(curves.png)", f"({DESTINATION}/curves.png)"), encoding="utf-8"
    )


if __name__ == "__main__":
    if sys.argv[2:]:
        embed(Path(sys.argv[1]), Path(sys.argv[2]))
    learn_checks(Path(sys.argv[-1]))
    write_cards(Path(sys.argv[-1]))
