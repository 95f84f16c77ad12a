"""How an outside system is asked. The names exported here are public, for those who write a backend."""

from moorage.backends import marks
from moorage.backends.errors import BackendError, Exhausted, Misconfigured, Refused, Taken, Unavailable
from moorage.backends.interface import Allocation, Backend, Request, Spec

__all__ = [
    "Allocation",
    "Backend",
    "BackendError",
    "Exhausted",
    "Misconfigured",
    "Refused",
    "Request",
    "Spec",
    "Taken",
    "Unavailable",
    "marks",
]
