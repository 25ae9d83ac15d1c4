"""Retake the README's picture with Chromium: `python scripts/demo_picture.py`, from the root."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

TEXT = "A man is playing the guitar in the park.\nThe quorum ratified the amendment."
PICTURE = Path("docs/plots/demo.png")

if __name__ == "__main__":
    command, environment = (
        [str(Path(sys.executable).parent / "hubmt"), "demo"],
        os.environ | {"PYTHONUNBUFFERED": "1"},
    )
    with (
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as demo,
        sync_playwright() as run,
    ):
        try:
            address = next(
                found[0] for line in demo.stdout or () if (found := re.search(r"http://\S+", line))
            )
            page = run.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.route(lambda url: not url.startswith(address), lambda route: route.abort())
            page.set_viewport_size({"width": 1060, "height": 640})
            page.goto(address)
            page.locator("#source textarea").fill(TEXT)
            page.get_by_role("button", name="Translate", exact=True).click()
            page.locator("#translation .text").wait_for()
            page.screenshot(path=PICTURE, animations="disabled")
        finally:
            demo.kill()
