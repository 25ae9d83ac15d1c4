"""Retake the README's picture of the static page: `python scripts/phone_picture.py`, from the root."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory
from threading import Thread

from demo_picture import PICTURE, TEXT
from playwright.sync_api import sync_playwright

import hubmt

if __name__ == "__main__":
    with TemporaryDirectory() as folder, sync_playwright() as run:
        hubmt.export("en-de", format="web", output_dir=folder)
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
        Thread(target=server.serve_forever, daemon=True).start()
        browser = run.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 320, "height": 600})
        page.set_default_timeout(120_000)
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.locator("#source").fill(TEXT)
        for ready in ("#privacy:not(:empty)", "#tools"):
            page.locator(ready).wait_for()
        page.screenshot(path=PICTURE.with_name("phone.png"), full_page=True, animations="disabled")
