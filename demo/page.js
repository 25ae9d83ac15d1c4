// The translation as the page shows it, for the buttons that copy it and swap the languages.
window.hubmtShown = () => document.querySelector("#translation .text")?.innerText ?? "";

document.addEventListener("click", async ({ target }) => {
  if (target.matches("#translation .copy")) {
    await navigator.clipboard.writeText(hubmtShown());
    target.textContent = "Copied";
  }
});

// Gradio's button drops a file that is over its limit, and says nothing.
document.addEventListener("change", ({ target }) => {
  const note = document.querySelector("#too-large");
  if (note && target.type === "file") note.hidden = !(target.files[0]?.size > note.dataset.bytes);
}, true);

// Gradio reloads the page when a lost connection comes back. So the tab remembers what was typed.
{
  const boxes = () => document.querySelectorAll("#source textarea, #glossary textarea");
  const key = (box) => `hubmt ${box.closest("#source, #glossary").id}`;
  const filled = new WeakSet();
  addEventListener("pagehide", () => boxes().forEach((box) => sessionStorage.setItem(key(box), box.value)));
  new MutationObserver(() => {
    for (const box of boxes()) {
      if (filled.has(box)) continue;
      filled.add(box);
      const typed = sessionStorage.getItem(key(box));
      sessionStorage.removeItem(key(box));
      if (typed && !box.value) {
        box.value = typed;
        box.dispatchEvent(new Event("input", { bubbles: true }));
      }
    }
  }).observe(document.documentElement, { childList: true, subtree: true });
}
