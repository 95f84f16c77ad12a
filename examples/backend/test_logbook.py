import pytest
from logbook_server import logbook
from moorage_logbook import Logbook

from moorage.testing import BackendCase, BackendConformance


class TestLogbook(BackendConformance):
    @pytest.fixture
    def case(self):
        with logbook(key="right") as url:
            spec = {"secretName": "logbook", "subnet": "192.0.2.0/29"}
            yield BackendCase(Logbook, spec, {"url": url, "key": "right"}, {"url": url, "key": "wrong"})
