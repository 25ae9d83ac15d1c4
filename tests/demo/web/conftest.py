"""Exports on a static server, and a browser to look at them."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright
from servers import QUIET

import hubmt


class Site(ThreadingHTTPServer):
    """It answers nothing while it `is_down`, and changes the files that are named in `faults`."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}/"
        self.is_down, self.faults, self.asked = False, {}, []
        (folder / "index.html").write_text("<!doctype html><title>Blank</title>")
        Thread(target=self.serve_forever, daemon=True).start()

    def export(self, model, name):
        hubmt.export(model, format="web", output_dir=self.folder / name)
        return f"{self.url}{name}/"


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")  # Or the browser's own cache could pass for the page's.
        super().end_headers()

    def handle(self):
        if not self.server.is_down:
            super().handle()

    def copyfile(self, source, stream):
        self.server.asked.append(self.path)
        stream.write(self.server.faults.get(self.path.rpartition("/")[2], bytes)(source.read()))


@pytest.fixture(scope="module")
def site(npm, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site
        site.shutdown()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        expect.set_options(timeout=120_000)
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def stored(root, tmp_path_factory):
    """Folders that releases stored. `several` translates between English and German, both ways."""
    shutil.unpack_archive(
        root / "tests/stored/1c29a86/folders.tar.xz", folder := tmp_path_factory.mktemp("old")
    )
    return folder
