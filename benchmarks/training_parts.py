"""What each part of training is worth: it is switched in turn, in runs of equal time on one CPU core.

    python benchmarks/training_parts.py plan ../shared/data runs/parts [--minutes 6]
    python benchmarks/training_parts.py run ../shared/data runs/parts [--only multi30k/hints]

`plan` times each variant's steps on one core, and writes a recipe with as many as fit the minutes. `run`
trains by those recipes, on any device, and goes on where it stopped. Scores are from validation pairs that
the runs do not see.
"""

import argparse
import json
import random
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from training_quality import CORPORA, Pairs, Study, measure, show
from training_speed import warmed_up

from hubmt.corpus.multilingual import Reader
from hubmt.training.recipe.settings import read_settings
from hubmt.training.run.folder import GENERATION, RunFolder
from hubmt.training.run.request import Request
from hubmt.training.run.setup import Run, set_up
from hubmt.training.step.memory import recycled_memory

# By its recipe key: a part's name, and the values that leave it out and put it in.
PARTS: dict[str, tuple[str, Any, Any]] = {
    "optimizer": ("Muon", "adamw", "muon"),
    "augment": ("altered batches", 0, 0.25),
    "hints": ("hints", 0, 0.15),
    "recombine": ("recombined batches", 0, 0.25),
    "word_dropout": ("word dropout", 0, 0.15),
    "piece_sharing": ("piece sharing", False, True),
}
VALIDATED = 250  # Pairs.
TIMED_STEPS = 40
IN_STEPS = 0.9  # Of a run's time. The rest goes to setting up, validating and finishing.


def divide_validation(study: Study, corpus: str) -> tuple[Path, Pairs]:
    random.Random(0).shuffle(pairs := study.read(f"{corpus}/valid", CORPORA[corpus]))
    return study.write(f"{corpus}/valid", CORPORA[corpus], pairs[:VALIDATED]), pairs[VALIDATED:]


def step_seconds(run: Run) -> Iterator[float]:
    trainer, batch_at = warmed_up(run)
    for step in range(TIMED_STEPS):
        # The first pass of a shape builds its kernels, which the other variants would then get for free.
        trainer.step(*batch_at(step), step, 1e-3)
        started = time.process_time()
        trainer.step(*batch_at(step), step, 1e-3)
        yield time.process_time() - started


@recycled_memory()
def plan(study: Study, minutes: float, corpus: str, scratch: Path) -> None:
    """A part that is not picked is put in. The variants take turns, so a busy moment slows them alike."""
    valid, _ = divide_validation(study, corpus)

    def variant(**settings: Any) -> Run:
        settings |= {"max_minutes": minutes, "length_penalty": "tuned"}
        request = Request([study.data / corpus / "train"], [valid], Reader.of(*CORPORA[corpus]), settings)
        return set_up(request, RunFolder(scratch))

    runs = {"picked": variant()}
    picked = {key: getattr(runs["picked"].recipe, key) for key in PARTS}
    for key, (_, off, on) in PARTS.items():
        runs[key] = variant(**picked | {key: on if picked[key] == off else off})
    turns = list(zip(*map(step_seconds, runs.values()), strict=True))
    for (key, run), seconds in zip(runs.items(), zip(*turns, strict=True), strict=True):
        steps = round(IN_STEPS * 60 * minutes * TIMED_STEPS / sum(seconds))
        (study.runs / corpus / f"{key}.yaml").write_text(
            run.recipe.with_budget({"max_steps": steps}).to_yaml()
        )


def untuned(run: Path, test: Pairs) -> dict[str, Any]:
    """The length penalty is tuned after the last step, so leaving that out needs no run of its own."""
    with TemporaryDirectory() as name:
        settings = shutil.copytree(run, Path(name) / "run") / GENERATION
        settings.write_text(json.dumps(json.loads(settings.read_bytes()) | {"length_penalty": 1.0}))
        return measure(settings.parent, test)


def train(study: Study, wanted: Callable[[str], bool]) -> Iterator[tuple[str, dict[str, Any]]]:
    for corpus, languages in CORPORA.items():
        for key in (key for key in ("picked", *PARTS) if wanted(f"{corpus}/{key}")):
            valid, test = divide_validation(study, corpus)
            settings, label = read_settings(recipe := study.runs / corpus / f"{key}.yaml"), "as picked"
            if key in PARTS:
                label = f"{'without' if settings[key] == PARTS[key][1] else 'with'} {PARTS[key][0]}"
            flags = "--train", study.data / corpus / "train", "--valid", valid, "--recipe", recipe
            scores = study.run(f"{corpus}/{key}", languages, test, *flags)
            folder = study.runs / corpus / key
            penalty = json.loads((folder / GENERATION).read_bytes()).get("length_penalty", 1.0)
            run = {"steps": settings["max_steps"], "length penalty": penalty}
            yield f"{corpus}, {label}", run | scores
            if key == "picked":
                yield (
                    f"{corpus}, without a tuned penalty",
                    run | {"length penalty": 1.0} | untuned(folder, test),
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Switch each part of training in turn, at equal CPU time.")
    parser.add_argument("work", choices=["plan", "run"])
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("runs", type=Path, help="a folder for the recipes and the runs")
    parser.add_argument("--minutes", type=float, default=6, help="of one core, for each run")
    parser.add_argument("--only", default="", help="the start of the runs' names")
    arguments = parser.parse_args()
    study = Study(arguments.data, arguments.runs, minutes=None)
    if arguments.work == "run":
        show(dict(train(study, lambda name: name.startswith(arguments.only))))
    else:
        torch.set_num_threads(1)
        for name in (name for name in CORPORA if name.startswith(arguments.only)):
            with TemporaryDirectory() as folder:
                plan(study, arguments.minutes, name, Path(folder))
