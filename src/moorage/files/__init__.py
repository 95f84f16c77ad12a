"""Kubernetes objects in files, as people really save them."""

from moorage.files.documents import Document, documents_in, manifests_in
from moorage.files.sources import OverLimit, Source, Unreadable, sources
from moorage.files.yaml_text import parse_yaml

__all__ = ["Document", "OverLimit", "Source", "Unreadable", "documents_in", "manifests_in", "parse_yaml", "sources"]
