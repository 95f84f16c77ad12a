"""Kubernetes objects in files, as people really save them."""

from moorage.files.documents import Document, documents_in, losses_in, manifests_in
from moorage.files.errors import OverLimit, Unreadable
from moorage.files.sources import Source, sources
from moorage.files.yaml_text import parse_yaml

__all__ = [
    "Document",
    "OverLimit",
    "Source",
    "Unreadable",
    "documents_in",
    "losses_in",
    "manifests_in",
    "parse_yaml",
    "sources",
]
