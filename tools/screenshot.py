"""Take the README's picture of the demo site: `make screenshot`. It needs Chromium on PATH."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import memkit

PICTURE = Path(__file__).parent.parent / "site/images/home.png"
DAY = "2026-12-25"
"""Just after the demo's last change, so that the picture is the same whenever it is taken."""


def main():
    browser = shutil.which("chromium") or sys.exit("Chromium is not on PATH.")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        site = Path(scratch, "site")
        memkit.build(memkit.demo(), site, now=DAY)
        chromium = playwright.chromium.launch(executable_path=browser)
        page = chromium.new_page(viewport={"width": 1280, "height": 800})
        page.goto((site / "index.html").as_uri())
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
