"""What pools of every kind have in common."""

from typing import Annotated

import msgspec
from msgspec import Meta

from moorage.api import keys
from moorage.api.claims import Movable
from moorage.kube.conditions import Condition
from moorage.kube.objects import Model


class Counts(Model):
    total: Annotated[int, Meta(description="What the pool can hand out, capped at 2^63-1.")]
    used: Annotated[int, Meta(description="Held by claims of this pool.")]
    free: Annotated[int, Meta(description="What new claims can still get.")]
    out_of_range: Annotated[int, Meta(description="In use, but no longer part of the pool.")]
    held: Annotated[int | None, Meta(description="Kept back with no claim: resting, moved or lost.")] = None
    draining: Annotated[int | None, Meta(description="Still in use in the entries being drained.")] = None


class PoolStatus(Model):
    ip_addresses: Counts | None = None
    conditions: tuple[Condition, ...] = ()


class Stamp(Model):
    """The value of the stamp annotation."""

    network: str
    uid: str
    """The pool's. Under another UID, the stamp shows that the pool was moved or restored."""

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


class PoolObject(Movable, kw_only=True):
    status: PoolStatus | None = None

    @property
    def cluster_name(self) -> str | None:
        """The Cluster that owns and pauses the pool, for kinds that can name one."""
        return None

    @property
    def stamp(self) -> Stamp | None:
        try:
            return msgspec.json.decode(self.metadata.annotations.get(keys.STAMP, ""), type=Stamp)
        except (msgspec.DecodeError, RecursionError):
            return None
