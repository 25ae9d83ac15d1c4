"""Make a finished run the embedded model: `python scripts/embed_model.py RUN`, from the project's root."""

import shutil
import sys
from pathlib import Path

from safetensors.torch import load_file, save_file

from hubmt.corpus.overlap import SOURCES_FILE
from hubmt.loading import EMBEDDED, MODEL_FILES
from hubmt.publishing.card import write_card

DESTINATION = Path("src/hubmt/pretrained") / EMBEDDED
USAGE = """\
## Use

This model ships inside hubmt, as `hubmt translate` and `hubmt.load()` use it. To get a folder that
`AutoModel.from_pretrained(folder, trust_remote_code=True)` opens without hubmt, save it:

```python
import hubmt

translator = hubmt.load("en-de")
print(translator.translate("A dog runs across the meadow."))
translator.model.save_pretrained("my-en-de")
translator.tokenizer.save_pretrained("my-en-de")
```"""


def embed(run: Path) -> None:
    DESTINATION.mkdir(parents=True, exist_ok=True)
    for name in (*MODEL_FILES, "recipe.yaml", "run.json", SOURCES_FILE):
        shutil.copyfile(run / name, DESTINATION / name)
    # Half the size on disk. config.json still says float32, so that is how the weights load.
    halved = {name: weight.half() for name, weight in load_file(run / "model.safetensors").items()}
    save_file(halved, DESTINATION / "model.safetensors", metadata={"format": "pt"})
    (DESTINATION / "README.md").unlink(missing_ok=True)
    write_card(DESTINATION, USAGE)
    shutil.copyfile(DESTINATION / "README.md", "model_card.md")


if __name__ == "__main__":
    embed(Path(sys.argv[1]))
