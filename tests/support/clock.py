"""Lets the operator's long waits pass at once on real servers, so tests use the real defaults and race no timer."""

import time

from moorage.base import clock as product_clock


class Clock:
    def __init__(self):
        self.skipped = 0.0

    def install(self, monkeypatch):
        monkeypatch.setattr(product_clock, "time", self)
        return self

    def time(self):
        return time.time() + self.skipped

    def monotonic(self):
        return time.monotonic() + self.skipped

    async def advance(self, seconds, operators):
        self.skipped += seconds
        for operator in operators:
            operator.advance_timers(seconds)
