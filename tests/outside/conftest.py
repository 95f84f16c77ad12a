import pytest


@pytest.fixture
def dialect():
    return "neutron"


@pytest.fixture
def families(dialect):
    return [dialect]
