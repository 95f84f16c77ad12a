"""The kinds and versions that one cluster serves."""

from collections.abc import Mapping
from dataclasses import dataclass

from moorage.api.claims import Dialect
from moorage.api.clusters import Cluster, Consumer
from moorage.kube.objects import Resource
from moorage.pools.kind import PoolKind


@dataclass(frozen=True)
class SetKinds:
    """What address sets work with."""

    dialect: Dialect
    consumers: tuple[Resource[Consumer], ...]


@dataclass(frozen=True)
class Installed:
    kinds: tuple[PoolKind, ...]
    dialects: tuple[Dialect, ...]
    clusters: Resource[Cluster] | None
    has_records: bool
    status_fields: Mapping[str, frozenset[str]]
    """By pool kind. The API server drops other fields, so writing them would never end."""
    address_sets: SetKinds | None = None
