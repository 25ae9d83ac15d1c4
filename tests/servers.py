"""Start a real server, and look at it in a real browser."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from processes import Python

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def listening(process):
    return [one.laddr for one in psutil.Process(process.pid).net_connections() if one.status == "LISTEN"]


@contextmanager
def serving(arguments, folder, python=None, **environment):
    """Start a server, and give its address and its process once it answers. A `python` is started afresh."""
    environment = (
        os.environ | {"GRADIO_TEMP_DIR": str(folder / "gradio"), "PYTHONUNBUFFERED": "1"} | environment
    )
    with (
        (log := folder / "log").open("w") as output,
        subprocess.Popen([python, *arguments], cwd=folder, env=environment, stdout=output, stderr=output)
        if python
        else Python(*arguments, cwd=folder, env=environment, log=log) as process,
    ):
        try:
            deadline = time.monotonic() + 180
            while "Running on" not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            [(host, port)] = listening(process)
            assert host == "127.0.0.1"
            yield f"http://{host}:{port}", process
        finally:
            process.kill()


@contextmanager
def browser_at(demo):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.route(lambda url: not url.startswith(demo), lambda route: route.abort())
        page.set_viewport_size({"width": 375, "height": 800})
        expect.set_options(timeout=15_000)
        page.goto(demo)
        yield page
