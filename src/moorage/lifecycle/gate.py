"""Whether a pool may hand out new addresses, and whether a claim may be touched at all."""

from moorage.api import keys
from moorage.api.claims import Claim, Explanation
from moorage.api.reasons import CLUSTER_NOT_FOUND, PAUSED, POOL_NOT_READY
from moorage.api.references import PoolKey
from moorage.lifecycle.arrivals import Arrivals
from moorage.lifecycle.view import View
from moorage.lifecycle.waiting import Waiting
from moorage.pools.pool import Pool

_ARRIVING = "is being moved or restored; new addresses are handed out once all that it gave before is back"


def missing_pool(pool: PoolKey) -> Waiting:
    return Waiting(POOL_NOT_READY, f"{pool} does not exist; create it, or claim from another pool", brief=True)


class Gate:
    def __init__(self, view: View, arrivals: Arrivals) -> None:
        self._view = view
        self._arrivals = arrivals
        self.refused_moves: dict[PoolKey, str] = {}
        """For pools that cannot go to the network they are labelled with, what is in the way."""

    def pause_on(self, claim: Claim) -> Waiting | None:
        pool = self._view.pools.get(claim.pool)
        if claim.paused:
            why = f"the claim is paused; remove its annotation {keys.PAUSED}"
        else:
            why = self._cluster_pause(claim.namespace, claim.cluster_name) or self.pool_pause(pool)
        return Waiting(PAUSED, why, failure=False, brief=True) if why else None

    def pool_pause(self, pool: Pool | None) -> str:
        if pool is None:
            return ""
        if pool.object.paused:
            return f"{pool.key} is paused; remove its annotation {keys.PAUSED}"
        return self._cluster_pause(pool.key.namespace, pool.object.cluster_name)

    def missing_cluster(self, claim: Claim) -> Waiting | None:
        name = claim.cluster_name
        if not name or not claim.NEEDS_ITS_CLUSTER or self._view.cluster(claim.namespace, name):
            return None
        message = f"Cluster {claim.namespace}/{name}, which the claim belongs to, does not exist; create it"
        return Waiting(CLUSTER_NOT_FOUND, message, brief=True)

    def trouble(self, pool: Pool) -> Explanation | None:
        """What keeps the pool closed, judged by stored facts alone, so that two operators agree."""
        if pool.errors:
            return Explanation("InvalidSpec", f"{pool.key} is invalid; correct {'; '.join(pool.errors)}")
        if pool.object.marked:
            return Explanation("Moving", f"{pool.key} is being moved to another cluster", failure=False)
        if pool.object.terminating:
            message = f"{pool.key} is being deleted, and goes with its last IPAddress; use another pool"
            return Explanation("Deleting", message, failure=False)
        if pause := self.pool_pause(pool):
            return Explanation(PAUSED, pause, failure=False)
        if (name := pool.object.cluster_name) and not self._view.cluster(pool.key.namespace, name):
            message = f"{pool.key} belongs to Cluster {name}, which does not exist; create it"
            return Explanation(CLUSTER_NOT_FOUND, message)
        if pool.arrived:
            return Explanation("Arriving", f"{pool.key} {_ARRIVING}", failure=False)
        if pool.settled:
            return None
        change = f"to network {pool.wanted_network!r}"
        if clash := self.refused_moves.get(pool.key):
            message = f"{pool.key} cannot change {change}: {clash}. Free it, or put back the label {keys.NETWORK}"
            return Explanation("NetworkChangeRefused", message)
        if pool.stamped_network is None:
            return Explanation("Adopting", f"{pool.key} is being taken into service", failure=False)
        return Explanation("ChangingNetwork", f"{pool.key} is changing {change}", failure=False)

    def closed(self, pool: Pool) -> Waiting | None:
        if trouble := self.trouble(pool):
            failure = trouble.failure or pool.object.terminating
            return Waiting(POOL_NOT_READY, trouble.message, failure=failure, brief=not pool.errors)
        for key in self._view.neighbours(pool) if self._arrivals else ():
            if key in self._arrivals:
                subject = str(key) if key == pool.key else f"{pool.key} overlaps {key}, which"
                return Waiting(POOL_NOT_READY, f"{subject} {_ARRIVING}", failure=False, brief=True)
        return None

    def is_open(self, pool: Pool) -> bool:
        return self.closed(pool) is None

    def _cluster_pause(self, namespace: str, name: str | None) -> str:
        cluster = self._view.cluster(namespace, name)
        return f"Cluster {namespace}/{name} is paused; unpause it" if cluster and cluster.paused else ""
