"""The objects in a file, whether it holds one, several, or lists of them."""

import functools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import msgspec

from moorage.files import scalars
from moorage.files.errors import OverLimit, Remark, Unreadable
from moorage.files.sources import Source
from moorage.files.yaml_text import (
    BEGINS_AS_JSON,
    MOST_BYTES,
    TOO_DEEP,
    KeyPath,
    Parsed,
    hint_at,
    parse_yaml,
    require_parsable_size,
    without_nulls,
)

T = TypeVar("T")

_LARGEST_UNRELATED = 1 << 20
"""A file in a folder that is larger, and has no apiVersion, is not parsed."""
_Scalar = str | float | bool | None


class Document(NamedTuple):
    """One object. For a list of one kind that is empty, `content` is None."""

    api_version: str
    kind: str
    content: msgspec.Raw | dict[str, Any] | None
    lines: dict[KeyPath, int] | None = None
    remarks: Sequence[Remark] = ()

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def fields(self) -> dict[str, Any]:
        if isinstance(self.content, msgspec.Raw):
            written = json.loads(bytes(self.content), parse_int=scalars.plain, parse_float=scalars.plain)
            fields: dict[str, Any] = without_nulls(written)
            return fields
        return self.content or {}

    def read_as(self, model: type[T]) -> T:
        """Decode the object as this type. Raise msgspec.ValidationError if it does not fit."""
        if isinstance(self.content, msgspec.Raw):
            hashable: type = model
            try:
                read: T = _decoder(hashable).decode(self.content)
            except msgspec.ValidationError:
                pass  # perhaps only for a null, or a number such as 24.0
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
    text = _text_of(source)
    found = _from_json(source, text) if re.match(BEGINS_AS_JSON.encode(), text) else None
    return _from_yaml(source, text, with_lines=False) if found is None else found


def manifests_in(source: Source) -> list[Document]:
    """Return the objects in a file, with the line number of every field."""
    return _from_yaml(source, _text_of(source), with_lines=True)


def losses_in(documents: Sequence[Document]) -> list[Remark]:
    """Return a remark for each text in which kubectl, and so Moorage, may pass over objects."""
    by_text = {each.lost_in: each for document in documents for each in reversed(document.remarks) if each.lost_in}
    return sorted(by_text.values())


def _text_of(source: Source) -> bytes:
    is_large = source.found_in == "folder" and len(source.raw) > _LARGEST_UNRELATED
    if is_large and not (source.fault or source.has("apiVersion")):
        raise Unreadable(source.name, "it is large, and has no apiVersion")
    if len(source.raw) > MOST_BYTES and not re.match(BEGINS_AS_JSON, replace(source, raw=source.raw[:4096]).text()):
        require_parsable_size(len(source.raw), source.name)  # before decoding takes several times as much
    return source.utf8()


def _from_json(source: Source, text: bytes) -> list[Document] | None:
    """Read one JSON value, or several as `>>` and `cat` leave them. Return None if kubectl may read it otherwise."""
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
            if cause == "trailing characters":
                continue
            is_cut_off = "truncated" in cause and not text.rstrip().endswith(b"}") and b"#" not in text
            if len(text) <= MOST_BYTES and not is_cut_off:
                return None
            raise Unreadable(source.name, f"this is not valid JSON: {cause}", text.count(b"\n", 0, end) + 1) from None
    return found


def _from_raw(raw: msgspec.Raw, api_version: str, kind: str) -> list[Document]:
    value = _ENVELOPES.decode(raw)
    if isinstance(value, list):
        return [document for item in value for document in _from_raw(item, api_version, kind)]
    if not isinstance(value, _Envelope):
        return []
    api_version, kind = str(value.api_version or api_version), str(value.kind or kind)
    if not isinstance(value.items, list):
        return [Document(api_version, kind, raw)] if kind or value.api_version else []
    kind = kind.removesuffix("List")
    found = [document for item in value.items for document in _from_raw(item, api_version, kind)]
    return found or [Document(api_version, kind, None)]


def _from_yaml(source: Source, text: bytes, *, with_lines: bool) -> list[Document]:
    found: list[Document] = []
    for parsed in parse_yaml(text, source.name, with_lines=with_lines):
        if source.was_named and not isinstance(parsed.value, (dict, list, type(None))):
            hint = hint_at(text.decode(), parsed.line) or "; save them with -o yaml or -o json"
            raise Unreadable(source.name, f"this is text, not objects{hint}", parsed.line)
        if isinstance(parsed.value, list):
            _refuse(parsed, (), "a bare list of objects; put them under items, with the kind List")
        found += _from_value(parsed, parsed.value, (), "", "")
    return found


def _from_value(whole: Parsed, value: Any, path: KeyPath, api_version: str, kind: str) -> Iterator[Document]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            if not isinstance(item, dict) or "items" in item or ("kind" in item) != ("apiVersion" in item):
                _refuse(whole, (*path, index), "an item that is not one object, with its apiVersion and kind")
            yield from _from_value(whole, item, (*path, index), api_version, kind)
    elif isinstance(value, dict):
        api_version, kind = str(value.get("apiVersion", api_version)), str(value.get("kind", kind))
        is_empty_list = kind.endswith("List") and value.keys() <= {"apiVersion", "kind", "metadata"}
        if isinstance(items := value.get("items", [] if is_empty_list else None), list):
            is_misspelt = kind.lower() == "list" and (api_version, kind) != ("v1", "List")
            if is_misspelt or not (re.fullmatch(r"[-./\w]+", api_version, re.ASCII) and kind.isalnum()):
                _refuse(whole, path, "this list; give it the apiVersion v1 and the kind List")
            kind = kind.removesuffix("List")
            yield from _from_value(whole, items, (*path, "items"), api_version, kind)
            yield from [] if items else [Document(api_version, kind, None, None, whole.piece.remarks)]
        elif kind or "apiVersion" in value:
            yield Document(api_version, kind, value, _lines_under(whole, value, path), whole.piece.remarks)


def _refuse(whole: Parsed, path: KeyPath, what: str) -> None:
    whole.piece.remark(Remark.refusal(whole.lines.get(path, whole.line), what))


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
