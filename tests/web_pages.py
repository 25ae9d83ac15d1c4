"""The texts that the static page is compared on, and its functions as Python can call them."""

import json
from pathlib import Path

VECTORS = json.loads((Path(__file__).parent / "demo/web/vectors.json").read_bytes())
FAULTS = (Path(__file__).parent / "translation/faulty-inputs.jsonl").read_text(encoding="utf-8")
VECTORS += [json.loads(line)["source"] for line in FAULTS.splitlines()]
OPEN = """async (url) => {
    const page = new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html"), files = {};
    const model = JSON.parse(page.querySelector("#model").textContent);
    for (const { path } of model.files.filter(({ path }) => !/pyodide|python/.test(path))) {
        files[path.split("/")[1]] = new Uint8Array(await (await fetch(url + path)).arrayBuffer());
    }
    window.host = await (await import(`${url}${model.folders[0]}/host.js`)).openHost(files);
}"""


class Host:
    """host.js of the export at `url`, in a blank page."""

    def __init__(self, page, url, site):
        self.page = page
        page.goto(site.url)
        page.evaluate(OPEN, url)

    def __getattr__(self, name):
        return lambda *given: self.page.evaluate(f"(given) => host.{name}(...given)", list(given))
