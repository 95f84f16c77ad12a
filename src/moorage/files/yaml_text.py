"""The values of YAML and JSON documents as kubectl reads them, within limits, and with the line of each.

PyYAML parses. Its own loader would take some IPv6 addresses for numbers in base 60, and follow any depth of nesting
or of aliases.
"""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from moorage.files import scalars
from moorage.files.errors import OverLimit, Remark, Unreadable
from moorage.files.stream import Piece, json_fault, pieces_of

MOST_BYTES = 256 << 20
DEEPEST = 100
MOST_ALIASED_VALUES = 1_000_000
_CHARACTERS_A_VALUE = 64
"""A long text counts as many values."""

KeyPath = tuple[str | int, ...]

TOO_DEEP = f"it is nested deeper than the limit of {DEEPEST} levels"
_HINTS = {
    r"\xa0": "the line has a no-break space",
    r"^\s*\t": "indent with spaces",
    r"^```": "take the Markdown fence out",
    r"^\s*//": "comments begin with #",
    r":\s+\*\*": "a redacted value needs quotes",
}
VARIABLE = re.compile(r"\$\{[A-Za-z_]\w{0,100}[^}]{0,100}\}")
BEGINS_AS_JSON = r'[\s\[]*+\{\s*"'


class Parsed(NamedTuple):
    value: Any
    line: int
    lines: dict[KeyPath, int]
    """The line of each value. Empty unless `with_lines` was set."""
    piece: Piece


def parse_yaml(text: bytes, name: str, *, with_lines: bool = False) -> Iterator[Parsed]:
    """Yield each document that is not empty, without its nulls."""
    require_parsable_size(len(text), name)
    return parse_text(text.decode(errors="replace"), name, with_lines=with_lines)


def require_parsable_size(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise OverLimit(name, f"it is over the limit of {MOST_BYTES >> 20} MiB for YAML; save it with -o json")


def parse_text(text: str, name: str, *, with_lines: bool = False) -> Iterator[Parsed]:
    """Do the same for text whose size is known to be within the limit."""
    builder, first_line = _Builder(name, with_lines), 1
    try:
        for piece in pieces_of(text):
            first_line = piece.line
            yield from builder.document(piece)
    except RecursionError:
        raise OverLimit(name, TOO_DEEP) from None
    except yaml.MarkedYAMLError as error:
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        line = min(line, text.count("\n") + 1)
        if "nesting depth" in (error.problem or ""):  # libyaml reads ahead, and may get to its own limit first
            raise OverLimit(name, TOO_DEEP, line) from None
        cause = f"YAML or JSON: {error.problem}"
        if re.match(BEGINS_AS_JSON, text) and "\n---" not in text and (fault := json_fault(text)):
            cause, line = f"JSON: {fault.msg.removesuffix(' at').lower()}", fault.lineno
        raise Unreadable(name, f"this is not valid {cause}{hint_at(text, line)}", line) from None
    except yaml.reader.ReaderError as error:
        line = first_line + piece.text.encode(errors="replace").count(b"\n", 0, error.position)
        raise Unreadable(name, f"this is not text: {error.reason}", line) from None


def without_nulls(value: Any, depth: int = 0, key: str = "") -> Any:
    """Leave out each key whose value is null, as `kubectl apply` does. It makes such an annotation empty."""
    if depth > DEEPEST:
        raise RecursionError
    if isinstance(value, dict):
        if key == "metadata" and isinstance(annotations := value.get("annotations"), dict):
            value = value | {"annotations": {name: "" if text is None else text for name, text in annotations.items()}}
        return {name: without_nulls(child, depth + 1, name) for name, child in value.items() if child is not None}
    return [without_nulls(item, depth + 1) for item in value] if isinstance(value, list) else value


def hint_at(text: str, line: int | None) -> str:
    """Return a hint if the line has a fault that is hard to see, such as a tab or a no-break space."""
    written = "".join(text.split("\n", line)[line - 1 : line]) if line else ""
    if variable := VARIABLE.search(written):
        return f"; {unfilled(variable[0])}"
    otherwise = "; if this is a template, render it first" if "{{" in text else ""
    return next((f"; {hint}" for sign, hint in _HINTS.items() if re.search(sign, written)), otherwise)


def unfilled(variable: str) -> str:
    """Explain a match of VARIABLE. Its default is left out, as that may be a password."""
    name = re.split(r"\W", variable[2:])[0]
    return f"${{{name}}} is an unfilled variable; render the template first, as clusterctl generate or envsubst does"


def _is_merge_key(event: Any) -> bool:
    return getattr(event, "value", None) == "<<" and (event.implicit[0] or event.tag == f"{scalars.TAG}merge")


class _Builder:
    def __init__(self, name: str, with_lines: bool) -> None:
        self._name, self._with_lines = name, with_lines
        self._values = self._aliased = self._reach = 0

    def document(self, piece: Piece) -> Iterator[Parsed]:
        self._piece, self._events = piece, piece.events()
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._lines: dict[KeyPath, int] = {}
        if first := next(self._events, None):
            yield Parsed(without_nulls(self._value(first, (), first)), self._line(first), self._lines, piece)

    def _value(self, event: Any, path: KeyPath, where: Any) -> Any:
        if self._with_lines and where:
            self._lines[path] = self._line(where)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, len(path))
        if event.anchor:
            self._anchors.pop(event.anchor, None)
        before, reach_around = self._values, self._reach
        self._values += 1
        self._reach = len(path)
        self._require_shallow(event)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
            self._values += len(event.value) // _CHARACTERS_A_VALUE
        else:
            value = self._mapping(path) if isinstance(event, yaml.MappingStartEvent) else self._sequence(path)
        if event.anchor:
            # One of the same name within it comes later, and wins.
            self._anchors.setdefault(event.anchor, (value, self._values - before, self._reach - len(path)))
        self._reach = max(self._reach, reach_around)
        return value

    def _scalar(self, event: Any) -> scalars.Scalar:
        try:
            value = scalars.value_of(event)
        except ValueError:
            self._refuse(event, "a value that does not fit its tag")
            return str(event.value)
        if isinstance(value, float) and not math.isfinite(value):
            self._refuse(event, f"{event.value} as a number; put it in quotes")
            return str(event.value)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise Unreadable(self._name, "an alias names no anchor that is complete before it", self._line(event))
        value, size, height = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MOST_ALIASED_VALUES:
            cause = f"its aliases stand for more than the limit of {MOST_ALIASED_VALUES:,} values or 64 MB"
            raise OverLimit(self._name, cause, self._line(event))
        self._reach = max(self._reach, depth + height)
        self._require_shallow(event)
        return value

    def _require_shallow(self, event: Any) -> None:
        if self._reach > DEEPEST:
            raise OverLimit(self._name, TOO_DEEP, self._line(event))

    def _sequence(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._value(event, (*path, len(items)), event))
        return items

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        """Return the mapping. What comes later wins, be it a key that is repeated or one that is merged in."""
        fields: dict[str, Any] = {}
        written: set[str] = set()
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._key(event, path)
            value = self._value(next(self._events), (*path, key), event)
            if key == "<<" and _is_merge_key(event):
                for each in reversed(value) if isinstance(value, list) else [value]:
                    if isinstance(each, dict):
                        fields |= each
                    else:
                        self._refuse(event, "a merge of what is not a mapping")
                continue
            if key in written and fields[key] != value:
                hint = "; put --- between documents" if not path else ""
                said = f"the key {key[:64]!r} is there twice, and kubectl takes only the last{hint}"
                self._piece.remark(Remark(self._line(event), said, lost_in="" if path else self._piece.text))
            fields[key] = value
            written.add(key)
        return fields

    def _key(self, event: Any, path: KeyPath) -> str:
        key: Any = []
        if isinstance(event, yaml.ScalarEvent) and not event.anchor:  # nearly every key, so it is spared the rest
            key = self._scalar(event)
            self._values += len(event.value) // _CHARACTERS_A_VALUE
        elif not isinstance(event, yaml.CollectionStartEvent):
            key = self._value(event, path, None)
        if isinstance(key, (dict, list)):
            cause = "a key is not plain text; if this is a template, render it first"
            raise Unreadable(self._name, cause, self._line(event))
        if key is None:
            self._refuse(event, "a key that is null; put it in quotes")
        return scalars.key_of(key)

    def _refuse(self, event: Any, what: str) -> None:
        self._piece.remark(Remark.refusal(self._line(event), what))

    def _line(self, event: Any) -> int:
        return self._piece.line + int(event.start_mark.line)
