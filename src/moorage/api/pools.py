"""What pools of every kind have in common."""

from typing import Annotated

from msgspec import Meta

from moorage.api import keys
from moorage.api.meta import AnnotationValue, Movable, Origin, read_annotation
from moorage.kube.conditions import Conditions
from moorage.kube.objects import Json, Model

_NAME_IN_MARK = 100


class Counts(Model):
    total: Annotated[int | None, Meta(description="What the pool can hand out, capped at 2^63-1.")] = None
    used: Annotated[int | None, Meta(description="What claims of this pool have.")] = None
    free: Annotated[
        int | None,
        Meta(description="What an ordinary new claim can get: nothing that is draining, in use or kept back."),
    ] = None
    out_of_range: Annotated[int | None, Meta(description="In use, but no longer part of the pool.")] = None
    held: Annotated[int | None, Meta(description="Kept back with no claim: resting, moved or lost.")] = None
    draining: Annotated[int | None, Meta(description="Still in use in the entries being drained.")] = None


class PoolStatus(Model):
    ip_addresses: Counts | None = None
    conditions: Conditions = ()


class Stamp(AnnotationValue):
    """The value of the stamp annotation."""

    network: str
    uid: str
    """The pool's UID when it was stamped. If it now has another, it was moved or restored."""
    origin: Origin | None = None
    """Format 2 did not say."""
    shared: bool = False
    """Whether the pool's range had its home in another cluster."""


class PoolObject(Movable, kw_only=True):
    status: PoolStatus | None = None

    @property
    def cluster_name(self) -> str | None:
        """The Cluster that owns and pauses the pool, for kinds that can name one."""
        return None

    @property
    def stamp(self) -> Stamp | None:
        return read_annotation(self, keys.STAMP, Stamp)

    @property
    def spare_mark(self) -> str | None:
        """The mark on the pool's spares. It begins with the pool's name, so a renamed copy does not inherit it."""
        mark = self.metadata.annotations.get(keys.SPARE_MARK, "")
        return mark if mark and mark.rpartition("/")[0] == self.name[:_NAME_IN_MARK] else None

    @property
    def new_spare_mark(self) -> str:
        return f"{self.name[:_NAME_IN_MARK]}/{self.uid}"

    def has_the_metadata_of(self, other: "PoolObject") -> bool:
        """Whether they differ in nothing that concerns the pool's claims. An offer that it carries does not."""
        parts = ("uid", "deletion_timestamp", "labels", "finalizers", "owner_references")
        own, others = (pool.metadata.annotations | {keys.HANDOVER: ""} for pool in (self, other))
        return own == others and all(getattr(self.metadata, part) == getattr(other.metadata, part) for part in parts)


class OutsidePool(PoolObject):
    """A pool whose spec a backend reads."""

    spec: Json = {}
