// The translation as the page shows it, for the buttons that copy it and swap the languages.
window.hubmtShown = () => document.querySelector("#translation .text")?.innerText ?? "";

document.addEventListener("click", async ({ target }) => {
  if (target.matches("#translation .copy")) {
    await navigator.clipboard.writeText(hubmtShown());
    target.textContent = "Copied";
  } else if (target.matches("#translate-file")) {
    document.querySelector("#too-large").hidden = true;
  }
});

// A file over the limit never reaches Gradio, whose own note comes only sometimes, and outlasts the file.
document.addEventListener("change", (event) => {
  const note = document.querySelector("#too-large");
  const file = event.target.files?.[0];
  if (!note || !file) return;
  note.hidden = file.size <= note.dataset.bytes;
  if (!note.hidden) {
    note.querySelector("bdi").textContent = file.name;
    event.stopPropagation();
    event.target.value = "";
  }
}, true);

// Gradio reloads the page when a lost connection comes back. So the tab remembers what was typed and chosen.
{
  const earlier = JSON.parse(sessionStorage.getItem("hubmt") ?? "[]");
  // A panel opens if it holds something that is in force again.
  window.hubmtRecall = (usual) => {
    const values = earlier.length === usual.length ? earlier : usual;
    const [, beams, glossary] = values;
    const panels = [Boolean(glossary?.trim()), beams !== usual[1]];
    return [...panels.map((open) => ({ __type__: "update", open })), ...values];
  };
  window.hubmtRemember = (values) => sessionStorage.setItem("hubmt", JSON.stringify(values));
}
