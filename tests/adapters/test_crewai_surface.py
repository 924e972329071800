import pytest

from scripts import surface


def test_the_public_surface_is_as_saved():
    if report := surface.differences("crewai"):
        pytest.fail(report, pytrace=False)
