"""The clocks of a test. Each operator has a host's clock of its own, which may be wrong."""

import contextvars
import time
from datetime import UTC, datetime

from moorage.base import clock as product_clock
from moorage.controllers import moves

_PROCESS = contextvars.ContextVar("process", default=None)


class _Process:
    def __init__(self, host):
        self.host, self.server_clock = host, product_clock.ServerClock()


def begin_process(host):
    """Make this task, and those that it starts, a process whose clock is `host.clock_error` seconds ahead."""
    _PROCESS.set(_Process(host))


class Clocks:
    """Stands in for the `time` module in the product's clock, and for what each process knows of the server's."""

    def __init__(self):
        self.clock_error = 0
        """That of the test's own process, in which commands run."""
        self._own = _Process(self)

    def install(self, monkeypatch):
        monkeypatch.setattr(product_clock, "time", self)
        monkeypatch.setattr(product_clock, "_server", self)
        return self

    @property
    def _process(self):
        return _PROCESS.get() or self._own

    def time(self):
        return self.true_time() + self._process.host.clock_error

    def showed(self, second, sent_at):
        self._process.server_clock.showed(second, sent_at)

    def corrected(self, moment):
        return self._process.server_clock.corrected(moment)


class Clock(Clocks):
    """Lets the operator's long waits pass at once on real servers, so tests use the real defaults and race no timer."""

    def __init__(self):
        super().__init__()
        self.skipped = 0.0
        self._skips, self._created = [], {}

    def install(self, monkeypatch):
        monkeypatch.setattr(moves, "_creation_of", self._creation_of)
        return super().install(monkeypatch)

    def _creation_of(self, stored):
        """A real server's clock does not skip, so add what had been skipped when the object was created.

        Within the second of a skip, the timestamp cannot tell. So `advance` first dates what the operators have seen.
        """
        if stored.uid not in self._created:
            second = product_clock.moment_of(stored.metadata.creation_timestamp)
            skipped = sum(seconds for moment, seconds in self._skips if moment < second + 1)
            self._created[stored.uid] = datetime.fromtimestamp(second + skipped, UTC).isoformat()
        return self._created[stored.uid]

    def true_time(self):
        return time.time() + self.skipped

    def monotonic(self):
        return time.monotonic() + self.skipped

    def showed(self, second, sent_at):
        super().showed(second + self.skipped, sent_at)

    async def advance(self, seconds, operators):
        for cache in {cache for operator in operators for each in operator.controllers for cache in each.informers}:
            for stored in (each for each in cache if each.metadata.creation_timestamp):
                self._creation_of(stored)
        self.skipped += seconds
        self._skips.append((time.time(), seconds))
        for operator in operators:
            operator.advance_timers(seconds)
