"""Make a finished run the embedded model: `python scripts/embed_model.py RUN MADE DATA`, from the root.

RUN is the second of its two runs, and lies beside the first.
MADE is the folder of the varied and the distilled pairs.
Given DATA alone, it only learns the present model's checks and confidence again, and scores it.
"""

import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save_file

from hubmt.cli import main
from hubmt.corpus.options import ReadOptions
from hubmt.corpus.overlap import read_sources, write_sources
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
LICENCE = "cc-by-sa-4.0"  # Several of the corpora ask for it, and the others allow it.
LIBREOFFICE = "by LibreOffice's authors and German translators, version 7.4.7"
SHARE_ALIKE = "CC BY-SA {} (give credit, and share alike)"
# By its folder in DATA: a corpus's short name, its makers, its domain and its terms.
CORPORA = {
    "everyday": (
        "Tatoeba",
        "by the contributors of tatoeba.org, selected by manythings.org/anki",
        "everyday sentences",
        "CC BY 2.0",
    ),
    "software/help": ("LibreOffice help", LIBREOFFICE, "software text", "MPL-2.0"),
    "software/menus": ("LibreOffice menus", LIBREOFFICE, "software text", "MPL-2.0"),
    "general/mozilla": ("Firefox and Thunderbird", "by Mozilla's localisers", "software text", "MPL-2.0"),
    "general/manuals": (
        "GNOME's help and the Debian Handbook",
        "by their authors and translators",
        "software text",
        SHARE_ALIKE.format("3.0"),
    ),
    "general/chat": (
        "BConTrasT",
        "by Unbabel's translators; Farajian et al., 2020",
        "everyday sentences",
        SHARE_ALIKE.format("4.0"),
    ),
    "general/wikipedia": (
        "MT-GenEval and XQuAD",
        "Currey et al., 2022; Artetxe et al., 2020",
        "some general prose",
        SHARE_ALIKE.format("3.0 and 4.0"),
    ),
    "general/game": (
        "Cataclysm: Dark Days Ahead",
        "by its contributors",
        "some general prose",
        SHARE_ALIKE.format("3.0"),
    ),
    "general/suttas": ("Suttas", "by Bhikkhu Sujato and Sabbamitta", "some general prose", "CC0"),
    "general/words": ("Wiktionary", "by its contributors", "some general prose", SHARE_ALIKE.format("3.0")),
}
# By the name that each has in MADE, as above.
MADE = {
    "varied": ("Tatoeba", "with other numbers, times and titles put in by rule", *CORPORA["everyday"][2:]),
    "distilled": (
        "Model-written German, distilled from t5-small",
        "for English from FrameNet 1.7, by Baker et al., and from the US State of the Union addresses",
        "some general prose",
        "t5-small: Apache-2.0. FrameNet: CC BY 3.0. The addresses: public domain",
    ),
}
VALIDATED = ("everyday", "software/help", "software/menus")
TESTS = {folder: CORPORA[folder][0] for folder in VALIDATED} | {"general/news": "WMT 2013 news"}
# Model-written, for the card and the demo.
EXAMPLES = [
    "Thank you very much for your help!",
    "Could you tell me where the train station is?",
    "A black dog is running through the grass.",
    "Select the cells that you want to delete.",
]


def read(prefix: Path) -> Corpus:
    return read_corpus(prefix, ReadOptions("en", "de"))


def credit_each_corpus(data: Path, made: Path) -> None:
    """A run describes all of its corpora as one."""
    credits = {data / folder / "train": credit for folder, credit in CORPORA.items()}
    credits |= {made / name: credit for name, credit in MADE.items()}
    corpora = [
        TrainingData(
            name=f"{name} ({makers})", pairs=len(read(prefix)), domain=domain, terms=terms, publishable=True
        )
        for prefix, (name, makers, domain, terms) in credits.items()
    ]
    path = DESTINATION / "config.json"
    write_config(path, json.loads(path.read_bytes()) | {"training_data": list(map(asdict, corpora))})


def learn_checks(data: Path) -> None:
    """A short run learns its checks from a sample. These have every pair, and the confidence uses them."""
    train, valid, sentences = (
        Corpus.joined([read(data / folder / split) for folder in folders])
        for split, folders in (("train", CORPORA), ("valid", VALIDATED), ("valid", VALIDATED[:2]))
    )
    (DESTINATION / CHECKS_FILE).unlink(missing_ok=True)
    write_record(DESTINATION, train, valid, load(DESTINATION), len(train))
    # A menu's labels are left out: a sound one often gets a low chrF, which would lower the line of doubt.
    weights = fit(load(DESTINATION), sentences.column("source"), sentences.column("target"), Scorer("de"))
    write_config(
        DESTINATION / GENERATION, read_generation(DESTINATION) | {"confidence_weights": {"en de": weights}}
    )


def embed(run: Path, made: Path, data: Path) -> None:
    shutil.rmtree(DESTINATION, ignore_errors=True)
    DESTINATION.mkdir(parents=True)
    for name in (*MODEL_FILES, "recipe.yaml", "curves.png"):
        shutil.copyfile(run / name, DESTINATION / name)
    # Half the size on disk. config.json still says float32, so that is how the weights load.
    halved = {name: weight.half() for name, weight in load_file(run / WEIGHTS_FILE).items()}
    save_file(halved, DESTINATION / WEIGHTS_FILE, metadata={"format": "pt"})
    record = RunFolder(run).read_record()
    record.weights_sha256 = weights_hash(DESTINATION)
    first = RunFolder(run.parent / str(record.init_from)).read_record()
    record.init_from = (
        f"a first run, which trained from scratch for {first.epochs:g} epochs in "
        f"{first.minutes:.0f} minutes. The second had more of the everyday pairs, and ran"
    )
    RunFolder(DESTINATION).write_record(record)
    # The second run's own pairs are all sentences, but the model knows labels too, and they need no stop.
    config = json.loads((DESTINATION / "config.json").read_bytes())
    config["orthography"]["full_stop"] = ""
    write_config(DESTINATION / "config.json", config)
    credit_each_corpus(data, made)
    # The distilled sources would double the folder's size, and no test set is drawn from them.
    seen = read_sources(run)
    assert seen is not None
    by_people = np.setdiff1d(seen, read(made / "distilled").measure("key"))
    own = [read(data / folder / "train").measure("key") for folder in CORPORA]
    write_sources(DESTINATION, np.concatenate([by_people, *own]))


def write_cards(data: Path) -> None:
    """The checks choose among hypotheses, so the scores are taken after them."""
    (DESTINATION / ABOUT_FILE).unlink(missing_ok=True)
    (DESTINATION / "README.md").write_text(f"---\nlicense: {LICENCE}\n---\n")
    for folder in TESTS:
        assert main(["eval", "--model", str(DESTINATION), "--test", str(data / folder / "test")]) == 0
    about = gather_about(DESTINATION, examples=EXAMPLES)
    for score, name in zip(about.scores, TESTS.values(), strict=True):
        score.test = f"{name} test"
    write_card(DESTINATION, about, EMBEDDED)
    card = (DESTINATION / "README.md").read_text(encoding="utf-8")
    Path("model_card.md").write_text(
        card.replace("(curves.png)", f"({DESTINATION}/curves.png)"), encoding="utf-8"
    )


if __name__ == "__main__":
    if sys.argv[2:]:
        embed(*map(Path, sys.argv[1:]))
    learn_checks(Path(sys.argv[-1]))
    write_cards(Path(sys.argv[-1]))
