"""The peak memory of `hubmt train` with LoRA, on a model of NLLB-600M's shape with random weights.

    python benchmarks/large_model.py ../shared/data/sorbian/dsb

The target language is new to the model, so its table of embeddings has to grow. Random weights never end a
sentence, so validation is kept short. It needs 10 GB of disk.
"""

import argparse
import json
import multiprocessing
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

VOCABULARY = 256_206
LAYERS = {"layers": 12, "ffn_dim": 4096, "attention_heads": 16}
SETTINGS = {
    "lora_rank": 16,
    "batch_tokens": 512,
    "max_valid_pairs": 4,
    "max_output_tokens": 6,
    "best_by": "loss",
}


def make_model(text: Path, folder: Path) -> None:
    """Its vocabulary is learned on the text, and filled up with pieces that no text has."""
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers
    from transformers import M2M100Config, M2M100ForConditionalGeneration, NllbTokenizer

    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    trainer = trainers.BpeTrainer(vocab_size=8000, special_tokens=special, show_progress=False)
    learner.train_from_iterator(text.read_text(encoding="utf-8").splitlines(), trainer)
    learned = json.loads(learner.to_str())["model"]
    vocab = learned["vocab"] | {f"#{index}#": index for index in range(len(learned["vocab"]), VOCABULARY - 3)}
    merges: Any = list(map(tuple, learned["merges"]))
    NllbTokenizer(vocab, merges, extra_special_tokens=["eng_Latn", "deu_Latn"]).save_pretrained(folder)
    shape: Any = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in LAYERS.items()}
    config = M2M100Config(vocab_size=VOCABULARY, d_model=1024, **shape)
    M2M100ForConditionalGeneration(config).save_pretrained(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure the memory that a large model's LoRA takes.")
    parser.add_argument(
        "data", type=Path, help="a folder with German and Lower Sorbian train and valid files"
    )
    parser.add_argument("--steps", type=int, default=3)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        # In a process of its own, as a child's peak would start from its parent's.
        maker = multiprocessing.Process(
            target=make_model, args=(arguments.data / "train.de", Path(scratch, "base"))
        )
        maker.start()
        maker.join()
        flags = {"train": arguments.data / "train", "valid": arguments.data / "valid", "source-lang": "de"}
        flags |= {"target-lang": "dsb", "init-from": f"{scratch}/base", "output-dir": f"{scratch}/run"}
        command = [str(Path(sys.executable).with_name("hubmt")), "train", f"--max-steps={arguments.steps}"]
        command += [f"--{flag}={value}" for flag, value in flags.items()]
        command += [f"--set={key}={value}" for key, value in SETTINGS.items()]
        _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    if status:
        sys.exit("hubmt train failed")
    print(f"At most {usage.ru_maxrss * 1024 / 1e9:.2f} GB")
