import pytest
from playwright.sync_api import expect

from browser import PROJECTOR, Line, chromium, server, settle
from kseg.features import weights

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def address():
    with server() as (found, _):
        yield found


@pytest.fixture
def line(address):
    """Visit `at` its address, for a connection that can be cut."""
    yield (relay := Line(address))
    relay.close()


@pytest.fixture
def visit(browser, address):
    """Opens a page, and afterwards checks that it asked no other host and raised no error."""
    pages, trouble = [], []

    def open_page(path="", size=PROJECTOR, at=address, before=lambda page: None, **options):
        pages.append(page := browser.new_context(viewport=size, **options).new_page())
        page.on(
            "request",
            lambda request: (
                request.url.startswith((at, "data:", "blob:")) or trouble.append(request.url)
            ),
        )
        page.on("pageerror", lambda error: trouble.append(error))
        before(page)
        page.goto(f"{at}/{path}")
        settle(page)
        return page

    yield open_page
    for page in pages:
        if not page.is_closed():
            trouble += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert not trouble


@pytest.fixture(scope="session", autouse=True)
def networks():
    """The dashboard only offers to fetch them."""
    for network in weights.DINOV2, weights.SAM:
        weights.located(network)
