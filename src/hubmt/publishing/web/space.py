"""The page as a static Space, which the Hub hosts for free."""

from pathlib import Path

import yaml

from hubmt.messages import HubmtError, say
from hubmt.publishing.hub import Repository
from hubmt.publishing.metadata import head_and_text, parsed
from hubmt.publishing.web.page import RECORD, SUBFOLDER, Page, earlier_labels


def publish_page(page: Page, folder: Path, name: str, home: Repository) -> str:
    """Return the address. The README and the labels of an earlier page stay the user's."""
    with Repository(name, "space", sdk="static") as space:
        space.open(home.private)
        found, readme = space.files(), space.fetch_text("README.md")
        if (sdk := (parsed(head_and_text(readme)[0]) or {}).get("sdk", "static")) != "static":
            raise HubmtError(f"{space.url} is a {sdk} Space. Give --static-space another name.")
        page.write(folder, earlier_labels(space.fetch, space.url))
        if RECORD not in found or not readme:
            settings = {
                "title": " to ".join(page.about.languages) + " translation",
                "emoji": "🌍",
                "sdk": "static",
                "app_file": "index.html",
                "models": [home.name],
            }
            head = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
            text = f"`{home.name}` as a page that translates on the visitor's own device, made with hubmt."
            (folder / "README.md").write_bytes(f"---\n{head}---\n\n{text}\n".encode())
        if RECORD not in found and "index.html" in found and not space.is_new:
            say(f"note: the page in {space.url} is replaced. The Space's history keeps the earlier one.")
        earlier = tuple(path for path in found if SUBFOLDER.fullmatch(path.partition("/")[0]))
        space.commit(folder, f"Show {home.name} as a static page", replaced=earlier)
    return space.url
