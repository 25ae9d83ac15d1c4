// Runs the model, off the page's thread: hubmt's own Python in Pyodide, and the network in ONNX Runtime.

import { load, openHost, text } from "./host.js";
import { BrokenDownload, Store } from "./store.js";

let store, answer;

const SNAPSHOT = new URL("python-memory", import.meta.url).href;

/** Setting up takes seconds, so Python's memory is stored after the first time, before it has seen any text. */
async function openPython(files, snapshot, host) {
  const [{ loadPyodide }, module] = await Promise.all([
    load(files["pyodide.mjs"]),
    load(files["pyodide.asm.mjs"]),
  ]);
  const indexURL = "https://pyodide.invalid/",
    online = fetch;
  // Pyodide takes its two large files only by address.
  self.fetch = async (url, options) =>
    String(url).startsWith(indexURL)
      ? new Response(files[String(url).slice(indexURL.length)], {
          headers: { "Content-Type": "application/wasm" },
        })
      : online(url, options);
  // It would only log a failure to start, such as a lack of memory, and then wait for ever.
  const failure = new Promise((_, reject) => {
    const { instantiateStreaming } = WebAssembly;
    WebAssembly.instantiateStreaming = (...given) => instantiateStreaming(...given).catch(reject);
  });
  // It makes no room for a snapshot that has outgrown its first memory.
  const createPyodideModule = async (settings) => {
    const made = await module.default(settings);
    if (settings.INITIAL_MEMORY > made.HEAP8.length) made.growMemory(settings.INITIAL_MEMORY);
    return made;
  };
  const started = async (options) => {
    const lockFileContents = text(files["pyodide-lock.json"]);
    const loading = loadPyodide({
      indexURL,
      lockFileContents,
      createPyodideModule,
      ...options,
    });
    const python = await Promise.race([loading, failure]);
    python.FS.writeFile("/hubmt.zip", files["hubmt.zip"]);
    return python;
  };
  const restored = snapshot && (await started({ _loadSnapshot: snapshot }).catch(console.warn));
  const python = restored || (await started({ _makeSnapshot: true }));
  const functions = await host,
    run = (code) => python.runPython(code);
  const connect = () => {
    python.globals.set("functions", functions);
    run("boot.connect(functions); del functions");
  };
  if (!restored) {
    for (const name of ["settings.json", "checks.json"])
      if (files[name]) python.FS.writeFile(name, files[name]);
    run("import sys; sys.path.insert(0, '/hubmt.zip'); from hubmt.demo.web import boot");
    connect();
    run("answer = boot.start(); boot.disconnect()");
    try {
      if (store.isWhole) await store.write(SNAPSHOT, python.makeMemorySnapshot());
    } catch (error) {
      console.warn(error); // The next visit only starts more slowly.
    }
  }
  connect();
  return python.globals.get("answer");
}

const methods = {
  async open({ root, files: listed }) {
    store = await Store.open(root);
    const report = (share) => postMessage({ share });
    const [files, snapshot] = await Promise.all([store.gather(listed, report), store.read(SNAPSHOT)]);
    const host = openHost(files);
    [answer] = await Promise.all([openPython(files, snapshot, host), host]);
    for (const name in files) delete files[name];
  },
  adopt: ({ folders, loose }) => store.adopt(folders, loose),
  storedPage: () => store.page(),
  ask: (question) => JSON.parse(answer(JSON.stringify(question))),
};

/** `kind` is the label that explains it. Python's last line says what went wrong. */
function described(error) {
  const message = String(error).trim().split("\n").at(-1);
  if (error instanceof BrokenDownload) return { kind: "broken", message: error.message };
  if (/out of memory|MemoryError|alloc|\bOOM\b|WebAssembly.Memory/i.test(message))
    return { kind: "memory", message };
  return { kind: /CompileError|SyntaxError/.test(message) ? "old" : "failed", message };
}

onmessage = async ({ data: { id, method, given } }) => {
  try {
    postMessage({ id, result: await methods[method](given) });
  } catch (error) {
    console.error(error);
    postMessage({ id, failure: described(error) });
  }
};
