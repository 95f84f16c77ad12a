"""Follows the addresses that the cluster shows to be in use, and where each use counts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from moorage.addresses import Block, Holdings
from moorage.api.claims import Address, Claim
from moorage.api.clusters import Cluster, Machine
from moorage.api.metal3_data import Metal3Data
from moorage.api.records import RECORDS, AddressRecord
from moorage.api.references import PoolKey
from moorage.consumers import uses
from moorage.consumers.caches import ConsumerCaches
from moorage.consumers.lineage import CLUSTER, LookupLog, lineage_of, names_of
from moorage.consumers.scope import CountedUse, Given, UseScope, concerns_every_namespace
from moorage.consumers.uses import Use
from moorage.pools.installed import Installed
from moorage.pools.pool import NetworkScope, Pool
from moorage.runtime.index import index_of
from moorage.runtime.informer import Informer, SharedInformers
from moorage.runtime.watches import Feed, always, changed, watch


@dataclass
class _Namespace:
    scope: UseScope
    shown: dict[str, tuple[Use, ...]] = field(default_factory=dict)
    """By the UID of the object that shows them."""
    by_block: Holdings[Use] = field(default_factory=Holdings)
    counted: dict[Use, list[CountedUse]] = field(default_factory=dict)
    looked_up: dict[Use, set[str]] = field(default_factory=dict)
    """The names that were looked up to tell whether a claim is the use's own."""
    by_name: dict[str, dict[Use, None]] = field(default_factory=dict)
    """The reverse of `looked_up`."""

    def note_lookups(self, use: Use, names: set[str]) -> None:
        for name in self.looked_up.pop(use, ()):
            del self.by_name[name][use]
            if not self.by_name[name]:
                del self.by_name[name]
        for name in names:
            self.looked_up[use] = names
            self.by_name.setdefault(name, {})[use] = None


class UseTracker:
    def __init__(
        self,
        informers: SharedInformers,
        installed: Installed,
        consumers: ConsumerCaches,
        pools: Mapping[PoolKey, Pool],
        labels_of: Callable[[str], Mapping[str, str] | None],
        network_scope: NetworkScope,
    ) -> None:
        self.changes: Feed[CountedUse] = Feed()
        self.addresses = list(map(informers.of, installed.uses.addresses))
        """Of every dialect. Those of other providers' pools are uses."""
        self._installed, self._consumers, self._pools, self._labels_of = installed, consumers, pools, labels_of
        self._network_scope = network_scope
        self._namespaces: dict[str, _Namespace] = {}
        """Those that have a use."""
        records = informers.of(RECORDS)
        self._claims = {kind: informers.of(dialect.claims) for kind, dialect in installed.dialect_of.items()}
        self._records = index_of([records], _place_of)
        self._record_sizes: set[int] = set()
        self._showing: list[Informer[Any]] = [*consumers.machines, *consumers.sets, *self.addresses]
        self._showing += [*consumers.clusters, *consumers.metal3_data]

        records.on_change.append(self._record_changed)
        for informer in self._showing:
            informer.on_change.append(self._changed)
        for informer in consumers.machines:
            informer.on_change.append(self._machine_changed)
        for informer in self._claims.values():
            informer.on_change.append(self._claim_changed)
        for informer in consumers.owners:
            informer.on_change.append(self._owner_changed)
        watch(
            [consumers.rendered_secrets],
            always,
            lambda secret: [data.object_key for data in consumers.data_naming(secret)],
            self._read_again,
        )
        consumers.rendered_secrets.on_rights_change.append(self._read_all_data_again)
        watch(
            consumers.data_templates,
            changed(lambda template: template.spec),
            lambda template: [data.object_key for data in consumers.data_by_template[template.object_key]],
            self._read_again,
        )

    def shown_by(self, namespace: str, uid: str) -> tuple[Use, ...]:
        known = self._namespaces.get(namespace)
        return known.shown.get(uid, ()) if known else ()

    def counted_for(self, namespace: str, pool: Pool) -> list[Use]:
        """Return the namespace's uses that keep single addresses of the pool from others."""
        known = self._namespaces.get(namespace)
        places = known.counted.values() if known else ()
        return [counted.use for place in places for counted in place if counted.counts_for(pool)]

    def pool_edited(self, before: Pool | None, after: Pool | None) -> None:
        states = list(filter(None, (before, after)))
        is_shared = any(map(concerns_every_namespace, states))
        for namespace in list(self._namespaces) if is_shared else {pool.key.namespace for pool in states}:
            self.refile(namespace)

    def refile(self, namespace: str) -> None:
        """Move a namespace's uses to where they count now."""
        if (known := self._namespaces.get(namespace)) and known.scope != (scope := self._scope_of(namespace)):
            known.scope = scope
            self._file(known, list(known.counted))

    def rebuilt(self) -> Iterator[CountedUse]:
        """Yield every use, worked out from the informers alone."""
        for subject in (subject for informer in self._showing for subject in informer):
            for use in self._read(subject):
                yield from self._count(self._scope_of(use.namespace), use, LookupLog(self._consumers))

    def _read(self, subject: Any) -> tuple[Use, ...]:
        if isinstance(subject, Metal3Data):
            return tuple(uses.uses_of_data(subject, self._consumers.rendered_by(subject).values()))
        if isinstance(subject, Cluster) and subject.looks_hosted:
            return tuple(uses.uses_of(subject, self._consumers.machines_by_cluster[subject.object_key]))
        return () if isinstance(subject, Address) and self._installed.serves(subject) else tuple(uses.uses_of(subject))

    def _read_again(self, key: tuple[str, str]) -> None:
        data = self._consumers.metal3_data[0].get(*key)
        self._changed(data, data)

    def _read_all_data_again(self, namespace: str) -> None:
        for data in self._consumers.data_in[namespace]:
            self._changed(data, data)

    def _changed(self, old: Any, new: Any) -> None:
        namespace, uid = (new or old).namespace, (new or old).uid
        before, after = self.shown_by(namespace, uid), self._read(new) if new else ()
        if before == after:
            return
        if namespace not in self._namespaces:
            self._namespaces[namespace] = _Namespace(self._scope_of(namespace))
        known = self._namespaces[namespace]
        known.shown[uid] = after
        added = [use for use in after if use not in before]
        for use in added:
            known.by_block.add(use.block, use)
        self._file(known, added)
        for use in before:
            if use not in after:
                known.by_block.remove(use.block, use)
                known.note_lookups(use, set())
                self._emit(known.counted.pop(use), [])
        if not after:
            del known.shown[uid]
        if not known.shown:
            del self._namespaces[namespace]

    def _machine_changed(self, old: Machine | None, new: Machine | None) -> None:
        """Read a Cluster again if the Machine has begun or ceased to show that its endpoint is not shared."""
        before, after = self._cluster_carried_by(old), self._cluster_carried_by(new)
        if before is not after:
            for cluster in filter(None, (before, after)):
                self._changed(cluster, cluster)

    def _cluster_carried_by(self, machine: Machine | None) -> Cluster | None:
        if machine is None:
            return None
        cluster = self._consumers.get(CLUSTER, machine.namespace, machine.cluster_name or "")
        if isinstance(cluster, Cluster) and cluster.looks_hosted and uses.carries_the_endpoint(machine, cluster):
            return cluster
        return None

    def _record_changed(self, old: AddressRecord | None, new: AddressRecord | None) -> None:
        for namespace, block in dict.fromkeys(filter(None, map(_place_of, filter(None, (old, new))))):
            self._record_sizes.add(block.host_bits)
            self._file_at(namespace, block)

    def _claim_changed(self, old: Claim | None, new: Claim | None) -> None:
        for claim in filter(None, (old, new)):
            if claim.namespace in self._namespaces and claim.block:
                self._file_at(claim.namespace, claim.block)

    def _owner_changed(self, old: Any, new: Any) -> None:
        for owner in filter(None, (old, new)):
            if (known := self._namespaces.get(owner.namespace)) and known.by_name:
                self._file(known, [use for name in names_of(owner) for use in known.by_name.get(name, ())])

    def _file_at(self, namespace: str, block: Block) -> None:
        if known := self._namespaces.get(namespace):
            self._file(known, list(known.by_block.overlapping(block)))

    def _file(self, known: _Namespace, changed_uses: Iterable[Use]) -> None:
        for use in changed_uses:
            lookups = LookupLog(self._consumers)
            before, after = known.counted.get(use, []), self._count(known.scope, use, lookups)
            known.counted[use] = after
            known.note_lookups(use, lookups.names)
            self._emit(before, after)

    def _emit(self, before: list[CountedUse], after: list[CountedUse]) -> None:
        # Added first, so that an address which stays in use is never free in between.
        for counted in after:
            if counted not in before:
                self.changes.emit(None, counted)
        for counted in before:
            if counted not in after:
                self.changes.emit(counted, None)

    def _count(self, scope: UseScope, use: Use, lookups: LookupLog) -> list[CountedUse]:
        around = (use.block.within(bits) for bits in self._record_sizes if bits >= use.block.host_bits)
        records = (record for block in around for record in self._records[use.namespace, block])
        given = [Given(record.spec.network, self._holder_of(record)) for record in records]
        return scope.count(use, given, lambda claim: lineage_of(lookups, claim))

    def _holder_of(self, record: AddressRecord) -> Claim | None:
        claims = self._claims.get(record.claim.kind)
        claim = claims.get(record.claim.namespace, record.claim.name) if claims else None
        is_its = claim and (claim.uid, claim.block) == (record.claim_uid, record.block)
        return claim if is_its and not record.state.held else None

    def _scope_of(self, namespace: str) -> UseScope:
        return UseScope.of(namespace, self._labels_of(namespace), self._network_scope, self._pools.values())


def _place_of(record: AddressRecord) -> tuple[str, Block] | None:
    """Return the namespace that was given the record's address, and that address."""
    return None if record.is_pending or record.block is None else (record.spec.claim.namespace, record.block)
