"""Translate stdin with the model folder in argv, by `AutoModel` or by the pipeline."""

import sys

sys.modules["hubmt"] = None  # type: ignore[assignment]  # Any import of it now fails, installed or not.

from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, pipeline  # noqa: E402

folder, sentences = sys.argv[1], sys.stdin.read().splitlines()
if sys.argv[2] == "pipeline":
    translate = pipeline("translation", folder, trust_remote_code=True)  # type: ignore[call-overload]
    print(*(one["translation_text"] for one in translate(sentences)), sep="\n")
    sys.exit()

tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
model = AutoModel.from_pretrained(folder, trust_remote_code=True)
assert type(AutoModelForSeq2SeqLM.from_pretrained(folder, trust_remote_code=True)) is type(model)
assert (
    model(**tokenizer(sentences[:2], text_target=sentences[:2], return_tensors="pt", padding=True)).loss > 0
)
assert tokenizer("a </s> b").input_ids.count(tokenizer.eos_token_id) == 1

for start in range(0, len(sentences), 100):
    inputs = tokenizer(sentences[start : start + 100], return_tensors="pt", padding=True)
    print(*tokenizer.batch_decode(model.generate(**inputs, num_beams=5), skip_special_tokens=True), sep="\n")
