"""Keeps a derived value on an object without giving that a dict, which would be a tenth of the operator's memory."""

from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

V = TypeVar("V")


class HasSlots:
    """A Struct can declare no slots but its fields, and can inherit others only at its root."""

    __slots__ = ("_0", "_1", "_2")


class _Cached(Generic[V]):
    def __init__(self, slot: int, derive: Callable[[Any], V]) -> None:
        self._name, self._derive, self.__doc__ = HasSlots.__slots__[slot], derive, derive.__doc__

    def __get__(self, instance: HasSlots | None, _owner: type) -> V:
        value: Any = self if instance is None else getattr(instance, self._name, self)
        if value is self and instance is not None:
            setattr(instance, self._name, value := self._derive(instance))
        cached: V = value
        return cached


def cached_in(slot: Literal[0, 1, 2]) -> Callable[[Callable[[Any], V]], _Cached[V]]:
    """Like `cached_property`, for a kind that has an object for each address. No two of its properties share a slot."""
    return lambda derive: _Cached(slot, derive)
