import os
import sys
from pathlib import Path

from support.pages import watched_page
from support.processes import started

EXAMPLE = Path(__file__).parent.parent / "examples/live.py"


def test_the_week_ends_with_an_alert_and_a_rollback_on_the_page(browser, tmp_path):
    with started(sys.executable, EXAMPLE, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        try:
            link = process.stdout.readline().strip()
            assert any("The week is over" in line for line in process.stdout), process.stderr.read()
            with watched_page(browser, link) as page:
                assert "Rolled back: v2 has 0%" in page.inner_text(".rollout")
                for width in (390, 700, 900, 1300):
                    page.set_viewport_size({"width": width, "height": 900})
                    table = page.locator(".rollout .scroller")
                    assert table.evaluate("box => box.scrollWidth - box.clientWidth") == 0
                alert = page.locator(".alert").first
                assert "worse for release v2" in alert.inner_text()
                alert.locator("a").first.click()
                assert "has been refunded" in page.locator("mark").first.inner_text()
        finally:
            process.terminate()
            process.wait()
    assert (process.returncode, list(tmp_path.iterdir())) == (0, [])
