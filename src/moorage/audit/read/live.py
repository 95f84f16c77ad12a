"""Taking a snapshot of a running cluster. Nothing here writes."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from moorage.api import keys, metal3_data, rollouts
from moorage.api.address_sets import SETS
from moorage.api.handovers import HANDOVERS
from moorage.api.placeholders import CONFIG_MAP, is_of_cluster_api
from moorage.api.records import RECORDS
from moorage.api.shares import SHARED_RANGES
from moorage.audit import kinds
from moorage.audit.findings import some_of
from moorage.audit.read import wiring
from moorage.audit.read.gaps import Gap, Unlistable, Unread
from moorage.audit.read.placeholders import Fillable
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers.lineage import KEEPERS
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import RestMapper
from moorage.kube.namespaces import NAMESPACES_WITH_STATUS
from moorage.kube.objects import NAMESPACES, Kind, KubeObject, ObjectKey, Resource, can_name_an_object
from moorage.pools.installed import Installed
from moorage.pools.pool import NetworkScope
from moorage.records import holds
from moorage.runtime.informer import Informer

Progress = Callable[[str], None]

_AT_ONCE = 16
_SAID_WHEN_MISSING = [*kinds.CLAIMS.values(), *(k for k in kinds.POOLS if k.group != keys.GROUP), metal3_data.DATA]


async def take_snapshot(client: Client, installed: Installed, scope: NetworkScope = NetworkScope.CLUSTER) -> Snapshot:
    """List the kinds that Moorage serves, one after another. Work under way can show as findings that pass."""
    resources: list[Resource[KubeObject]] = [NAMESPACES, *(kind.resource for kind in installed.kinds)]
    resources += [resource for dialect in installed.dialects for resource in (dialect.claims, dialect.addresses)]
    if installed.clusters:
        resources.append(installed.clusters)
    if installed.has_records:
        resources.append(RECORDS)
    if installed.has_ranges:
        resources += [SHARED_RANGES, HANDOVERS]
    resources += installed.reservations
    if installed.address_sets:
        resources.append(SETS)
    return Snapshot({resource.group_kind: (await client.list(resource)).items for resource in resources}, {}, scope)


class Reader:
    """Reads whatever the cluster has and the account may see, whichever provider runs there."""

    def __init__(
        self,
        client: Client,
        scope: NetworkScope = NetworkScope.CLUSTER,
        namespace: str = "",
        progress: Progress = lambda _: None,
        caches: Iterable[Informer[Any]] = (),
        home: str = "",
        may_read_secrets_in: Callable[[str], bool] = lambda _: True,
    ) -> None:
        """Prepare to read the whole cluster, taking from `caches` the kinds that they hold.

        `namespace` is read alone only if the account may not read them all, because a clash can span namespaces.
        `home` stands in for it if none is given, and the account may list no claim across namespaces.
        No Secret is asked for in a namespace that `may_read_secrets_in` rules out.
        """
        self._caches = {(cache.resource.group_kind, cache.resource.model): cache for cache in caches if cache.is_whole}
        self.client = client
        self.mapper = RestMapper(client)
        self.progress = progress
        self._scope = scope
        self._namespace, self._home = namespace, "" if namespace else home
        self._may_read_secrets_in = may_read_secrets_in
        self._confined = False

    async def snapshot(self, more: Mapping[Kind, type[KubeObject]] | None = None, *, owners: bool = True) -> Snapshot:
        """Read the kinds that bear on addresses. With `owners`, also Machines, hosts, their Secrets and all owners."""
        objects: dict[Kind, list[Any]] = {}
        unread: dict[Kind, Gap] = {}
        absent = []
        for kind, model in (dict(more or {}) | kinds.CORE).items():
            try:
                objects[kind] = await self._list(kind, model)
            except errors.UnknownKind:
                objects[kind] = []
                absent.append(kind)
            except errors.Refused:
                unread[kind] = self._forbidden(kind)
        claims = [kind for kind in kinds.CLAIMS.values() if kind not in absent]
        if self._home and not self._namespace and claims and unread.keys() >= set(claims):
            self._namespace = self._home
            return await self.snapshot(more, owners=owners)
        if self._confined:
            for kind in objects:
                objects[kind] = [listed for listed in objects[kind] if _namespace_of(listed) in ("", self._namespace)]
        objects[kinds.NAMESPACE] = await self._namespaces()
        snapshot = Snapshot(objects, unread, self._scope)
        snapshot.confined_to = self._namespace if self._confined else ""
        if missing := [kind.name for kind in _SAID_WHEN_MISSING if kind in absent]:
            snapshot.remarks.append(f"Kinds that are not installed: {', '.join(missing)}")
        if self._confined:
            snapshot.remarks.append(f"Clashes with other namespaces: this account may list only {self._namespace}")
        if snapshot.cluster_uid is None:
            remark = "Which cluster this is, for repair: this account may not get the namespace kube-system"
            snapshot.remarks.append(remark)
        if owners:
            await self.read_uses(snapshot)
            await self._read_owners(snapshot)
        return snapshot

    async def read_uses(self, snapshot: Snapshot) -> None:
        """Add what shows addresses to be in use: Machines, hosts, and the Secrets that they boot from."""
        # An operator's cache has dropped the annotations, in which a data template may look for its pool.
        sources = (source for template in snapshot.all(metal3_data.DATA_TEMPLATE) for *_, source in template.places)
        cached = not any(isinstance(source, metal3_data.FromAnnotation) for source in sources)
        has_hosts = snapshot.all(metal3_data.DATA) or snapshot.sets
        wanted = [kinds.MACHINE, kinds.HOST] if has_hosts else [kinds.MACHINE]
        if any(record.state.held and holds.keepers_of(holds.holds_of(record)) for record in snapshot.records):
            wanted += [kind for kind in KEEPERS if kind not in (*wanted, *kinds.CORE)]
        for kind in wanted:
            try:
                await self._read_if_possible(snapshot, kind, cached=cached)
            except errors.UnknownKind:
                snapshot.objects[kind] = []
        await self._read_boot_secrets(snapshot)

    async def read_placeholders(self, snapshot: Snapshot) -> None:
        """Search Cluster API's kinds for placeholders, and the ConfigMaps of the namespaces that have them filled."""
        versions = await self.mapper.versions()
        groups = sorted(filter(is_of_cluster_api, versions)) if keys.GROUP in versions else []
        searched = {kind for group in groups for kind in await self.mapper.kinds_of(group)}
        searched -= {*kinds.CLAIMS.values(), *kinds.ADDRESSES.values()}
        places = [(kind, self._namespace) for kind in sorted(searched)]
        places += [(CONFIG_MAP, name) for name in sorted(snapshot.filled_namespaces) if self._namespace in ("", name)]
        unread = []
        for kind, namespace in places:
            self.progress(f"Searching {kind} for placeholders")
            try:
                listed = await self.client.list(await self.mapper.find(kind, Fillable), namespace)
            except (errors.Refused, errors.Unavailable):
                unread.append(kind.name)
            else:
                snapshot.placeholders += filter(None, (fillable.placeholder(kind) for fillable in listed.items))
        if unread:
            snapshot.remarks.append(
                f"Stored placeholders, in kinds that cannot be listed: {some_of(dict.fromkeys(unread))}"
            )

    async def pool_names(self) -> list[str]:
        names: set[str] = set()
        for kind in kinds.POOLS:
            with contextlib.suppress(errors.UnknownKind, errors.Refused):
                pools = await self._list(kind, KubeObject)
                names |= {pool.name for pool in pools if self._namespace in ("", pool.namespace or self._namespace)}
        return sorted(names)

    async def read_secret(self, snapshot: Snapshot, key: ObjectKey) -> None:
        """Fetch a Secret into `snapshot.secrets`. If the account may not read it, note that in `snapshot.unread`."""
        if not self._may_read_secrets_in(key[0]):
            snapshot.unread[kinds.SECRET] = Unread("the operator has no rights on the Secrets of their namespace")
            return
        try:
            snapshot.secrets[key] = await self.client.get(metal3_data.RENDERED_SECRETS, *key)
        except errors.Refused:
            snapshot.unread[kinds.SECRET] = Unread("this account may not get Secrets")

    async def _list(self, kind: Kind, model: type[KubeObject], *, cached: bool = True) -> list[Any]:
        if cached and (cache := self._caches.get((kind, model))):
            return list(cache)
        versions = [kinds.POOLS[kind].resource.version] if kind in kinds.POOLS else []
        resource = await self.mapper.find(kind, model, versions)
        self.progress(f"Reading {resource.qualified_name}")
        try:
            return (await self.client.list(resource)).items
        except errors.Refused:
            if not (self._namespace and resource.namespaced):
                raise
        items = (await self.client.list(resource, self._namespace)).items
        self._confined = True
        return items

    def _forbidden(self, kind: Kind) -> Unlistable:
        return Unlistable(kind, in_all_namespaces=not self._confined and self._namespace in ("", self._home))

    async def _namespaces(self) -> list[KubeObject]:
        """Return them all, or else those that the account may get of its own and kube-system."""
        with contextlib.suppress(errors.Refused):
            return [*(await self.client.list(NAMESPACES_WITH_STATUS)).items]
        found: list[KubeObject] = []
        for name in sorted({"kube-system", self._namespace} - {""}):
            with contextlib.suppress(errors.Refused):
                found += filter(None, [await self.client.get(NAMESPACES_WITH_STATUS, "", name)])
        return found

    async def _read_if_possible(self, snapshot: Snapshot, kind: Kind, *, cached: bool = True) -> None:
        try:
            snapshot.objects[kind] = await self._list(kind, kinds.model_of(kind) or KubeObject, cached=cached)
        except errors.Refused:
            snapshot.unread[kind] = self._forbidden(kind)
        except (errors.Unavailable, errors.Undecodable) as error:
            # Often a conversion webhook that is down, which should not cost the whole audit.
            snapshot.unread[kind] = Unread(str(error))

    async def _read_owners(self, snapshot: Snapshot) -> None:
        """List the owners of claims and pools, up to the Cluster, its infrastructure, and other providers' pools."""
        wanted = {claim.named_pool.group_kind for claim in snapshot.claims.values()}
        wanted |= {group[0] for machine in snapshot.all(kinds.MACHINE) if (group := rollouts.group_of(machine))}
        referred = {cluster.infrastructure.kind for cluster in snapshot.clusters.values()}
        wanted |= {kind for kind in kinds.INFRASTRUCTURE if kind.name in referred}
        latest, followed = set(kinds.CORE), set(kinds.CORE)
        while latest:
            dependents = (dependent for kind in latest for dependent in snapshot.all(kind))
            wanted |= {owner.group_kind for dependent in dependents for owner in dependent.metadata.owner_references}
            latest = wanted - followed
            followed |= latest
            for kind in sorted(latest - {*snapshot.objects, *snapshot.unread}):
                try:
                    await self._read_if_possible(snapshot, kind)
                except errors.UnknownKind as error:
                    snapshot.unread[kind] = Unread(str(error))

    async def _read_boot_secrets(self, snapshot: Snapshot) -> None:
        """Fetch by name the Secrets that each Metal3Data rendered, and those that hosts name in place of a set's."""
        named = {
            (data.namespace, name) for data in snapshot.all(metal3_data.DATA) for name in data.spec.by_key.values()
        }
        named |= {
            (miswired.host.namespace, name)
            for miswired in wiring.miswired(snapshot)
            for name in miswired.secrets.values()
        }
        wanted = sorted(key for key in named if can_name_an_object(key[1]))
        for start in range(0, len(wanted), _AT_ONCE):
            self.progress(f"Reading rendered Secrets: {start} of {len(wanted)}")
            await asyncio.gather(*(self.read_secret(snapshot, key) for key in wanted[start : start + _AT_ONCE]))


def _namespace_of(listed: KubeObject) -> str:
    return listed.claim.namespace if isinstance(listed, RECORDS.model) else listed.namespace
