"""A real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A test fails if a script throws, the policy blocks something, or anything is asked of another host."""
    faults = []
    with browser.new_context() as context:
        opened = context.new_page()
        opened.set_default_timeout(60_000)
        opened.on("pageerror", faults.append)
        opened.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        opened.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield opened
    assert not faults


def sign_in(page, site, *authorities):
    page.goto(f"{site.url}/signin?token={site.persons_token(*authorities)}")
