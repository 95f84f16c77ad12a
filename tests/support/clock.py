"""Lets the operator's long waits pass at once, so tests use the real defaults and race no timer."""

import time

from moorage.address_sets import sightings
from moorage.backends import connection
from moorage.kube import timing
from moorage.lifecycle import arrivals, evidence
from moorage.lifecycle.outside import setbacks, state


class Clock:
    def __init__(self):
        self.skipped = 0.0

    def install(self, monkeypatch):
        for module in (arrivals, connection, evidence, setbacks, sightings, state, timing):
            monkeypatch.setattr(module, "time", self)
        return self

    def time(self):
        return time.time() + self.skipped

    def monotonic(self):
        return time.monotonic() + self.skipped
