import pytest


@pytest.fixture
def dialect():
    return "sets"
