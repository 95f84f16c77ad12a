"""Status conditions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from moorage.base.clock import timestamp
from moorage.kube.objects import Model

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


def summarize(faults: Sequence[object], most: int = 3) -> str:
    """Join the first few faults, each of which may quote a user's text of any length, and count the rest."""
    rest = f"; and {len(faults) - most:,} more, which moorage check lists" if len(faults) > most else ""
    return "; ".join(shorten(str(fault), 400) for fault in faults[:most]) + rest


Conditions = Annotated[
    tuple[Condition, ...],
    Meta(extra_json_schema={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]}),
]


def examples_of(items: Iterable[str], most: int) -> str:
    ordered = sorted(items)
    return ", ".join(ordered[:most]) + (", ..." if len(ordered) > most else "")


def condition_of(conditions: tuple[Condition, ...], kind: str) -> Condition | None:
    return next((each for each in conditions if each.type == kind), None)


def with_condition(conditions: tuple[Condition, ...], wanted: Condition) -> tuple[Condition, ...]:
    """Return the list with `wanted` in it. It is equal to `conditions` if there is nothing new to say."""
    old = condition_of(conditions, wanted.type)
    since = old.last_transition_time if old and old.status == wanted.status else None
    new = replace(wanted, last_transition_time=since or timestamp(), message=shorten(wanted.message or ""))
    return tuple(new if each is old else each for each in conditions) if old else (*conditions, new)


def with_conditions(conditions: tuple[Condition, ...], wanted: Mapping[str, Condition | None]) -> tuple[Condition, ...]:
    """Return the list with the `wanted` conditions, by type, and without the types that map to None."""
    for kind, each in wanted.items():
        conditions = with_condition(conditions, each) if each else tuple(c for c in conditions if c.type != kind)
    return conditions
