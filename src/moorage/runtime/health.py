"""What has been failing for so long that the operator cannot be said to serve."""

from collections.abc import Callable

from moorage.base import clock
from moorage.kube import errors

FORGOTTEN_AFTER_SECONDS = 120
"""What fails is retried sooner than this, so a failure that is not repeated concerns nothing any more."""


class FailureStreak:
    """The failures in a row of one kind of request."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._error: errors.KubeError | None = None
        self._first = self._latest = 0.0

    def failed(self, error: errors.KubeError) -> None:
        if self.lasting(0) is None:
            self._first = clock.monotonic()
        self._error, self._latest = error, clock.monotonic()
        self._on_change()

    def succeeded(self) -> None:
        if self._error:
            self._error = None
            self._on_change()

    def lasting(self, seconds: float) -> errors.KubeError | None:
        """Return the latest error, if the failures span so many seconds and are still going on."""
        is_current = clock.monotonic() - self._latest < FORGOTTEN_AFTER_SECONDS
        return self._error if is_current and self._latest - self._first >= seconds else None
