"""Tiny models of each pretrained family, from the stock classes alone, trained on a word-for-word task."""

import io
import json
import random
from typing import NamedTuple

import sentencepiece
import torch
import transformers
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

WORDS = {
    "en": ["ant", "bee", "cat", "dog", "fox", "owl"],
    "de": ["Ameise", "Biene", "Katze", "Hund", "Fuchs", "Eule"],
    "fr": ["fourmi", "abeille", "chat", "chien", "renard", "hibou"],
}
OTHER_TEXT = ["translate English to German: French X1 .,!?", "привет мир дом"]
NAMES = {"de": "German", "fr": "French"}
SHAPE = {
    **{"d_model": 32, "max_position_embeddings": 64, "scale_embedding": True, "dropout": 0.0},
    "init_std": 0.1,
    **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in
       {"layers": 1, "ffn_dim": 64, "attention_heads": 2, "layerdrop": 0.0}.items()},
}  # fmt: skip


class Kind(NamedTuple):
    network: str
    tokenizer: str
    codes: dict  # The family's own for each language.


MBART_CODES = {"en": "en_XX", "de": "de_DE", "fr": "fr_XX"}
KINDS = {
    "marian": Kind("Marian", "Marian", {"de": ""}),
    "marian-tagged": Kind("Marian", "Marian", {"de": ">>deu<< ", "fr": ">>fra<< "}),
    "m2m-100": Kind("M2M100", "M2M100", {code: code for code in WORDS}),
    "nllb": Kind("M2M100", "Nllb", {"en": "eng_Latn", "de": "deu_Latn", "fr": "fra_Latn"}),
    "mbart": Kind("MBart", "MBart", MBART_CODES),
    "mbart-50": Kind("MBart", "MBart50", MBART_CODES),
    "t5": Kind("T5", "T5", {code: f"translate English to {name}: " for code, name in NAMES.items()}),
}


def sentences(count, seed, words=WORDS):
    """By language, the same sentences."""
    rng = random.Random(seed)
    rows = [sorted(rng.sample(range(6), rng.randint(1, 4))) for _ in range(count)]
    return {code: [" ".join(own[at] for at in row) for row in rows] for code, own in words.items()}


def stock_inputs(name, tokenizer, sources, target, targets=None):
    """Return the batch and `generate`'s options, as each family's own documentation makes them."""
    codes, options = KINDS[name].codes, {}
    if "en" not in codes:
        sources = [codes[target] + text for text in sources]
    else:
        tokenizer.src_lang, tokenizer.tgt_lang = codes["en"], codes[target]
        tag = (
            tokenizer.get_lang_id(target)
            if name == "m2m-100"
            else tokenizer.convert_tokens_to_ids(codes[target])
        )
        options = {"decoder_start_token_id" if name == "mbart" else "forced_bos_token_id": tag}
    batch = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
    if targets:
        batch["labels"] = batch["labels"].masked_fill(batch["labels"] == tokenizer.pad_token_id, -100)
    return batch, options


def learn_pieces(path, languages, **options):
    text = [line for code in languages for line in sentences(200, 0)[code]] + OTHER_TEXT * 20
    options |= {"vocab_size": 120, "hard_vocab_limit": False, "character_coverage": 1.0, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text), model_writer=(data := io.BytesIO()), **options
    )
    path.write_bytes(data.getvalue())
    model = sentencepiece.SentencePieceProcessor(model_proto=data.getvalue())
    return [model.id_to_piece(index) for index in range(3, len(model))]


def make_tokenizer(name, folder):
    kind, vocab = getattr(transformers, f"{KINDS[name].tokenizer}Tokenizer"), folder / "vocab.json"

    def number(*tokens):
        vocab.write_text(json.dumps({token: index for index, token in enumerate(dict.fromkeys(tokens))}))
        return str(vocab)

    if name.startswith("marian"):
        source, target = folder / "source.spm", folder / "target.spm"
        tags = filter(None, map(str.strip, KINDS[name].codes.values()))
        pieces = [*learn_pieces(source, ["en"]), *learn_pieces(target, ["de", "fr"]), *tags]
        languages = {"source_lang": "en", "target_lang": "de" if name == "marian" else "mul"}
        return kind(str(source), str(target), number("</s>", "<unk>", *pieces, "<pad>"), **languages)
    if name == "t5":
        learn_pieces(folder / "spiece.model", WORDS, pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
        return kind.from_pretrained(folder, extra_ids=4)
    model = folder / "sentencepiece.bpe.model"
    pieces = learn_pieces(model, WORDS, model_type="unigram" if "mbart" in name else "bpe")
    if name == "m2m-100":
        tokenizer = kind(number("<s>", "<pad>", "</s>", "<unk>", *pieces), str(model))
        tags = list(tokenizer.lang_token_to_id)
    else:
        tokenizer = kind.from_pretrained(folder)
        tags = NLLB_CODES if name == "nllb" else list(tokenizer.lang_code_to_id)
    tokenizer.add_special_tokens({"extra_special_tokens": tags})
    return tokenizer


def make_network(name, tokenizer):
    ids = {key: getattr(tokenizer, key) for key in ("pad_token_id", "eos_token_id")}
    first = tokenizer.pad_token_id if name.startswith(("t5", "marian")) else tokenizer.eos_token_id
    size = tokenizer.vocab_size + 108 if name == "m2m-100" else len(tokenizer)  # With its spare rows.
    shape = SHAPE | {"forced_eos_token_id": tokenizer.eos_token_id}
    if name == "t5":
        size += 5
        tasks = {f"translation_en_to_{code}": {"prefix": text} for code, text in KINDS[name].codes.items()}
        shape = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2, "dropout_rate": 0.0}
        shape["task_specific_params"] = tasks
    elif name.startswith("marian"):
        shape["activation_function"] = "swish"
    elif KINDS[name].network == "M2M100":
        shape |= {"attention_dropout": 0.0}
        del shape["forced_eos_token_id"]
    kind = getattr(transformers, f"{KINDS[name].network}Config")
    config = kind(vocab_size=size, decoder_start_token_id=first, **ids, **shape)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    if name.startswith("marian"):
        model.generation_config.bad_words_ids = [[tokenizer.pad_token_id]]
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias.normal_(std=0.5)
    return model


def publish(name, folder, seed):
    """Write the model of that name, as the Hub would have it."""
    torch.manual_seed(seed)
    (scratch := folder / "scratch").mkdir()
    tokenizer = make_tokenizer(name, scratch)
    model, targets = make_network(name, tokenizer), [code for code in KINDS[name].codes if code != "en"]
    optimizer, steps = torch.optim.Adam(model.parameters(), fused=True), 400
    for step in range(steps):
        text, target = sentences(24, step), targets[step % len(targets)]
        optimizer.param_groups[0]["lr"] = 0.012 * min((step + 1) / 20, 1, 2 - 2 * step / steps)
        model(**stock_inputs(name, tokenizer, text["en"], target, text[target])[0]).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder / name)
    make_tokenizer(name, scratch).save_pretrained(folder / name)
    (folder / name / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n\nThe maker's card.\n")
    return folder / name
