"""Finds the placeholders that were stored as they are, while the webhook and the policy were away."""

import re
from typing import NamedTuple

import msgspec

from moorage.api.placeholders import CONFIG_MAP, FillError, filled_field, has_suffix, placeholders_in
from moorage.kube.objects import Kind, KubeObject, ObjectMeta


class StoredPlaceholder(NamedTuple):
    kind: Kind
    metadata: ObjectMeta
    cluster: str | None
    """The one that it names, unless it is malformed."""


class Fillable(KubeObject):
    """An object of any kind, with the field that may have a placeholder left undecoded."""

    spec: msgspec.Raw = msgspec.Raw()
    data: msgspec.Raw = msgspec.Raw()

    def placeholder(self, kind: Kind) -> StoredPlaceholder | None:
        text = bytes(self.data if kind == CONFIG_MAP else self.spec).decode()
        # A manifest in Git has no UID, and is meant to have its placeholders.
        if not (filled_field(kind) and self.uid and has_suffix(text)):
            return None
        try:
            # Without JSON's escapes, whose letters would join the names.
            return StoredPlaceholder(kind, self.metadata, placeholders_in(re.sub(r"\\(u....|.)", " ", text))[0].cluster)
        except FillError:
            return StoredPlaceholder(kind, self.metadata, None)
