"""Tells from stored objects what a move or restore has brought into each pool, and when.

Every sign outlasts the operator's own work on the object. So a process that starts late, or builds its controllers
again, closes the same pools for the same time as one that watched it all.

The time of an arrival is the object's `creationTimestamp`. One that was deleted again is no sign to a later process.
"""

from collections.abc import Iterable

from cachetools import TTLCache

from moorage.api import keys, reasons
from moorage.api.claims import Address, Claim
from moorage.api.pools import PoolObject
from moorage.api.references import PoolKey
from moorage.base import clock
from moorage.controllers.ipam.view import View
from moorage.controllers.moves import Arrivals, age_of
from moorage.kube.conditions import condition_of
from moorage.pools.pool import Pool


class ArrivalSigns:
    """Feeds `arrivals`: once from the whole view, and from then on with each object that is new."""

    def __init__(self, view: View, arrivals: Arrivals[PoolKey], noted: TTLCache[str, bool]) -> None:
        self._view, self._arrivals, self._noted = view, arrivals, noted
        self._is_following = False

    def recall(self) -> None:
        """Note what arrived before the first lists. It needs them all, since a sign may rest on several kinds."""
        view = self._view
        self._is_following = True
        self._recall([*view.claims, *view.addresses])
        for pool in view.pools.values():
            if self._has_arrived(pool):
                self._arrivals.note(pool.key, pool.key.namespace, _closed_for(pool.object))

    def claim_came(self, claim: Claim) -> None:
        if self._is_following:
            self._recall([claim])

    def address_came(self, address: Address) -> None:
        """Take in a new IPAddress that this installation did not make."""
        if self._is_following and self._is_served(address) and not self._is_copy(address):
            self._note(address)

    def address_was_served(self, address: Address) -> None:
        """Take in what an IPAddress says has arrived. Another operator may have served it before we saw it come."""
        if self._is_following:
            both = filter(None, [address, self._view.claims.get(address.claim)])
            self._recall([user for user in both if user.uid not in self._noted])

    def pool_changed(self, before: Pool | None, pool: Pool) -> None:
        if not self._is_following:
            return
        key = pool.key
        if before is None:
            self._recall_in(key)
            if self._has_arrived(pool):
                self._arrivals.note(key, key.namespace, age_of(pool.object))
        elif pool.object.stamp not in (None, before.object.stamp) and self._has_arrived(pool):
            # A move overwrites a pool that is there already, stamp and all.
            self._arrivals.note(key, key.namespace)
        elif before.arrived and pool.settled and key.namespace in self._arrivals.sources(key):
            # Another operator has waited out the pool's own arrival, of which we may only have guessed the time.
            self._arrivals.cut_short(key, key.namespace)
            self._recall_in(key)

    def _recall_in(self, key: PoolKey) -> None:
        self._recall([*self._view.claims.by_pool[key], *self._view.addresses.by_pool[key]])

    def _recall(self, users: Iterable[Claim | Address]) -> None:
        recent = (user for user in users if age_of(user) < self._arrivals.memory and self._is_served(user))
        for user in sorted(filter(self._has_arrived_earlier, recent), key=age_of, reverse=True):
            self._note(user)

    def _note(self, user: Claim | Address) -> None:
        self._noted[user.uid] = True
        self._arrivals.note(user.named_pool, user.namespace, age := age_of(user))
        # What came before its pool has waited for it, and so may the rest.
        if (pool := self._view.pools.get(user.named_pool)) and (pool_age := age_of(pool.object)) < age:
            self._arrivals.note(user.named_pool, user.namespace, pool_age)

    def _is_served(self, user: Claim | Address) -> bool:
        return self._view.installed.serves(user) and not user.named_pool.is_a_group

    def _has_arrived_earlier(self, user: Claim | Address) -> bool:
        """Whether the object arrived, although it may have been served since."""
        if isinstance(user, Claim):
            addresses = self._view.addresses.by_claim[user.key]
            return user.has_arrived or any(user.uid in address.arrived_uids for address in addresses)
        if user.uid in user.arrived_uids:
            return True
        return not (user.was_made_in(self._view.installation) or self._is_copy(user) or self._was_left_here(user))

    def _was_left_here(self, address: Address) -> bool:
        """Whether the address is the work of the provider that Moorage replaced in this cluster."""
        if keys.INSTALLATION in address.metadata.labels:
            return False
        if claim := self._view.claims.get(address.claim):
            return claim.address_name == address.name  # status never travels
        pool = self._view.pools.get(address.named_pool)
        return pool is not None and address.is_owned_by(pool.object) and not pool.arrived

    def _is_copy(self, address: Address) -> bool:
        """Whether the address names the UID of a claim in this cluster that it is not for."""
        pool, uid = self._view.pools.get(address.named_pool), address.metadata.annotations.get(keys.CLAIM_UID)
        records = self._view.records_overlapping(pool.network, address.block) if pool and address.block else []
        is_anothers = any(record.claim_uid == uid and record.claim != address.claim for record in records)
        return is_anothers and not address.restore_name

    def _has_arrived(self, pool: Pool) -> bool:
        """A copy of a pool that is here has not, unless a backup tool is restoring it to another namespace."""
        if not pool.arrived:
            return False
        stamp = None if pool.object.restore_name else pool.object.stamp
        return not (stamp and any(other.object.uid == stamp.uid for other in self._view.pools.values()))


def _closed_for(pool: PoolObject) -> float:
    """Return the seconds since a pool arrived that has yet to be stamped here, or 0 if nothing tells.

    A stamp may have come with a move that overwrote the pool, long after it was created.
    """
    if pool.stamp is None:
        return age_of(pool)
    ready = condition_of(pool.status.conditions if pool.status else (), "Ready")
    if ready and ready.reason == reasons.ARRIVING and ready.last_transition_time:
        return clock.seconds_since(ready.last_transition_time)
    return 0
