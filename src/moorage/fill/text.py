"""Replaces the placeholders in a file, and leaves its comments and layout as they are."""

import base64
import contextlib
import dataclasses
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from moorage.api.placeholders import SUFFIX, FillError, placeholders_in, replaced
from moorage.files import Source, Unreadable, manifests_in
from moorage.files.nodes import child_of, root_of
from moorage.files.stream import as_yaml, quoted
from moorage.files.yaml_text import parse_text
from moorage.fill.objects import Mention, ValueOf, mentions_in, text_at
from moorage.kube.objects import Json

KEEP_BYTES = "surrogateescape"
"""The error handler by which bytes that are not UTF-8 come out as they went in."""

_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+(?:#.*\s+)*)*")
_IN_BASE64 = [base64.b64encode(SUFFIX[skipped:].encode()[:12]).decode() for skipped in range(3)]
"""What base64 makes of the suffix, at each of the three positions that it can have in a group of bytes."""

_Edit = tuple[int, int, str]
"""Where a piece of the text begins and ends, and what to put in its place."""


class Manifest(NamedTuple):
    node: yaml.Node
    fields: Json
    namespace: str
    mentions: list[Mention]


class ManifestFile:
    def __init__(self, source: Source, namespace: str) -> None:
        """Find the placeholders. `namespace` is that of the objects that name none."""
        self.has_objects = bool(manifests_in(source))  # it also refuses what is too deep or too large to walk
        self.manifests: list[Manifest] = []
        self.text = source.text(KEEP_BYTES)
        self._source, self._namespace = source, namespace
        self._scalars: dict[yaml.ScalarNode, str] = {}
        """Those with a placeholder, and the namespace of their object."""
        for parsed in parse_text(self.text, source.name):
            root = root_of(parsed.piece)
            for remark in parsed.piece.remarks:
                if remark.lost_in != parsed.piece.text and SUFFIX in remark.lost_in.lower():
                    raise Unreadable(source.name, f"a placeholder cannot be filled: {remark.message}", remark.line)
            for node, fields in _objects(root, parsed.value):
                self._read(node, fields, text_at(fields, "metadata", "namespace") or namespace)
            for scalar in _scalars_under(root):
                with self.blaming(scalar):
                    self._require_fillable(scalar)

    def _read(self, node: yaml.Node, fields: Json, namespace: str) -> None:
        mentions = []
        for scalar in _scalars_under(node):
            with self.blaming(scalar):
                found = placeholders_in(scalar.value)
                if found and self._scalars.setdefault(scalar, namespace) != namespace:
                    raise FillError("objects in two namespaces share this placeholder through an alias")
                mentions += [Mention(namespace, each) for each in found]
        self.manifests.append(Manifest(node, fields, namespace, mentions + mentions_in(fields, namespace)))

    def _require_fillable(self, scalar: yaml.ScalarNode) -> None:
        if scalar not in self._scalars and (found := placeholders_in(scalar.value)):
            raise FillError(f"{found[0]} is outside any object, so it has no namespace; move it into one")
        if any(each in "".join(scalar.value.split()) for each in _IN_BASE64):
            raise FillError(
                "this has a placeholder in base64, which cannot be filled; write it as text, as in stringData"
            )

    @contextlib.contextmanager
    def blaming(self, node: yaml.Node) -> Iterator[None]:
        """Put the file's name and the node's line before the message of a FillError."""
        try:
            yield
        except FillError as error:
            raise Unreadable(self._source.name, str(error), node.start_mark.line + 1) from None

    def filled(self, values_in: Callable[[str], ValueOf]) -> str:
        """Return the text, given the values of the placeholders in each namespace."""
        edits = []
        for node, namespace in self._scalars.items():
            start, end = self._start_of(node), node.end_mark.index
            with self.blaming(node):
                edits.append((start, end, _rewritten(node, self.text[start:end], values_in(namespace))))
        return self._edited(edits)

    def with_fields(self, added: Mapping[yaml.Node, tuple[Sequence[str], str]]) -> "ManifestFile":
        """Return the file with a string at a path in each of these objects, where that has none."""
        edits = []
        for node, (path, value) in added.items():
            with self.blaming(node):
                edits.append(self._addition(node, path, value))
        return ManifestFile(
            dataclasses.replace(self._source, raw=self._edited(edits).encode(errors=KEEP_BYTES)), self._namespace
        )

    def _addition(self, node: yaml.Node, path: Sequence[str], value: str) -> _Edit:
        start, end = self._start_of(node), node.end_mark.index
        nested: Any = value
        for key in reversed(path):
            nested = {key: nested}
        if not (isinstance(node, yaml.MappingNode) and node.value):  # null, or empty
            return start, end, (" " if start == end else "") + json.dumps(nested)
        if inner := child_of(node, path[0]):
            return self._addition(inner, path[1:], value)
        if any(key.value == "<<" for key, _ in node.value):
            raise FillError(f"{'.'.join(path)} cannot be added beside a merge key; write {value} there yourself")
        first = node.value[0][0].start_mark
        if node.flow_style:
            return first.index, first.index, f"{json.dumps(nested)[1:-1]}, "
        line_end = "\r\n" if "\r\n" in self.text else "\n"
        lines = yaml.safe_dump(nested).replace("\n", line_end + " " * first.column)
        return first.index, first.index, lines

    def _start_of(self, node: yaml.Node) -> int:
        properties = _ANCHOR_AND_TAG.match(self.text, node.start_mark.index)
        assert properties is not None
        return min(properties.end(), node.end_mark.index)

    def _edited(self, edits: list[_Edit]) -> str:
        pieces, position = [], 0
        for start, end, text in sorted(edits):
            pieces += [self.text[position:start], text]
            position = end
        return "".join([*pieces, self.text[position:]])


def files_in(found: Sequence[Source], namespace: str) -> tuple[list[ManifestFile], list[str]]:
    """Return the files, and a warning for each that is left out: one in a folder that is unreadable and no manifest."""
    files, warnings = [], []
    for source in found:
        try:
            files.append(ManifestFile(source, namespace))
        except Unreadable as error:
            is_a_manifest = source.has("apiVersion") and not source.has("{{")
            if source.is_stopped_by(error) or is_a_manifest or source.has(SUFFIX):
                raise
            warnings.append(f"left out {error}")
    return files, warnings


def joined(texts: Sequence[str]) -> str:
    """Return the files as one stream. It begins with a separator, or kubectl would take JSON at its head for all."""
    if len(texts) == 1:
        return texts[0]
    return "".join(f"---\n{text}" + "\n" * (not text.endswith("\n")) for text in map(as_yaml, texts))


def _rewritten(node: yaml.ScalarNode, written: str, value_of: ValueOf) -> str:
    if node.style in ("|", ">"):
        header = re.split(r"[\r\n]", written, maxsplit=1)[0]  # it may have a comment
        return header + replaced(written[len(header) :], value_of)
    value = replaced(node.value, value_of)
    # Unquoted, an IPv6 address can read as a key, a list or a number. An escape can hide where a name begins.
    needs_quotes = not node.style and value.count(":") > node.value.count(":")
    if needs_quotes or (node.style == '"' and "\\" in written):
        return quoted(value)
    return replaced(written, value_of)


def _objects(node: yaml.Node, value: Any) -> Iterator[tuple[yaml.Node, Json]]:
    """Yield each object of a document, which may be a list of them, as its node and its value."""
    if isinstance(value, list):
        for pair in zip(node.value, value, strict=True):
            yield from _objects(*pair)
    elif isinstance(value, dict):
        items = child_of(node, "items")
        if isinstance(items, yaml.SequenceNode) and not child_of(node, "<<"):
            yield from _objects(items, value["items"])
        else:
            yield node, value


def _scalars_under(node: yaml.Node) -> Iterator[yaml.ScalarNode]:
    if isinstance(node, yaml.ScalarNode):
        yield node
    else:
        for child in node.value if isinstance(node, yaml.SequenceNode) else (n for pair in node.value for n in pair):
            yield from _scalars_under(child)
