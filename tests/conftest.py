import shutil

import pytest

from halfmax.files import read_curves


@pytest.fixture
def read(tmp_path):
    """The curves of a file with this text."""

    def read(text, **options):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return read_curves(tmp_path / "data.csv", **options)

    return read


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """For r.html. Any error in the page, or any request but for the page itself, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1300, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.partition("#")[0].endswith("/r.html") or faults.append(request.url))
    yield page
    page.close()
    assert not faults
