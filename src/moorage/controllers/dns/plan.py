"""Decides which name a claim's address is to have, and the next step towards that."""

from typing import NamedTuple

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.dns import DNSEndpoint, NameHolder, RecordKey, name_within
from moorage.api.reasons import DNS_NAME_TAKEN, INVALID_DNS_NAME
from moorage.api.records import AddressRecord, RecordState
from moorage.api.references import ClaimKey, name_seen_from
from moorage.consumers.lineage import HOST, SET, LookupLog, lineage_of
from moorage.consumers.naming import Naming, entry_of, naming_as_an_endpoint, naming_of
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool
from moorage.records import holds
from moorage.runtime.index import Cache, index_of
from moorage.runtime.outcome import Explanation


class Names:
    """The DNSEndpoints in the operator's namespace."""

    def __init__(self, cache: Cache[DNSEndpoint], namespace: str) -> None:
        self._cache, self._namespace = cache, namespace
        self.by_claim = index_of([cache], lambda endpoint: endpoint.holder.key if endpoint.holder else None)

    def get(self, key: RecordKey) -> DNSEndpoint | None:
        return self._cache.get(self._namespace, key.object_name)


class Write(NamedTuple):
    key: RecordKey
    holder: NameHolder
    over: DNSEndpoint | None


class Delete(NamedTuple):
    endpoint: DNSEndpoint


class _Wish(NamedTuple):
    """What a living claim's address is to be called."""

    address: str
    key: RecordKey | None
    """None for no name."""
    holder: NameHolder | None = None


class Plan:
    """One look at the view, for one claim's name. Several claims may have had that name, each with an address."""

    def __init__(self, view: View, names: Names, key: ClaimKey) -> None:
        self._view, self._names, self._key = view, names, key
        self.lookups = LookupLog(view.consumers)
        self.problem: Explanation | None = None
        """What to tell the claim."""
        self.wanted: RecordKey | None = None
        self.step = self._next_step()

    def _next_step(self) -> Write | Delete | None:
        wish = self._wish()
        for endpoint in self._names.by_claim[self._key]:
            if not (endpoint.terminating or self._may_stay(endpoint, wish)):
                return Delete(endpoint)
        if not (wish and wish.key and wish.holder):
            return None
        self.wanted, present = wish.key, self._names.get(wish.key)
        is_its_own = present is not None and _is_for(present, self._key, wish.address)
        rival = present if present and not (is_its_own or self._gives_way(present)) else self._rival_to(wish.key)
        if rival:
            self.problem = self._taken(wish.key, rival)
            return Delete(present) if present and is_its_own and not present.terminating else None
        if present and (present.terminating or present.says(wish.holder)):
            return None
        return Write(wish.key, wish.holder, present)

    def _wish(self) -> _Wish | None:
        """Return None if there is no living claim with an address, or if its name is to stay whatever it is."""
        claim = self._view.claims.get(self._key)
        # A move wipes the annotations of what it is about to delete.
        if claim is None or claim.terminating or claim.marked_for_move or not (record := self._record_of(claim)):
            return None
        pool = self._pool_with_a_say(record)
        if pool is None or pool.dns_zone is None or record.block is None:
            return None
        address, (naming, is_known) = str(record.block), self._naming(claim, record)
        if record.block.host_bits or record.spec.assignment.is_block:
            if naming and not naming.after:
                self.problem = Explanation(INVALID_DNS_NAME, f"{address} is a block, and only an address gets a name")
            return _Wish(address, None)
        if not is_known or (naming is None and self._is_called_by_a_cluster()):
            return None
        if naming is None:
            return _Wish(address, None)
        try:
            name = f"{name_within(pool.dns_zone, naming.text)}.{pool.dns_zone}"
        except ValueError as error:
            self.problem = Explanation(INVALID_DNS_NAME, f"{error}. Choose another with the annotation {keys.DNS_NAME}")
            return None
        holder = NameHolder(*self._key, address, record.name, naming.after)
        return _Wish(address, RecordKey.of(name, record.block), holder)

    def _record_of(self, claim: Claim) -> AddressRecord | None:
        """Return the record of the claim's address. It has two while its pool changes network."""

        def is_left_behind(record: AddressRecord) -> bool:
            pool = self._view.pools.get(record.pool)
            return record.block != claim.block or pool is None or pool.network != record.spec.network

        bound = (record for record in self._view.records.of(claim) if record.state is RecordState.BOUND)
        return min(bound, key=lambda record: (is_left_behind(record), record.name), default=None)

    def _pool_with_a_say(self, record: AddressRecord) -> Pool | None:
        """Return the record's pool, unless it cannot tell which zone it has."""
        pool = self._view.pools.get(record.pool)
        is_unclear = pool is None or pool.object.marked_for_move or (pool.errors and pool.dns_zone is None)
        return None if is_unclear else pool

    def _naming(self, claim: Claim, record: AddressRecord) -> tuple[Naming | None, bool]:
        """Return the name that is asked for, and whether all that could ask for another is known."""
        assert record.block is not None
        lineage = lineage_of(self.lookups, claim)
        naming = naming_of(self.lookups, claim, lineage)
        if naming and not naming.after:
            return naming, True
        # A host keeps its address from Machine to Machine. Any other address keeps the name of a Machine that is gone.
        if naming is None and not lineage.owner(HOST) and (machine := record.given_to.names.get("machine")):
            naming = Naming.of_machine(machine)
        naming = naming or naming_as_an_endpoint(record.block, lineage, self._view.clusters_in[claim.namespace])
        is_of_a_set = lineage.owner(SET) is not None or keys.ADDRESS_SET in claim.metadata.annotations
        return naming, not is_of_a_set or entry_of(self.lookups, claim, lineage) is not None

    def _is_called_by_a_cluster(self) -> bool:
        """Whether a Cluster has the claim's name as its endpoint, and so no longer shows the address."""
        names = {endpoint.key.name for endpoint in self._names.by_claim[self._key]}
        clusters = self._view.clusters_in[self._key.namespace] if names else ()
        return any(cluster.endpoint.lower().removesuffix(".") in names for cluster in clusters)

    def _may_stay(self, endpoint: DNSEndpoint, wish: _Wish | None) -> bool:
        if wish and _is_for(endpoint, self._key, wish.address):
            return endpoint.key == wish.key
        for record in self._records_behind(endpoint):
            # The name has gone with the claim, and the other cluster must be able to change it.
            if record.state is RecordState.MOVED_AWAY and self._view.holder_of(record) is None:
                continue
            pool = self._pool_with_a_say(record)
            if pool is None or (pool.dns_zone and endpoint.key.name.endswith(f".{pool.dns_zone}")):
                return True
        return False

    def _records_behind(self, endpoint: DNSEndpoint) -> list[AddressRecord]:
        holder = endpoint.holder
        records = self._view.records.by_claim[holder.key] if holder else []
        return [record for record in records if holder and str(record.block) == holder.address]

    def _gives_way(self, endpoint: DNSEndpoint) -> bool:
        """Whether the name is for an address of this namespace that no machine has any more."""
        records = self._records_behind(endpoint)
        return bool(records) and all(
            holds.only_rests(record) and record.claim.namespace == self._key.namespace for record in records
        )

    def _rival_to(self, key: RecordKey) -> DNSEndpoint | None:
        """Return the same name in the other IP version, if another namespace had it first.

        Clients of that name would try both addresses. The API server lets both objects exist, so the younger goes.
        """
        own, other = self._names.get(key), self._names.get(key.in_the_other_version)
        if other is None or (other.holder and other.holder.namespace == self._key.namespace):
            return None
        return other if own is None or _age_order(other) < _age_order(own) else None

    def _taken(self, key: RecordKey, rival: DNSEndpoint) -> Explanation:
        holder = rival.holder
        whose = name_seen_from(self._key.namespace, holder.key) if holder else "a DNSEndpoint that is not Moorage's"
        if holder and holder.namespace == self._key.namespace:
            whose = f"{holder.address} of {whose}"
        advice = f"This claim gets it once that is gone, or another name with the annotation {keys.DNS_NAME}"
        return Explanation(DNS_NAME_TAKEN, f"{key.name} is the name of {whose}. {advice}")


def _is_for(endpoint: DNSEndpoint, claim: ClaimKey, address: str) -> bool:
    return endpoint.holder is not None and (endpoint.holder.key, endpoint.holder.address) == (claim, address)


def _age_order(endpoint: DNSEndpoint) -> tuple[str, str]:
    return endpoint.metadata.creation_timestamp or "", endpoint.name
