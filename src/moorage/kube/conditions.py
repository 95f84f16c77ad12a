"""Status conditions."""

from msgspec.structs import replace

from moorage.kube.objects import Model
from moorage.kube.timing import timestamp

_LONGEST_MESSAGE = 4000


class Condition(Model):
    type: str
    status: str
    reason: str | None = None
    message: str | None = None
    severity: str | None = None
    last_transition_time: str | None = None
    observed_generation: int | None = None


def shorten(message: str, limit: int = _LONGEST_MESSAGE) -> str:
    return message if len(message) <= limit else message[: limit - 3] + "..."


def with_condition(conditions: tuple[Condition, ...], wanted: Condition) -> tuple[Condition, ...]:
    """The list with `wanted` in it. Equal to `conditions` if there is nothing new to say."""
    old = next((each for each in conditions if each.type == wanted.type), None)
    since = old.last_transition_time if old and old.status == wanted.status else None
    new = replace(wanted, last_transition_time=since or timestamp(), message=shorten(wanted.message or ""))
    return tuple(new if each is old else each for each in conditions) if old else (*conditions, new)
