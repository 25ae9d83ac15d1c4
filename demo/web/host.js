// What engine.py asks of the browser: the search, the tokenizer, the sentence splitter and patterns.

import { Runtime } from "./network.js";
import { compile } from "./patterns.js";
import { Search } from "./search.js";
import { openTokenizer } from "./tokenizer.js";

export const text = (bytes) => new TextDecoder().decode(bytes);
// From the bytes that were checked, whatever type the server gives such a file.
export const load = (bytes) => import(URL.createObjectURL(new Blob([bytes], { type: "text/javascript" })));
const inJson = (call) => (given) => JSON.stringify(call(JSON.parse(given)));

/** `files` has the bytes of the export's files, by name. */
export async function openHost(files) {
  const settings = JSON.parse(text(files["settings.json"]));
  const [onnx, tokenizers, splitter] = await Promise.all(
    ["ort-wasm-simd-threaded.mjs", "tokenizers.min.mjs", "sentencex_wasm.js"].map((name) =>
      load(files[name]),
    ),
  );
  const [runtime] = await Promise.all([
    Runtime.open(onnx.default, files["ort-wasm-simd-threaded.wasm"], files["weights.bin"]),
    splitter.default({ module_or_path: files["sentencex_wasm_bg.wasm"] }),
  ]);
  const search = new Search(runtime, files["encoder.onnx"], files["decoder.onnx"], settings);
  runtime.wasm.unmountExternalData(); // The sessions have their own copy of the weights.
  const tokenizer = openTokenizer(tokenizers.Tokenizer, JSON.parse(text(files["tokenizer.json"])));
  return {
    compile,
    sentences: (language, line) => JSON.stringify(splitter.get_sentence_boundaries(language, line)),
    tokens: () => JSON.stringify(tokenizer.tokens),
    normalize: tokenizer.normalize,
    encode: inJson((texts) => texts.map(tokenizer.encode)),
    decode: inJson((rows) => rows.map(tokenizer.decode)),
    search: inJson((asked) => search.run(...asked)),
  };
}
