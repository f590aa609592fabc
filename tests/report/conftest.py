"""A real browser for the reports."""

import shutil

import pytest


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("no Chromium or Chrome is on PATH")
    with api.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's report, offline. The test fails on any console message, dialog or further request."""
    context = browser.new_context(offline=True, viewport={"width": 900, "height": 900})
    page, events, file = context.new_page(), [], tmp_path / "report.html"
    for event in ("console", "pageerror", "dialog"):
        page.on(event, events.append)
    page.on("request", lambda request: request.url == file.as_uri() or events.append(request.url))

    def show(result):
        result.report(file)
        page.goto(file.as_uri())
        return page

    yield show
    context.close()
    assert not events
