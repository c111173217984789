import pytest

import kseg
from kseg.ui.samples import ASSETS


@pytest.fixture(scope="session")
def photo():
    """Small, yet with enough colours to go through the coarse cells."""
    return kseg.load(ASSETS / "coffee.jpg").pixels[::3, ::3]


def pytest_sessionfinish(session):
    """A skipped test would pass unseen, whatever broke."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
