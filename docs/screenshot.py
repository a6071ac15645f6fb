"""Remakes report.png from the example logs: `.venv/bin/python docs/screenshot.py`."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent


def photograph(report: Path) -> bytes:
    with sync_playwright() as playwright:
        path = os.environ.get("KEPTWORD_CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1400, "height": 960})
        page.goto(report.as_uri())
        page.get_by_role("button", name="shop-02").click()
        page.locator("mark.fail").wait_for()
        page.evaluate("document.activeElement.blur()")
        return page.screenshot(full_page=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        verify = ["verify", "examples/logs", "--out", str(run), "--fail-on", "never"]
        subprocess.run([sys.executable, "-m", "keptword", *verify], cwd=DOCS.parent, check=True)
        image = Image.open(io.BytesIO(photograph(run / "report.html"))).convert("RGB")
    # A palette makes the file a third of the size.
    small = image.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    small.save(DOCS / "report.png", optimize=True)


if __name__ == "__main__":
    main()
