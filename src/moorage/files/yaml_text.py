"""YAML as Kubernetes reads it, within limits, and with the line of each value.

PyYAML parses. Its own loader would take some IPv6 addresses for numbers in base 60, let a repeated key win in
silence, and follow any depth of nesting or of aliases.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from moorage.files.sources import OverLimit, Unreadable

MOST_BYTES = 256 << 20
DEEPEST = 100
MOST_ALIASED_VALUES = 1_000_000
_CHARACTERS_A_VALUE = 64
"""A long text counts as many values."""

KeyPath = tuple[str | int, ...]

TOO_DEEP = f"it is nested deeper than the limit of {DEEPEST} levels"
_HINTS = {
    rb"\xc2\xa0": "the line has a no-break space",
    rb"^\s*\t": "indent with spaces",
    rb"^```": "take the Markdown fence out",
    rb"^\s*//": "comments begin with #",
    rb":\s+\*\*": "a redacted value needs quotes",
}
VARIABLE = re.compile(r"\$\{[A-Za-z_]\w{0,100}[^}]{0,100}\}")
PARSER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
_MEANINGS = {None: "~ null", True: "true yes y on", False: "false no n off"}
_WORDS: dict[str, bool | None] = {"": None} | {
    spelling: meaning
    for meaning, words in _MEANINGS.items()
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(r"[-+]?(?:(?P<octal>0[0-7]{1,20})|(?P<whole>[0-9]{1,30})|[0-9]{0,30}\.[0-9]{1,30})")


class Parsed(NamedTuple):
    value: Any
    line: int
    lines: dict[KeyPath, int]
    """The line of each value. Empty unless `with_lines` was set."""


def parse_yaml(text: bytes, name: str, *, with_lines: bool = False) -> Iterator[Parsed]:
    """Yield each YAML document, without its nulls."""
    if len(text) > MOST_BYTES:
        raise OverLimit(name, f"it is over the limit of {MOST_BYTES >> 20} MiB for YAML; save it with -o json")
    events = yaml.parse(text, PARSER)
    builder = _Builder(events, name, with_lines)
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield builder.document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        if "nesting depth" in (error.problem or ""):  # libyaml reads ahead, and may get to its own limit first
            raise OverLimit(name, TOO_DEEP, line) from None
        raise Unreadable(name, f"this is not valid YAML or JSON: {error.problem}{hint_at(text, line)}", line) from None
    except yaml.reader.ReaderError as error:
        line = text.count(b"\n", 0, error.position) + 1
        raise Unreadable(name, f"this is not text: {error.reason}", line) from None


def without_nulls(value: Any, depth: int = 0) -> Any:
    """Leave out each key whose value is null, as the API server does."""
    if depth > DEEPEST:
        raise RecursionError
    if isinstance(value, dict):
        return {key: without_nulls(child, depth + 1) for key, child in value.items() if child is not None}
    return [without_nulls(item, depth + 1) for item in value] if isinstance(value, list) else value


def hint_at(text: bytes, line: int | None) -> str:
    """Return a hint if the line has a fault that is hard to see, such as a tab or a no-break space."""
    written = b"".join(text.split(b"\n", line)[line - 1 : line]) if line else b""
    if variable := VARIABLE.search(written.decode(errors="replace")):
        return f"; {unfilled(variable[0])}"
    otherwise = "; if this is a template, render it first" if b"{{" in text else ""
    return next((f"; {hint}" for sign, hint in _HINTS.items() if re.search(sign, written)), otherwise)


def unfilled(variable: str) -> str:
    """Explain a match of VARIABLE. Its default is left out, as that may be a password."""
    name = re.split(r"\W", variable[2:])[0]
    return f"${{{name}}} is an unfilled variable; render the template first, as clusterctl generate or envsubst does"


class _Builder:
    def __init__(self, events: Iterator[Any], name: str, with_lines: bool) -> None:
        self._events, self._name, self._with_lines = events, name, with_lines
        self._values = self._aliased = self._reach = 0
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._lines: dict[KeyPath, int] = {}

    def document(self) -> Parsed:
        self._anchors, self._lines = {}, {}
        first = next(self._events)
        return Parsed(without_nulls(self._value(first, (), first)), _line(first), self._lines)

    def _value(self, event: Any, path: KeyPath, where: Any) -> Any:
        if self._with_lines:
            self._lines[path] = _line(where)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, len(path))
        before, reach_around = self._values, self._reach
        self._values += 1
        self._reach = len(path)
        self._require_shallow(event)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
            self._values += len(event.value) // _CHARACTERS_A_VALUE
        else:
            value = self._mapping(path) if isinstance(event, yaml.MappingStartEvent) else self._sequence(path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before, self._reach - len(path)
        self._reach = max(self._reach, reach_around)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise Unreadable(self._name, "an alias names no anchor that is complete before it", _line(event))
        value, size, height = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MOST_ALIASED_VALUES:
            cause = f"its aliases stand for more than the limit of {MOST_ALIASED_VALUES:,} values or 64 MB"
            raise OverLimit(self._name, cause, _line(event))
        self._reach = max(self._reach, depth + height)
        self._require_shallow(event)
        return value

    def _require_shallow(self, event: Any) -> None:
        if self._reach > DEEPEST:
            raise OverLimit(self._name, TOO_DEEP, _line(event))

    def _sequence(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._value(event, (*path, len(items)), event))
        return items

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        written: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise Unreadable(
                    self._name, "a key is not plain text; if this is a template, render it first", _line(key)
                )
            if key.value in written:
                hint = "; put --- between documents" if not path else ""
                raise Unreadable(
                    self._name, f"the key {key.value[:64]!r} is there twice, which is ambiguous{hint}", _line(key)
                )
            self._values += len(key.value) // _CHARACTERS_A_VALUE
            written[key.value] = self._value(next(self._events), (*path, key.value), key)
        merged = written.pop("<<", None) or []
        for each in merged if isinstance(merged, list) else [merged]:
            written = each | written if isinstance(each, dict) else written
        return written


def _scalar(event: Any) -> Any:
    text = event.value
    if not (event.implicit[0] or (event.tag or "").endswith((":int", ":bool", ":null", ":float"))):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return int(text, 8) if number["octal"] else int(text) if number["whole"] else float(text)
    return text


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
