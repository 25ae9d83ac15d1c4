// The translation as the page shows it, for the buttons that copy it and swap the languages.
window.hubmtShown = () => document.querySelector("#translation .text")?.innerText ?? "";

document.addEventListener("click", async ({ target }) => {
  if (target.matches("#translation .copy")) {
    await navigator.clipboard.writeText(hubmtShown());
    target.textContent = "Copied";
  }
});

// Gradio's button does not always say that it has dropped a file that is over its limit.
document.addEventListener("change", ({ target }) => {
  const note = document.querySelector("#too-large");
  if (note && target.type === "file") note.hidden = !(target.files[0]?.size > note.dataset.bytes);
}, true);

// Gradio reloads the page when a lost connection comes back. So the tab remembers what was typed and chosen.
{
  const earlier = JSON.parse(sessionStorage.getItem("hubmt") ?? "[]");
  window.hubmtRecall = (usual) => (earlier.length === usual.length ? earlier : usual);
  window.hubmtRemember = (values) => sessionStorage.setItem("hubmt", JSON.stringify(values));
}
