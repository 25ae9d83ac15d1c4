"""Have a teacher translate the sources, for a student to learn from (Kim and Rush, 2016)."""

import hashlib
import os
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path

import torch
from tqdm import tqdm

from hubmt.caching import cached, file_digest
from hubmt.corpus.split import first_occurrences
from hubmt.corpus.store import Corpus, write_shards
from hubmt.files import Location
from hubmt.loading import load
from hubmt.loading.configs import hub_id_of, read_config, read_license
from hubmt.loading.folders import find_model, weight_files
from hubmt.messages import HubmtError, count, is_main_process, say
from hubmt.text.languages import Pair
from hubmt.translation.translator import Translator

BLOCK = 1024  # Sentences. Each block is cached when it is done, so a run that is stopped loses no more.


class Teacher:
    def __init__(self, model: Location) -> None:
        self.folder = find_model(model)
        config = read_config(self.folder)
        self.name = hub_id_of(self.folder) or Path(os.path.abspath(self.folder)).name  # noqa: PTH100
        base = getattr(config, "base_model", None)
        self.license = (read_license(self.folder) or (base.license if base else {})).get("license")
        self.terms = " ".join(dict.fromkeys(data.terms for data in config.training_data if data.terms))
        digests = "".join(map(file_digest, weight_files(self.folder)))
        self.fingerprint = hashlib.sha256(digests.encode()).hexdigest()

    def translate(self, corpus: Corpus, beams: int) -> Corpus:
        """Return each different source with its translation."""
        parts = corpus.by_languages()
        for pair in list(parts)[1:]:  # Better refused now than after the hours of the first pair.
            self._between(pair)
        return Corpus.joined([self._translate(pair, part, beams) for pair, part in parts.items()])

    @cached_property
    def model(self) -> Translator:
        """A resumed run finds every translation in the cache, and need not load it."""
        device = f"cuda:{os.environ.get('LOCAL_RANK', '0')}" if torch.cuda.device_count() > 1 else None
        return load(self.folder, device=device)

    def _between(self, pair: Pair) -> Translator:
        try:
            return self.model.between(*pair)
        except ValueError as error:
            raise HubmtError(f"--teacher: {error}") from error

    def _translate(self, pair: Pair, corpus: Corpus, beams: int) -> Corpus:
        """Processes start at different blocks."""
        corpus = corpus.where(first_occurrences(corpus.measure("key")))
        sources = chain.from_iterable(corpus.sentences("source"))
        blocks = list(iter(lambda: list(islice(sources, BLOCK)), []))
        say(f"{self.name} translates {count(len(corpus), 'sentence')}. That time is not part of the budget.")

        def build(block: list[str], folder: Path) -> None:
            translations = self._between(pair).translate(block, beams)
            write_shards(zip(range(len(block)), block, translations, strict=True), folder)

        first = len(blocks) * int(os.environ.get("RANK", "0")) // int(os.environ.get("WORLD_SIZE", "1"))
        parts = {}
        with tqdm(
            desc="Translating", total=len(corpus), unit="", delay=3, disable=not is_main_process()
        ) as bar:
            for at in chain(range(first, len(blocks)), range(first)):
                inputs = self.fingerprint, pair, beams, blocks[at]
                parts[at] = Corpus.stored_in(cached("distilled", inputs, partial(build, blocks[at])), pair)
                bar.update(len(blocks[at]))
        return Corpus.joined([parts[at] for at in range(len(blocks))])
