"""Make a finished run the embedded model: `python scripts/embed_model.py RUN TEST`, from the root."""

import shutil
import sys
from pathlib import Path

from safetensors.torch import load_file, save_file

from hubmt.cli import main
from hubmt.corpus.overlap import SOURCES_FILE
from hubmt.loading.folders import EMBEDDED
from hubmt.modeling.formats import MODEL_FILES, WEIGHTS_FILE, weights_hash
from hubmt.publishing.about import gather_about
from hubmt.publishing.card import write_card
from hubmt.training.run.folder import RunFolder

DESTINATION = Path("src/hubmt/pretrained") / EMBEDDED


def embed(run: Path, test: str) -> None:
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

    assert main(["eval", "--model", str(DESTINATION), "--test", test]) == 0
    about = gather_about(DESTINATION)
    about.scores[0].test = "Multi30k test 2016"
    write_card(DESTINATION, about, EMBEDDED)
    card = (DESTINATION / "README.md").read_text(encoding="utf-8")
    Path("model_card.md").write_text(
        card.replace("(curves.png)", f"({DESTINATION}/curves.png)"), encoding="utf-8"
    )


if __name__ == "__main__":
    embed(Path(sys.argv[1]), sys.argv[2])
