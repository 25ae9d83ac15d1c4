// The page. Whatever a visitor or a publisher wrote goes in as text, never as HTML.

const MOST_CHARACTERS = 5000,
  PAUSE = 150; // Milliseconds without a key, after which the text is translated.
const $ = (selector) => document.querySelector(selector);
const model = JSON.parse($("#model").textContent),
  root = new URL("./", location.href).href;

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// The worker

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" }),
  waiting = new Map();
let calls = 0;
const call = (method, given) =>
  new Promise((resolve, reject) => {
    waiting.set(++calls, { resolve, reject });
    worker.postMessage({ id: calls, method, given });
  });
worker.onmessage = ({ data: { id, result, failure, share } }) => {
  if (!id) return showProgress(share);
  if (failure) waiting.get(id).reject(Object.assign(new Error(failure.message), failure));
  else waiting.get(id).resolve(result);
  waiting.delete(id);
};
worker.onerror = ({ message }) => {
  // Without a message, one of its files has not arrived.
  const error = Object.assign(new Error(message), {
    kind: !message ? "broken" : /memory|alloc/i.test(message) ? "memory" : "failed",
  });
  for (const { reject } of waiting.values()) reject(error);
};
const ready = call("open", { root, files: model.files });

let isUsed = false;

async function ask(method, options) {
  isUsed = true;
  await ready;
  return call("ask", [method, options]);
}

/** The options are those of `translate` in Python. The languages are the menus' unless one is given. */
async function translateWithConfidence(texts, options = {}) {
  if (!Array.isArray(texts) || texts.some((text) => typeof text !== "string"))
    throw new TypeError("Give a list of texts.");
  const [source_lang, target_lang] = options.source_lang || options.target_lang ? [] : pair.codes;
  return ask("translate", {
    source_lang,
    target_lang,
    ...options,
    texts: texts.map((text) => text.toWellFormed()),
  });
}
const translate = async (texts, options) =>
  (await translateWithConfidence(texts, options)).map((one) => one.translation);
window.hubmt = { translate, translateWithConfidence };

// What the visitor keeps on this device. Where the browser stores nothing, it lasts until the page is closed.

const unstored = new Map();

function recall(name) {
  try {
    return unstored.get(name) ?? JSON.parse(localStorage.getItem(`hubmt 1 ${root} ${name}`));
  } catch {
    return null;
  }
}

function remember(name, value) {
  try {
    localStorage.setItem(`hubmt 1 ${root} ${name}`, JSON.stringify(value));
    unstored.delete(name);
  } catch {
    unstored.set(name, value);
  }
}

// Labels

let labels = model.labels;
const label = (key) => (Object.hasOwn(labels, key) ? labels[key] : key);
/** The label's parts, with the words in place of its `{}`. */
const filled = (key, words) =>
  label(key)
    .split("{}")
    .flatMap((part, at) => (at ? [element("bdi", {}, words), part] : [part]));

function showLabels() {
  Object.assign(document.documentElement, { lang: label("language"), dir: label("direction") });
  for (const one of document.querySelectorAll("[data-label]")) one.textContent = label(one.dataset.label);
  for (const one of document.querySelectorAll("[data-name]"))
    one.setAttribute("aria-label", label(one.dataset.name));
  $("#source").placeholder = label("hint");
  $("#translation").dataset.hint = label("translation");
  const said = (text) => element("bdi", {}, label(text)),
    sign = model.titleSigns[label("direction")] ?? " ";
  $("h1").replaceChildren(...model.title.flatMap((name) => [sign, said(name)]).slice(1));
  document.title = $("h1").textContent;
  $("#purpose").replaceChildren(said(`${label(model.purpose)} ${label(model.quality)}`));
  $("#facts").replaceChildren(
    ...model.facts.flatMap(([title, notes]) => [
      element("h2", {}, label(title)),
      element("ul", {}, ...notes.map((note) => element("li", {}, said(note)))),
    ]),
  );
}

// Loading

function showProgress(share) {
  const text = label(share < 1 ? "downloading" : "starting");
  if ($("#loading label").textContent !== text) $("#loading label").textContent = text;
  $("#progress").value = share;
}

async function showFailure(error) {
  $("#loading").hidden = true;
  $("#failure").hidden = false;
  $("#failure p").textContent = label(error.kind ?? "failed");
  $("#failure small").textContent = error.message;
  const stored = await call("storedPage").catch(() => "");
  $("#stored").hidden = !stored || stored.includes(model.folders[0]);
}

async function keepForOffline() {
  try {
    await navigator.serviceWorker.register("service-worker.js");
    await navigator.serviceWorker.ready;
    return await call("adopt", { folders: model.folders, loose: model.loose });
  } catch {
    return false;
  }
}

// Languages

const pairOf = (source, target) =>
  model.pairs.find(({ codes }) => codes[0] === source && codes[1] === target);
let pair = pairOf(...(recall("pair") ?? [])) ?? model.pairs[0];

function choose(chosen) {
  remember("pair", (pair = chosen).codes);
  const reachable = model.pairs.filter(({ codes }) => codes[0] === pair.codes[0]);
  [
    [$("#from"), model.pairs],
    [$("#to"), reachable],
  ].forEach(([menu, pairs], side) => {
    const names = new Map(pairs.map(({ codes, names }) => [codes[side], label(names[side])]));
    menu.replaceChildren(
      ...[...names].sort((a, b) => a[1].localeCompare(b[1])).map(([code, name]) => new Option(name, code)),
    );
    menu.value = pair.codes[side];
  });
  $("#languages").hidden = model.pairs.length === 1;
  $("#swap").disabled = !pairOf(...pair.codes.toReversed());
  [$("#source").lang, $("#translation").lang] = [$("#corrected").lang, $("#correction").lang] = pair.tags;
  $("#glossary").value = recall(`glossary ${pair.file}`) ?? "";
  showCorrections();
  update();
}

// Translating

let shown = null,
  isBusy = false,
  timer;

function question() {
  const corrections = Object.fromEntries(recall(`corrections ${pair.file}`) ?? []);
  return {
    text: $("#source").value.toWellFormed(),
    pair: pair.codes,
    glossary: $("#glossary").value.toWellFormed(),
    corrections,
  };
}

/** One question is under way at a time, and only the answer to what is on the page counts as current. */
async function update() {
  const asked = question(),
    { text } = asked,
    isEmpty = !text.trim();
  $("#clear").hidden = !text;
  $("#examples").hidden = !isEmpty || pair.codes[0] !== model.pairs[0].codes[0];
  if (isEmpty) return show(null, []);
  if (text.length > MOST_CHARACTERS) return show(null, [filled("too_long", MOST_CHARACTERS)]);
  markStale();
  if (isBusy) return;
  isBusy = true;
  try {
    const answer = await ask("show", asked);
    isBusy = false;
    if (JSON.stringify(question()) !== JSON.stringify(asked)) return update();
    clearTimeout(timer); // It would ask the same again, and disable the buttons under the visitor's finger.
    $("#failure").hidden = true;
    show({ ...answer, source: text }, notesOn(answer));
  } catch (error) {
    isBusy = false;
    show(null, []);
    showFailure(error);
  }
}

function markStale() {
  $("#result").setAttribute("aria-busy", true);
  $("#copy").disabled = $("#correct").disabled = true;
}

function notesOn({ origin, isDoubtful, problems, badLine }) {
  const about = ({ kind, text }) =>
    filled(`problem_${kind}` in labels ? `problem_${kind}` : "problem", element("q", {}, text));
  const notes = problems.map(about);
  if (isDoubtful) notes.unshift([label("doubtful")]);
  if (origin === "memory") notes.push([label("corrected")]);
  if (badLine) notes.push(filled("bad_line", badLine));
  return notes;
}

function show(answer, notes) {
  shown = answer;
  const pieces = answer?.pieces.map(([text, mark]) =>
    mark ? element("mark", { className: mark }, text) : text,
  );
  $("#translation").replaceChildren(...(pieces ?? []));
  $("#notes").replaceChildren(...notes.map((parts) => element("li", {}, ...parts)));
  $("#result").removeAttribute("aria-busy");
  $("#tools").hidden = !answer;
  $("#copy").disabled = $("#correct").disabled = false;
  $("#done").textContent = "";
}

function updateSoon() {
  markStale();
  clearTimeout(timer);
  timer = setTimeout(update, PAUSE);
}

function enter(text) {
  $("#source").value = text;
  $("#source").focus();
  update();
}

// Corrections: pairs of a source and its translation, oldest first.

function changeCorrections(source, ...added) {
  const name = `corrections ${pair.file}`;
  remember(name, [...(recall(name) ?? []).filter((one) => one[0] !== source), ...added]);
  $("#not-kept").hidden = !unstored.has(name);
  $("#corrections").open ||= unstored.has(name);
  showCorrections();
  return update();
}

function showCorrections() {
  const corrections = recall(`corrections ${pair.file}`) ?? [];
  const row = ([source, translation], index) => {
    const texts = [source, translation].map((text, side) =>
      element("p", { dir: "auto", lang: pair.tags[side] }, text),
    );
    const remove = element("button", {}, label("delete"));
    remove.setAttribute("aria-describedby", (texts[0].id = `source-${index}`));
    remove.onclick = () => {
      changeCorrections(source);
      $(corrections.length > 1 ? "#corrections summary" : "#source").focus();
    };
    return element("li", {}, element("div", {}, ...texts), remove);
  };
  $("#corrections").hidden = !corrections.length;
  $("#count").textContent = corrections.length;
  $("#corrections ul").replaceChildren(...corrections.map(row));
}

function saveCorrections() {
  const [from, to] = pair.keys;
  const line = ([source, translation]) =>
    `${JSON.stringify({ [from]: source, [to]: translation, version: 1 })}\n`;
  const href = URL.createObjectURL(
    new Blob(recall(`corrections ${pair.file}`).map(line), { type: "application/jsonl" }),
  );
  element("a", { href, download: pair.file }).click();
}

// Events

$("#source").oninput = updateSoon;
$("#glossary").oninput = () => {
  remember(`glossary ${pair.file}`, $("#glossary").value);
  updateSoon();
};
$("#clear").onclick = () => enter("");
$("#from").onchange = $("#to").onchange = () => {
  const source = $("#from").value,
    others = model.pairs.filter(({ codes }) => codes[0] === source);
  choose(pairOf(source, $("#to").value) ?? pairOf(source, pair.codes[0]) ?? others[0]);
};
$("#swap").onclick = () => {
  if (shown && !$("#result").hasAttribute("aria-busy")) $("#source").value = shown.text;
  choose(pairOf(...pair.codes.toReversed()));
};
$("#copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText(shown.text);
    $("#done").textContent = label("copied");
  } catch {
    getSelection().selectAllChildren($("#translation"));
    $("#done").textContent = label("not_copied");
  }
};
$("#correct").onclick = () => {
  $("#corrected").textContent = shown.source;
  $("#correction").value = shown.text;
  $("#correction").setCustomValidity("");
  $("dialog").showModal();
};
$("#correction").oninput = () => $("#correction").setCustomValidity("");
$("#keep").onclick = async (event) => {
  const source = shown.source.trim(),
    translation = ($("#correction").value = $("#correction").value.toWellFormed().trim());
  if (!translation) return; // The form asks for one.
  event.preventDefault();
  const tried = await ask("show", { ...question(), text: source, corrections: { [source]: translation } });
  if (tried.origin !== "memory") {
    $("#correction").setCustomValidity(label("bad_correction"));
    return $("#correction").reportValidity();
  }
  $("dialog").close();
  await changeCorrections(source, [source, translation]);
  $("#correct").focus();
};
$("#save").onclick = saveCorrections;
$("#retry").onclick = () => location.reload();
$("#stored").onclick = () => location.replace("?stored");
$("#examples").append(
  ...model.examples.map((text) => element("button", { dir: "auto", onclick: () => enter(text) }, text)),
);

// The publisher may have translated the labels since the export. A slip in that file leaves them as they were.
ready.catch(() => {});
const edited = await fetch("labels.json", { cache: "no-cache" })
  .then((response) => response.json())
  .catch(console.warn);
labels = {
  ...labels,
  ...Object.fromEntries(Object.entries(edited ?? {}).filter(([, text]) => text && typeof text === "string")),
};
showLabels();
showProgress($("#progress").value);
choose(pair);
$("#waiting").remove();
$("main").hidden = false;
try {
  await ready;
  $("#loading").hidden = true;
  // The browser compiles as it goes, so the first sentence takes longest. It need not be the visitor's.
  setTimeout(() => isUsed || translate(["A b, c. D 1."]), PAUSE);
  const isKept = await keepForOffline();
  // The Hub shows a Space in a frame of its own site, which does not open offline.
  $("#alone").hidden = top === self;
  $("#privacy").textContent = label(top !== self ? "private" : isKept ? "offline" : "online");
} catch (error) {
  showFailure(error);
}
