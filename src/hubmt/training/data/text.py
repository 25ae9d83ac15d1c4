"""Turn a run's text into token ids: learn the vocabulary, and leave out what is too long."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import tokenizers
from tqdm import tqdm

from hubmt.caching import cached
from hubmt.corpus.encode.pairs import Pairs
from hubmt.corpus.store import SIDES, Corpus
from hubmt.families import Encoded, Family, Sample, Seen, Tokenizer
from hubmt.families.own import source_tokenizer
from hubmt.families.own_spellings import Spellings
from hubmt.families.own_vocabulary import learn_tokenizer, warn_of_poor_fit
from hubmt.loading.pytorch import read_tokenizer
from hubmt.messages import HubmtError, count, say
from hubmt.text.orthography import letter_signs
from hubmt.training.data.mixture import Mixture, with_tag
from hubmt.training.recipe.settings import Recipe

VOCABULARY_SAMPLE = 500_000  # Pairs.
SIGNS_SAMPLE = 3000


@dataclass(frozen=True)
class TrainingText:
    mixture: Mixture
    tokenizer: Tokenizer
    pairs: Pairs  # Those of the whole mixture.
    sources: np.ndarray  # The key of each source that the weights will have been trained on.
    spellings: Spellings | None  # Where pieces share what they learn.

    def count(self, kind: str) -> int:
        return int(self.mixture.is_of(kind)[self.pairs.rows].sum())


def new_tokenizer(corpus: Corpus, recipe: Recipe) -> Tokenizer:
    def build(folder: Path) -> None:
        if len(corpus) >= VOCABULARY_SAMPLE:
            say(f"Learning the vocabulary on {len(corpus):,} pairs.")
        learn_tokenizer(corpus.sentences, asdict(recipe), find_signs(corpus)).save_pretrained(folder)

    word_rules = recipe.min_count, recipe.lowercase, recipe.word_split
    inputs = corpus.fingerprint, recipe.tokenizer, recipe.vocab_size, word_rules, tokenizers.__version__
    tokenizer = read_tokenizer(cached("vocabulary", inputs, build))
    warn_of_poor_fit(tokenizer, sample_text(corpus), None)
    return tokenizer


def find_signs(corpus: Corpus) -> str:
    """Find the signs that any of the languages spells its words with."""
    samples = (sample_text(part, SIGNS_SAMPLE) for part in corpus.by_languages().values())
    return "".join(
        sorted({sign for sample in samples for side in SIDES for sign in letter_signs(sample[side])})
    )


def sample_text(corpus: Corpus, pairs: int = 10_000) -> Sample:
    return dict(zip(SIDES, map(corpus.sample(pairs).column, SIDES), strict=True))


def encode_corpus(corpus: Corpus, family: Family, tokenizer: Tokenizer) -> list[Encoded]:
    kind = np.min_scalar_type(max(len(tokenizer), len(source_tokenizer(tokenizer))))

    def build(folder: Path) -> None:
        with tqdm(desc="Tokenizing", total=2 * len(corpus), unit="", unit_scale=True, delay=3) as bar:
            for side in SIDES:
                seen: Seen = {}
                with (folder / side).open("wb") as ids, (folder / f"{side}.lengths").open("wb") as lengths:
                    for shard in filter(len, corpus.by_shard()):
                        [block], [pair] = shard.blocks(side), shard.languages
                        block_ids, block_lengths = family.encode(block[side], tokenizer, side, pair, seen)
                        ids.write(block_ids.astype(kind).data)
                        lengths.write(block_lengths.astype(np.int32).data)
                        bar.update(len(block))

    folder = cached("tokens", (corpus.fingerprint, corpus.languages, *family.cache_key(tokenizer)), build)
    return [
        (np.asarray(np.memmap(folder / side, kind, "r")), np.fromfile(folder / f"{side}.lengths", np.int32))
        for side in SIDES
    ]


def encode_pairs(mixture: Mixture, family: Family, tokenizer: Tokenizer, role: str) -> Pairs:
    sources, targets = encode_corpus(mixture.corpus, family, tokenizer)
    if (tag := family.back_translation_tag(tokenizer)) is not None:
        sources = with_tag(sources, mixture.is_of("back_translated"), tag)
    pairs = Pairs([sources, targets], tokenizer.pad_token_id, limit := tokenizer.model_max_length)
    if not mixture.is_of("train")[pairs.rows].any():
        raise HubmtError(
            f"every {role} pair is longer than {limit} tokens. "
            "Put one sentence on each line, or raise the limit with --set max_tokens=N."
        )
    if pairs.too_long:
        where = " of the loss, not the scores" if role == "validation" else ""
        say(
            f"note: {count(pairs.too_long, f'{role} pair')} of {len(pairs.lengths):,} over the limit of "
            f"{limit} tokens (max_tokens): left out{where}."
        )
    return pairs
