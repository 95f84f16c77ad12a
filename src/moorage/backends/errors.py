"""The ways an outside system fails. The message is shown to users, so it should say what to do.

Keep request ids and times out of it, since each new message is a write to the claim. The claim's reason is
`PoolExhausted` for Exhausted, `AllocationFailed` for Refused, and otherwise `PoolNotReady`.
An exception of any other class counts as Unavailable.
"""


class BackendError(Exception):
    pass


class Unavailable(BackendError):
    """No answer, or none that settles the matter. A write may have been applied, or may still be."""


class TimedOut(Unavailable):
    pass


class Exhausted(BackendError):
    """No address can be had now: the range is full, or a quota is used up."""


class Refused(BackendError):
    """The system understood, and said no to this one request."""


class Taken(Refused):
    """Somebody else has the one address or block that will do."""


class Misconfigured(BackendError):
    """The pool or its credentials are at fault, so no request would succeed."""
