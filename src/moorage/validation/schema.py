"""Lists every way in which a value violates its schema, where the API server would name one or drop a field."""

import difflib
import re
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from moorage.files.yaml_text import KeyPath
from moorage.kube.objects import Json

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "object": ((dict,), "a mapping"),
    "array": ((list,), "a list"),
    "string": ((str,), "text"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
}
_DOLLAR = re.compile(r"(?<!\\)\$$")
"""At the end of a pattern. In Python, but not in Go, it would let a last line break pass."""
_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d?:\d\d:\d\d)(?:[.,]\d+)?(?:Z|[-+]\d\d:\d\d)", re.ASCII)
_BOUNDS: dict[str, tuple[str, Callable[[Any, Any], object]]] = {
    "minimum": ("at least {}", lambda value, bound: value >= bound),
    "maximum": ("at most {}", lambda value, bound: value <= bound),
    "minLength": ("at least {} characters long", lambda value, bound: len(value) >= bound),
    "maxLength": ("at most {} characters long", lambda value, bound: len(value) <= bound),
    "minItems": ("a list of at least {}", lambda value, bound: len(value) >= bound),
    "maxItems": ("a list of at most {}", lambda value, bound: len(value) <= bound),
    "enum": ("one of {}", lambda value, choices: value in choices),
    "pattern": ("of the form {}", lambda value, pattern: re.search(_DOLLAR.sub(r"\\Z", pattern), value)),
    "format": ("a time such as 2025-01-31T12:00:00Z", lambda value, name: name != "date-time" or _is_a_time(value)),
}


class Violation(NamedTuple):
    path: KeyPath
    message: str
    is_readable: bool = True
    """Whether the rest can still be read as its type."""
    is_unknown: bool = False
    """Whether the API server finds an unknown field here."""


def violations(value: Any, schema: Json, path: KeyPath = ()) -> Iterator[Violation]:
    if "type" not in schema:
        return
    expected, words = _TYPES[schema["type"]]
    if type(value) not in expected:
        hint = {str: "; put it in quotes", int: "; take the quotes off"}.get(expected[0], "")
        quotable = not isinstance(value, (dict, list)) and (str in expected or str(value).isdecimal())
        yield Violation(path, f"must be {words}{hint if quotable else ''}", False, _has_fields(value))
        return
    for name, (rule, holds) in _BOUNDS.items():
        if name in schema and not holds(value, schema[name]):
            yield Violation(path, f"must be {rule.format(schema[name])}", is_readable=False)
    if isinstance(value, list):
        yield from _in_list(value, schema, path)
    elif isinstance(value, dict):
        yield from _in_mapping(value, schema, path)


def suggestion(word: str, choices: Collection[str]) -> str:
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word[:100].lower(), by_lower_case, n=1, cutoff=0.7)
    return f"; did you mean {by_lower_case[close[0]]}?" if close else ""


def _has_fields(value: Any) -> bool:
    return any(map(_has_fields, value)) if isinstance(value, list) else isinstance(value, dict) and bool(value)


def _is_a_time(text: str) -> bool:
    try:
        return bool((time := _TIME.fullmatch(text)) and datetime.strptime(time[1], "%Y-%m-%dT%H:%M:%S"))
    except ValueError:
        return False


def _in_list(items: list[Any], schema: Json, path: KeyPath) -> Iterator[Violation]:
    seen = set()
    for index, item in enumerate(items):
        yield from violations(item, schema["items"], (*path, index))
        if not isinstance(item, dict):
            continue
        for key in schema.get("x-kubernetes-list-map-keys", []):
            if (identity := str(item.get(key))) in seen:
                yield Violation((*path, index, key), f"{identity!r} is there twice")
            seen.add(identity)


def _in_mapping(fields: Json, schema: Json, path: KeyPath) -> Iterator[Violation]:
    known = schema.get("properties")
    for name, value in fields.items():
        if (child := (known or {}).get(name, schema.get("additionalProperties"))) is not None:
            yield from violations(value, child, (*path, name))
        elif known is not None:
            advice = suggestion(name, known) or f"; there are {', '.join(known)}"
            yield Violation((*path, name), f"unknown field{advice}", is_unknown=True)
    yield from (Violation((*path, name), "it is required") for name in schema.get("required", []) if name not in fields)
