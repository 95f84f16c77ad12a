"""An event loop that can run on virtual time: whenever nothing is ready, the clock jumps to the next timer."""

import asyncio
import contextlib
import selectors

from tests.support.clock import Clocks

_TICK = 1e-6
"""Each turn of the loop takes this long. On a clock that stood still, a rounding remainder could spin for ever."""
_LONGEST_RUN = 50 * 365 * 86400
_EPOCH = 1_800_000_000


class Stuck(AssertionError):
    pass


class _Selector(selectors.DefaultSelector):
    virtual_now = None

    def select(self, timeout=None):
        if self.virtual_now is None:
            return super().select(timeout)
        if timeout is None or self.virtual_now > _LONGEST_RUN:
            raise Stuck("the simulation waits for something that never happens")
        self.virtual_now += max(timeout, _TICK)
        return []


class Loop(asyncio.SelectorEventLoop):
    """Outside `on_virtual_time` it is an ordinary loop, so tests on real servers can share it."""

    def __init__(self):
        self._switch = _Selector()
        super().__init__(self._switch)

    @contextlib.contextmanager
    def on_virtual_time(self):
        """Start the clock at zero. Real timers are set aside, so that a run does not depend on what ran before.

        The loop must not be running when the block begins or ends.
        """
        real, before = (self._scheduled, self._timer_cancelled_count), asyncio.all_tasks(self)
        self._scheduled, self._timer_cancelled_count, self._switch.virtual_now = [], 0, 0.0
        try:
            yield VirtualClock(self)
        finally:
            for task in asyncio.all_tasks(self) - before:
                task.cancel()
            (self._scheduled, self._timer_cancelled_count), self._switch.virtual_now = real, None

    def time(self):
        return super().time() if self._switch.virtual_now is None else self._switch.virtual_now

    def run_in_executor(self, executor, function, *arguments):
        if self._switch.virtual_now is None:
            return super().run_in_executor(executor, function, *arguments)
        done = self.create_future()
        done.set_result(function(*arguments))
        return done

    def _write_to_self(self):
        if self._switch.virtual_now is None:
            super()._write_to_self()


class Policy(asyncio.DefaultEventLoopPolicy):
    def new_event_loop(self):
        return Loop()


def server_time():
    """Return the time of day on every simulated server."""
    return _EPOCH + asyncio.get_running_loop().time()


class VirtualClock(Clocks):
    def __init__(self, loop):
        super().__init__()
        self.monotonic = loop.time

    def true_time(self):
        return _EPOCH + self.monotonic()

    async def advance(self, seconds, _operators):
        await asyncio.sleep(seconds)
