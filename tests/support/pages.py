"""Opens our pages in Chromium, and fails a test whose page errs or calls anything else."""

from contextlib import contextmanager


@contextmanager
def watched_page(browser, url, size=(1400, 900), **options):
    origin = url if url.startswith("file:") else url.partition("/?")[0]
    context = browser.new_context(viewport={"width": size[0], "height": size[1]}, **options)
    page = context.new_page()
    page.set_default_timeout(30_000)
    problems = []

    def on_request(request):
        if not request.url.startswith(origin.partition("#")[0]):
            problems.append(f"requested {request.url}")

    def on_console(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", on_request)
    page.on("console", on_console)
    try:
        page.goto(url)
        yield page
        assert page.evaluate("window.hacked") is None
        assert problems == []
    finally:
        context.close()


def cut_off(page, selector):
    """The text of each such element that runs past the screen's edge, or past its own."""
    found = page.locator(selector)
    assert found.count() > 0
    return found.evaluate_all(
        """(all) => all
            .filter((e) => [e, e.parentElement].some((box) => box.scrollWidth > box.clientWidth + 1
                && getComputedStyle(box).overflowX === "hidden")
              || e.getBoundingClientRect().right > document.documentElement.clientWidth)
            .map((e) => e.textContent)"""
    )
