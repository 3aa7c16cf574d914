"""Chromium, for the tests of pages."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

needs_chromium = pytest.mark.skipif(
    not shutil.which("chromium"), reason="chromium is not installed"
)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def quiet_page(browser, **options):
    """It may raise no error, and reach no other host."""
    page, trouble = browser.new_page(**options), []
    for event in ("dialog", "pageerror"):
        page.on(event, trouble.append)
    elsewhere = re.compile(r"^https?://(?!127\.0\.0\.1:)")
    page.route(elsewhere, lambda route: (trouble.append(route.request.url), route.abort()))
    yield page
    page.close()
    assert not trouble
