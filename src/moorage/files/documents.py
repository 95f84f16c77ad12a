"""The objects in a file, whether it holds one, several, or lists of them."""

import functools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec

from moorage.files.sources import OverLimit, Source, Unreadable
from moorage.files.yaml_text import TOO_DEEP, KeyPath, Parsed, hint_at, parse_yaml, without_nulls

T = TypeVar("T")

_BEGINS_AS_JSON = re.compile(rb'[\s\[]*+\{\s*"')
_LINE_OF_YAML = re.compile(rb"\n(?:---| *+#)")
"""A comment, or the dashes between documents. With those, JSON is read as the YAML that it also is."""
_Scalar = str | float | bool | None


class Document(NamedTuple):
    """One object. For a list of one kind that is empty, `content` is None."""

    api_version: str
    kind: str
    content: msgspec.Raw | dict[str, Any] | None
    lines: dict[KeyPath, int] | None = None

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def fields(self) -> dict[str, Any]:
        if isinstance(self.content, msgspec.Raw):
            fields: dict[str, Any] = without_nulls(json.loads(bytes(self.content), parse_int=_number))
            return fields
        return self.content or {}

    def read_as(self, model: type[T]) -> T:
        """Decode the object as this type. Raise msgspec.ValidationError if it does not fit."""
        if isinstance(self.content, msgspec.Raw):
            hashable: type = model
            try:
                read: T = _decoder(hashable).decode(self.content)
            except msgspec.ValidationError:
                pass  # perhaps only for a null
            else:
                return read
        return msgspec.convert(self.fields, model)


class _Envelope(msgspec.Struct, rename="camel"):
    api_version: Any = None
    kind: Any = None
    items: list[msgspec.Raw] | dict[str, msgspec.Raw] | _Scalar = None


_ENVELOPES: msgspec.json.Decoder[Any] = msgspec.json.Decoder(_Envelope | list[msgspec.Raw] | _Scalar)


@functools.cache
def _decoder(model: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(model)


def documents_in(source: Source) -> list[Document]:
    """Return the objects in a file. Large JSON is quick, because each object is decoded only when it is read."""
    text = source.utf8()
    if _BEGINS_AS_JSON.match(text) and not _LINE_OF_YAML.search(text):
        return _from_json(source, text)
    return _from_yaml(source, text, with_lines=False)


def manifests_in(source: Source) -> list[Document]:
    """Return the objects in a file, with the line number of every field."""
    return _from_yaml(source, source.utf8(), with_lines=True)


def _from_json(source: Source, text: bytes) -> list[Document]:
    """Read one JSON value, or several that follow each other as `>>` and `cat` leave them."""
    found: list[Document] = []
    start, end = 0, len(text)
    while start < len(text):
        try:
            found += _from_raw(msgspec.Raw(memoryview(text)[start:end]), "", "")
            start, end = end, len(text)
        except RecursionError:
            raise OverLimit(source.name, TOO_DEEP) from None
        except msgspec.DecodeError as error:
            # msgspec says only in its message where it stopped.
            cause, _, offset = str(error).removeprefix("JSON is malformed: ").removesuffix(")").partition(" (byte ")
            end = start + int(offset) - 1 if offset else end
            if cause != "trailing characters":
                line = text.count(b"\n", 0, max(end, 0)) + 1
                raise Unreadable(source.name, f"this is not valid JSON: {cause}{hint_at(text, line)}", line) from None
    return found


def _from_raw(raw: msgspec.Raw, api_version: str, kind: str) -> list[Document]:
    value = _ENVELOPES.decode(raw)
    if isinstance(value, list):
        return [document for item in value for document in _from_raw(item, api_version, kind)]
    if not isinstance(value, _Envelope):
        return []
    api_version, kind = str(value.api_version or api_version), str(value.kind or kind)
    if not (isinstance(value.items, list) and _is_list(kind)):
        return [Document(api_version, kind, raw)] if kind or value.api_version else []
    kind = kind.removesuffix("List")
    found = [document for item in value.items for document in _from_raw(item, api_version, kind)]
    return found or _no_items(api_version, kind)


def _from_yaml(source: Source, text: bytes, *, with_lines: bool) -> list[Document]:
    found: list[Document] = []
    for parsed in parse_yaml(text, source.name, with_lines=with_lines):
        if source.was_named and not isinstance(parsed.value, (dict, list, type(None))):
            hint = hint_at(text, parsed.line) or "; save them with -o yaml or -o json"
            raise Unreadable(source.name, f"this is text, not objects{hint}", parsed.line)
        found += _from_value(parsed, parsed.value, (), "", "")
    return found


def _from_value(whole: Parsed, value: Any, path: KeyPath, api_version: str, kind: str) -> Iterator[Document]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _from_value(whole, item, (*path, index), api_version, kind)
    elif isinstance(value, dict):
        api_version, kind = str(value.get("apiVersion", api_version)), str(value.get("kind", kind))
        if _is_list(kind) and isinstance(items := value.get("items"), list):
            kind = kind.removesuffix("List")
            yield from _from_value(whole, items, (*path, "items"), api_version, kind)
            yield from [] if items else _no_items(api_version, kind)
        elif kind or "apiVersion" in value:
            yield Document(api_version, kind, value, _lines_under(whole, value, path))


def _lines_under(whole: Parsed, value: Any, root: KeyPath) -> dict[KeyPath, int]:
    lines: dict[KeyPath, int] = {(): whole.line}
    pending: list[tuple[KeyPath, Any]] = [((), value)]
    while pending:
        path, part = pending.pop()
        if line := whole.lines.get((*root, *path)):
            lines[path] = line
            children = part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ()
            pending += [((*path, key), child) for key, child in children]
    return lines


def _number(digits: str) -> int | str:
    """One too long for any field stays text, as it does in YAML."""
    return int(digits) if len(digits) <= 30 else digits


def _is_list(kind: str) -> bool:
    return not kind or kind.endswith("List")


def _no_items(api_version: str, kind: str) -> list[Document]:
    return [Document(api_version, kind, None)]
