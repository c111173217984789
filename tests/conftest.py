import pytest

import kseg
from kseg.ui.samples import ASSETS


@pytest.fixture(scope="session")
def photo():
    """Small, yet with enough colours to go through the coarse cells."""
    return kseg.load(ASSETS / "coffee.jpg").pixels[::3, ::3]
