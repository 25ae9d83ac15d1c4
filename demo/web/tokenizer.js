// The model's vocabulary through Hugging Face's JavaScript tokenizers, set to give the ids that Python's give.

const WORD = String.raw`\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}`;
const AS_IN_PYTHON = {
  // The library's own takes only ASCII for a word.
  Whitespace: {
    type: "Split",
    pattern: { Regex: `[${WORD}]+|[^${WORD}\\p{White_Space}]+` },
    behavior: "Removed",
    invert: true,
  },
  // Python's puts no space before an empty text.
  Prepend: { type: "Replace", pattern: { Regex: String.raw`\A(?=[\s\S])` }, content: " " },
  // Python's lowers letter by letter, and so never writes a final sigma.
  Lowercase: {
    type: "Sequence",
    normalizers: [{ type: "Replace", pattern: { String: "Σ" }, content: "σ" }, { type: "Lowercase" }],
  },
};

export function openTokenizer(Tokenizer, stored) {
  const special = new Set(stored.added_tokens.filter((token) => token.special).map((token) => token.id));
  for (const steps of [stored.normalizer.normalizers ?? [], stored.pre_tokenizer.pretokenizers ?? []]) {
    steps.forEach((step, index) => (steps[index] = AS_IN_PYTHON[step.type] ?? step));
  }
  // With no added tokens, a typed "</s>" is text.
  const tokenizer = new Tokenizer({ ...stored, added_tokens: [] }, { clean_up_tokenization_spaces: false });
  const tokens = [...tokenizer.model.vocab];
  for (const { id, content } of stored.added_tokens) tokens[id] = content;
  return {
    tokens,
    normalize: (text) => tokenizer.normalizer(text),
    encode: (text) => tokenizer.encode(text, { add_special_tokens: false }).ids,
    decode(ids) {
      const written = ids.filter((id) => !special.has(id));
      return written.length ? tokenizer.decode(written) : "";
    },
  };
}
