import gc
import io
import os
import random
import shutil
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace
from unittest.mock import Mock, patch

from loopback_hub import WRITE_TOKEN, Hub

USERS_ENVIRONMENT = dict(os.environ)
# Set before the libraries load: the only Hub is on loopback, and no cache or token of the user's is used.
HUB, HOME = Hub(), mkdtemp()
os.environ.pop("HF_HUB_OFFLINE", None)
os.environ.update(
    HF_ENDPOINT=HUB.url, HF_HOME=HOME, HF_HUB_CACHE=f"{HOME}/hub", HF_DATASETS_CACHE=f"{HOME}/data"
)
os.environ.update(HF_TOKEN=WRITE_TOKEN, HF_HUB_DISABLE_XET="1", HF_HUB_DISABLE_TELEMETRY="1")
os.environ.update(
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    GRADIO_ANALYTICS_ENABLED="False",
    NO_PROXY="127.0.0.1,localhost",
    OMP_NUM_THREADS="1",
)

gc.disable()  # Until the tests are collected. The libraries' million objects are no garbage.

import pytest
from filelock import FileLock
from hypothesis import settings
from processes import Python
from toy_weights import AFRESH, SEED, own_toy, published_toy

import hubmt
from hubmt.cli import main
from hubmt.corpus.store import Corpus, write_shards

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
WORDS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "jay", "owl", "pig", "ram"]
EXAMPLES = ["ant bee cat", "dog eel fox gnu"]
SMALL = {
    "width": 48,
    "encoder_layers": 2,
    "decoder_layers": 1,
    "batch_tokens": 384,
    "max_tokens": 16,
    "precision": "fp32",
} | ({"seed": SEED} if AFRESH else {})
# Whatever is listed here goes through every test that asks for `architecture`.
ARCHITECTURES = {
    "transformer": {"heads": 4, "feed_forward": 96, "decoder_layers": 2},
    "lstm-attention-bpe": {"architecture": "rnn", "embedding_width": 32, "encoder_layers": 1},
    "gru-reversed-words": {
        "architecture": "rnn",
        "cell": "gru",
        "attention": "none",
        "bidirectional": False,
        "reverse_source": True,
        "tokenizer": "words",
        "tie_word_embeddings": False,
        "width": 96,
        "embedding_width": 32,
        "encoder_layers": 1,
    },
}
TRANSFORMER = {"heads": 4, "feed_forward": 96}


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


def pytest_unconfigure():
    shutil.rmtree(HOME)


@pytest.fixture(scope="session")
def hub():
    return HUB


@pytest.fixture(scope="session")
def without_hubmt():
    """Runs Python code in a process that cannot import hubmt, and returns what it prints."""

    def run(code, cwd=HOME):
        return Python("-c", f"import sys; sys.modules['hubmt'] = None\n{code}", cwd=cwd).output()

    return run


@pytest.fixture(scope="session")
def without_torch():
    def run(code):
        command = [sys.executable, "-c", f"import sys; sys.modules['torch'] = None\n{code}"]
        result = subprocess.run(command, cwd=HOME, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Returns the model folder `name`, which the first worker to ask has `build(parent)` make for all."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def built(name, build):
        with FileLock(shared / f"{name}.lock"):
            if not (parent := shared / f"model-{name}").exists():
                (partial_folder := Path(mkdtemp(dir=shared))).chmod(0o755)
                build(partial_folder)
                partial_folder.rename(parent)
        return parent / name

    return built


@pytest.fixture(scope="session")
def published(once):
    """By a name in `published_models.KINDS`, the folder of such a model. Tests must not change it."""
    return lambda name: once(name, partial(published_toy, name))


@pytest.fixture(scope="session")
def t5_small():
    """The one test model that comes from the real Hub, or from the user's cache of it."""
    code = "from hubmt.loading.folders import find_model; print(find_model('google-t5/t5-small'))"
    result = subprocess.run(
        [sys.executable, "-c", code], env=USERS_ENVIRONMENT, capture_output=True, text=True
    )
    if result.returncode:
        pytest.skip("google-t5/t5-small is out of reach")
    return Path(result.stdout.strip())


def toy_sentences(count, seed):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randint(2, 7))) for _ in range(count)]


def backwards(sentence):
    return " ".join(reversed(sentence.split()))


def write_pairs(prefix, sources, targets):
    for language, lines in (("en", sources), ("de", targets)):
        Path(f"{prefix}.{language}").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return prefix


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A corpus whose "translation" is the words in reverse order, and the means to make others."""
    folder = tmp_path_factory.mktemp("toy")
    train = toy_sentences(3000, seed=1)
    unseen = [line for line in dict.fromkeys(toy_sentences(150, seed=2)) if line not in set(train)]
    valid, test = unseen[:20], unseen[20:70]
    return SimpleNamespace(
        train=write_pairs(folder / "train", train, map(backwards, train)),
        valid=write_pairs(folder / "valid", valid, map(backwards, valid)),
        test=write_pairs(folder / "test", test, map(backwards, test)),
        train_sources=train,
        test_sources=test,
        backwards=backwards,
        write=write_pairs,
    )


@pytest.fixture(scope="session")
def train(toy):
    """`hubmt.train` with a very small model on the toy corpus and no curves, unless told otherwise."""

    def run(output_dir, settings=None, curves=False, **arguments):
        usual = {"train": toy.train, "valid": toy.valid, "source_lang": "en", "target_lang": "de"}
        settings = SMALL | ({} if "architecture" in (settings or {}) else TRANSFORMER) | (settings or {})
        if "batch_sentences" in settings:
            del settings["batch_tokens"]
        with nullcontext() if curves else patch("hubmt.publishing.card.save_curves"):  # It takes a second.
            return hubmt.train(output_dir=output_dir, settings=settings, **usual | arguments)

    return run


@pytest.fixture(scope="session")
def train_flags(toy):
    """The same as `train`, as flags."""
    corpus = ["--train", toy.train, "--valid", toy.valid, "--source-lang", "en", "--target-lang", "de"]
    return [*map(str, corpus), *(f"--set={key}={value}" for key, value in (SMALL | TRANSFORMER).items())]


@pytest.fixture(scope="session")
def reversers(train, once):
    """By architecture, the folder of a model trained on the toy corpus. Tests must not change it."""

    def trained(name):
        # Tests of int8 need the Transformer to be sure of every sentence. It is validated late, because a
        # run keeps the first model that scores 100.
        steps, every = (600, 560) if name == "transformer" else (400, 200)
        settings = ARCHITECTURES[name] | {"dropout": 0, "validate_every": every, "data_terms": "Toy terms"}
        arguments = {"max_steps": steps, "example": EXAMPLES, "curves": True}
        return once(name, lambda parent: own_toy(train, parent / name, settings, **arguments))

    return trained


@pytest.fixture(scope="session")
def reverser(reversers):
    return reversers("transformer")


@pytest.fixture(scope="session", params=ARCHITECTURES)
def architecture(request, reversers):
    """Each architecture in turn: its `settings`, and a function that gives its trained `folder`."""
    return SimpleNamespace(settings=ARCHITECTURES[request.param], folder=partial(reversers, request.param))


@pytest.fixture(scope="session")
def architecture_names():
    return {settings.get("architecture", "transformer") for settings in ARCHITECTURES.values()}


@pytest.fixture
def reverser_copy(reverser, tmp_path):
    return shutil.copytree(reverser, tmp_path / "copy")


@pytest.fixture
def cli(capfd, monkeypatch):
    """Runs the command in this process, with no curves. `refusal` checks that it ends in one clear line."""
    monkeypatch.setattr("hubmt.publishing.card.save_curves", Mock())

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capfd.readouterr()
        try:
            code = main([*map(str, arguments)])
        except SystemExit as stop:
            code = stop.code
        out, err = capfd.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    def refusal(*arguments, stdin=b""):
        result = run(*arguments, stdin=stdin)
        line = result.err.splitlines()[-1]
        assert result.code != 0
        assert result.out == ""
        assert line.startswith("error: ")
        return line

    run.refusal = refusal
    return run


@pytest.fixture(scope="session")
def contents():
    """Every file under a folder with its bytes, to show that nothing changed."""
    return lambda folder: {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(scope="session")
def alternatives():
    """What a translator's beams hold for a sentence, best first, with the scores."""

    def search(translator, sentence, beams):
        [found] = translator.run([sentence], replace(translator.request(beams), hypotheses=beams))
        scores = {}
        for one in found:
            if one.hypothesis.finished:
                scores.setdefault(one.text, one.hypothesis.score)
        return scores

    return search


@pytest.fixture(scope="session")
def seed():
    return SEED


@pytest.fixture
def worse_after(monkeypatch):
    """Makes the validation loss fall until a given step and then rise, whatever the model learns."""
    from hubmt.training.run.validation import Validator

    def bend(best):
        real = Validator.validate

        def validate(validator, model, step):
            scores = real(validator, model, step)
            return replace(scores, valid_loss=scores.valid_loss + 10 * abs(step - best))

        monkeypatch.setattr(Validator, "validate", validate)

    return bend


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def corpus_of(tmp_path_factory):
    def stored(sources, targets):
        folder = tmp_path_factory.mktemp("corpus")
        write_shards(
            ((line, *pair) for line, pair in enumerate(zip(sources, targets, strict=True), 1)), folder
        )
        return Corpus.stored_in(folder)

    return stored


def shared_data(name):
    folder = ROOT.parent / "shared" / "data" / name
    if not folder.is_dir():
        pytest.skip(f"{name} is not in ../shared/data, and its terms keep it out of this repository")
    return folder


@pytest.fixture(scope="session")
def multi30k():
    return shared_data("multi30k")


@pytest.fixture(scope="session")
def everyday():
    return shared_data("everyday")


@pytest.fixture(scope="session")
def enms():
    return shared_data("enms")


@pytest.fixture(scope="session")
def npm():
    """The static page's runtimes are in the cache."""
    from hubmt.publishing.web.runtimes import runtime_files

    if not shutil.which("npm"):
        pytest.skip("npm is not installed, and a web export needs it")
    try:
        with patch.dict(os.environ, npm_config_fetch_retries="0"):
            runtime_files()
    except hubmt.HubmtError as error:
        if "npm could not fetch" not in str(error):
            raise
        pytest.skip(str(error))
