"""Real Chromium for tests. Import both fixtures: `from tests.browser import chromium, visit`."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens a URL or a file, and fails the test on a console error or a request that leaves its origin.

    Options go to Playwright's `new_context`. A test that expects errors takes them out of `visit.faults`.
    """
    contexts, faults = [], []

    def open_page(where, **options):
        url = where if isinstance(where, str) else where.as_uri()
        contexts.append(chromium.new_context(**{"viewport": LAPTOP} | options))

        def guard(route):
            asked = route.request.url
            if asked == url or (url.startswith("http") and urlsplit(asked)[:2] == urlsplit(url)[:2]):
                return route.continue_()
            faults.append(f"outside request: {asked}")
            return route.abort()

        contexts[-1].route("**/*", guard)
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.goto(url)
        return page

    open_page.faults = faults
    yield open_page
    for context in contexts:
        context.close()
    assert not faults, faults


def draw_all(page):
    """Scrolls to each chart that is not folded away, waits until it is drawn, and returns their number."""
    return page.evaluate(
        """async () => {
            const charts = [...document.querySelectorAll(".chart")].filter((box) => box.checkVisibility());
            for (const box of charts) {
                const deadline = Date.now() + 60000;
                while (!box.dataset.drawn && Date.now() < deadline) {
                    box.scrollIntoView();
                    await new Promise((done) => setTimeout(done, 20));
                }
                if (box.dataset.drawn !== "yes") throw new Error(`not drawn: ${box.ariaLabel}`);
            }
            scrollTo(0, 0);
            return charts.length;
        }"""
    )


def overflows(page):
    """Whether the page is wider than its window."""
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
