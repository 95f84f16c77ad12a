"""Reads the labels and annotations that every kind shares, and the JSON values that Moorage keeps in annotations."""

from enum import Enum, auto
from typing import TypeVar

import msgspec

from moorage.api import keys
from moorage.kube.objects import KubeObject, Model


class AnnotationValue(Model):
    """A value that is stored as JSON in an annotation."""

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


V = TypeVar("V", bound=AnnotationValue)


def read_annotation(carrier: KubeObject, key: str, shape: type[V]) -> V | None:
    """Decode a JSON annotation. Return None if it is absent or cannot be read."""
    text = carrier.metadata.annotations.get(key)
    try:
        return msgspec.json.decode(text, type=shape) if text else None
    except (msgspec.DecodeError, RecursionError):
        return None


class Departure(Enum):
    MOVED = auto()
    """It was seen marked for move."""
    DELETED = auto()
    """It was deleted in the ordinary way. For a claim, the API server overlooked the finalizer that it had accepted."""
    UNUSED = auto()
    """A claim was deleted before it ever showed the address that was allocated to it."""
    FORCED = auto()
    """A claim was deleted with our finalizer stripped, so a machine may still be running on the address."""


class Origin(Model):
    """Where Moorage wrote an annotation."""

    installation: str
    restore: str = ""
    """The object's label velero.io/restore-name at the time. It stays on the object, also through a later move."""


class Movable(KubeObject):
    @property
    def marked_for_move(self) -> bool:
        """Whether `clusterctl move` has copied this object elsewhere and is about to delete it here."""
        return keys.DELETE_FOR_MOVE in self.metadata.annotations

    @property
    def paused(self) -> bool:
        return keys.PAUSED in self.metadata.annotations

    @property
    def abandoned(self) -> bool:
        return self.is_flagged(keys.ABANDON)

    @property
    def cluster_name(self) -> str | None:
        return self.metadata.labels.get(keys.CLUSTER_NAME) or None

    @property
    def restore_name(self) -> str | None:
        return self.metadata.labels.get(keys.RESTORE_NAME)

    def origin_in(self, installation: str) -> Origin:
        return Origin(installation, self.restore_name or "")

    def was_restored_since(self, origin: Origin | None) -> bool:
        """Whether Velero has restored the object since an annotation with this origin was written on it."""
        return self.restore_name not in (None, origin and origin.restore)

    def is_flagged(self, annotation: str) -> bool:
        return self.metadata.annotations.get(annotation, "false").lower() != "false"
