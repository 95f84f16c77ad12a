"""A document as it is written, for whoever edits its text."""

from typing import Any

import yaml

from moorage.files.stream import Piece


def root_of(piece: Piece) -> yaml.Node:
    """Return the nodes of a document that has been read. Their marks count from the start of the file."""
    events = piece._replace(remarks=[]).events()
    anchors: dict[str, yaml.Node] = {}

    def node_of(event: Any) -> yaml.Node:
        node: yaml.Node
        if isinstance(event, yaml.AliasEvent):
            return anchors[str(event.anchor)]
        anchors.pop(event.anchor, None)
        if isinstance(event, yaml.ScalarEvent):
            node = yaml.ScalarNode("", event.value, placed(event.start_mark), placed(event.end_mark), event.style)
        else:
            inner = []
            while not isinstance(last := next(events), yaml.CollectionEndEvent):
                inner.append(node_of(last))
            marks = placed(event.start_mark), placed(last.end_mark)
            if isinstance(event, yaml.MappingStartEvent):
                node = yaml.MappingNode("", list(zip(inner[::2], inner[1::2], strict=True)), *marks, event.flow_style)
            else:
                node = yaml.SequenceNode("", inner, *marks, event.flow_style)
        anchors.setdefault(event.anchor, node)
        return node

    def placed(mark: Any) -> yaml.Mark:
        return yaml.Mark("", piece.start + mark.index, piece.line - 1 + mark.line, mark.column, None, 0)

    return node_of(next(events))


def child_of(mapping: yaml.Node, key: str) -> yaml.Node | None:
    """Return the value that is written last for the key."""
    return next((value for each, value in reversed(mapping.value) if each.value == key), None)
