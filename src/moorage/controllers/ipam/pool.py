"""Reconciles one pool: takes it into service, keeps its status, and lets it go."""

from functools import partial

from moorage.api import keys
from moorage.api.pools import Counts, Stamp
from moorage.api.reasons import REQUEST_REFUSED
from moorage.api.references import PoolKey
from moorage.controllers.ipam import network_migration
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.allocator.queue import WaitQueue
from moorage.controllers.ipam.homes import steps as homes
from moorage.controllers.ipam.queues import Queues
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.status import DriftReport, trouble_of, usage_of, worth_an_event
from moorage.controllers.ipam.topics import Topic
from moorage.kube.objects import Json, OwnerReference
from moorage.pools.pool import Pool
from moorage.pools.sharing import sharing_of
from moorage.runtime.outcome import Requeue, soonest

_POLL_SECONDS = 0.05


class PoolReconciler:
    def __init__(
        self, state: State, waiting: WaitQueue, queues: Queues, drift_reports: dict[PoolKey, DriftReport]
    ) -> None:
        self._state, self._view, self._waiting, self._queues = state, state.view, waiting, queues
        self._drift_reports = drift_reports
        self.counts: dict[PoolKey, Counts] = {}
        """As last worked out, whether or not the pool's CRD has room for them."""
        self._listed: set[tuple[PoolKey, str]] = set()
        """The pools, each with a source of arrivals, whose claims and addresses have been listed since the last."""
        self._announced: dict[PoolKey, set[str]] = {}

    async def reconcile(self, key: PoolKey) -> float | None:
        return await self._state.pool_failures.run(key, self._advance(key), partial(self._explain_failure, key))

    async def _explain_failure(self, key: PoolKey, cause: str) -> None:
        """Tell the pool, and the claims that it keeps waiting."""
        self._state.pool_may_have_opened(key)
        if pool := self._view.pools.get(key):
            await self._state.pools[key.group_kind].warn(pool.object, REQUEST_REFUSED, gates.keeps_failing(key, cause))

    async def _advance(self, key: PoolKey) -> float | None:
        state = self._state
        if key not in state.view.pools:
            self._forget(key)
            return None
        delay = soonest(*[await self._await_arrivals(key, source) for source in state.arrivals.sources(key)])
        pool = state.view.pools.get(key)
        if pool is None or (key.namespace and not state.view.settings.covers(key.namespace)):
            return delay

        # A restore may have yet to bring the records that show whether this is the home.
        if pool.arrived and (stamp := pool.object.stamp) and not pool.object.was_restored_since(stamp.origin):
            await homes.close_for_a_pool(state, pool)
        paused = gates.pool_pause(state.view, pool)
        if pool.object.terminating and (pool.object.marked_for_move or not (paused or self._still_needed(pool))):
            await state.pools[key.group_kind].drop_finalizers(pool.object, frozenset({pool.kind.finalizer}))
        elif not pool.object.marked_for_move:
            # A deleted pool may stay for long. Until it is stamped, the move that brought it does not count as over.
            if not paused and (pool.arrived or not pool.object.terminating):
                delay = soonest(delay, await self._take_into_service(pool))
            if pool := state.view.pools.get(key):
                await self._report(pool)
        return delay

    def _still_needed(self, pool: Pool) -> bool:
        """Whether the pool is in use, or retains something outside. The drift check deletes that, and then the mark."""
        state = self._state
        # A carrier that goes unseen counts as moved, so its offer is withdrawn first.
        if state.view.is_in_use(pool.key) or state.offers.by_carrier.count(pool.object.uid):
            return True
        retains = state.view.installed.is_outside(pool.key) and pool.object.spare_mark and not pool.object.abandoned
        if retains and pool.key not in self._drift_reports:
            self._queues.patrols.add(pool.key)
        return bool(retains)

    def _forget(self, key: PoolKey) -> None:
        state = self._state
        self._listed -= {(key, source) for source in state.arrivals.sources(key)}
        for kept in (self._announced, self.counts, self._drift_reports, state.refused_networks):
            kept.pop(key, None)
        if not (state.view.claims.by_pool.count(key) or state.view.addresses.by_pool.count(key)):
            for source in state.arrivals.sources(key):
                state.arrivals.end(key, source)

    async def _await_arrivals(self, key: PoolKey, source: str) -> float | None:
        """End a source's arrivals after a quiet spell, and after a list, since the quiet may be a stalled watch."""
        state, place = self._state, (key, source)
        if not state.arrivals.quiet_in(*place) and place not in self._listed:
            # The last source to end looks for further ones too.
            namespace = source if len(state.arrivals.sources(key)) > 1 else key.namespace
            for claims in state.claims.values():
                await claims.refresh_all(namespace)
            for addresses in state.addresses.values():
                await addresses.refresh_all(namespace)
            await state.shared_ranges.refresh_all()
            self._listed.add(place)
        if remaining := state.arrivals.quiet_in(*place):
            self._listed.discard(place)
            return remaining
        if delay := self._time_to_record(state.view.pools[key], source) if key in state.view.pools else _POLL_SECONDS:
            return delay
        self._listed.discard(place)
        state.arrivals.end(*place)
        state.pool_may_have_opened(key)
        # One that came back bare may now take what a namesake's record says, whatever it was told.
        for claim in state.view.claims.by_pool[key]:
            if not state.arrivals.closes(key, claim.namespace):
                self._queues.claims.add(claim.key)
        return None

    def _time_to_record(self, pool: Pool, namespace: str = "") -> float:
        """Return 0 if all that the pool gave to this namespace, or to any, has a record. Else how long to wait.

        A claim that was reconciled and got none is invalid, and has been told so. Nor is one waited for whose requests
        keep failing, as under a policy that refuses them: the allocation index keeps its address from others.
        """
        state, queue = self._state, self._queues.claims
        patience = min(state.view.settings.arrival_quiet, state.view.settings.failure_patience)
        shown = [(claim.key, claim.block) for claim in state.view.claims.by_pool[pool.key]]
        shown += [(address.claim, address.block) for address in state.view.addresses.by_pool[pool.key]]
        busy = ((name, block) for name, block in shown if namespace in ("", name.namespace) and queue.busy(name))
        pending = (block for name, block in busy if block and queue.failing_for(name) <= patience)
        unrecorded = [block for block in pending if not state.view.records.at(pool.network, block)]
        return _POLL_SECONDS + len(unrecorded) / 5000 if unrecorded else 0

    async def _take_into_service(self, pool: Pool) -> float | None:
        """Add the finalizer, and the stamp that tells every operator that the pool's records are complete."""
        state, key = self._state, pool.key
        metadata, delay, settles = self._ties_to_cluster(pool), None, pool.settled
        if pool.settled:
            state.refused_networks.pop(key, None)
            if pool.object.stamp != self._stamp_for(pool):
                # Or an operator whose cache lags would write its own back.
                await state.shared_ranges.refresh_exactly()
        elif not state.arrivals.closes(key, key.namespace):
            await self._confirm_pin(pool)
            delay = self._time_to_record(pool) or (_POLL_SECONDS if self._waiting.has_reservations(key) else None)
            if settles := not delay and await self._migrate(pool):
                await homes.close_before_stamping(state, pool)
        if settles and pool.object.stamp != (stamp := self._stamp_for(pool)):
            metadata["annotations"] = {keys.STAMP: stamp.encode()}
        # A move brings no namespace's labels, so the pool must say where it belongs.
        if settles and pool.pinned_network not in (None, pool.object.metadata.labels.get(keys.NETWORK)):
            metadata["labels"] = metadata.get("labels", {}) | {keys.NETWORK: pool.pinned_network}
        # Until it is stamped here, a pool's finalizer tells a move from a restore.
        is_unjudged = pool.object.stamp and pool.arrived and not settles
        if pool.kind.finalizer not in pool.object.metadata.finalizers and not (is_unjudged or pool.object.terminating):
            metadata["finalizers"] = [*pool.object.metadata.finalizers, pool.kind.finalizer]
        if metadata:
            await state.pools[key.group_kind].patch(pool.object, {"metadata": metadata})
        return delay

    def _stamp_for(self, pool: Pool) -> Stamp:
        is_shared = bool(sharing_of(pool.wanted_network, pool.own_range, self._state.shared_ranges).by)
        return Stamp(pool.wanted_network, pool.object.uid, pool.object.origin_in(self._view.installation), is_shared)

    async def _confirm_pin(self, pool: Pool) -> None:
        """Raise Requeue if the cache is behind on the namespace's pin. The pool would change network and back."""
        state, key = self._state, pool.key
        if key.namespace and state.namespaces.synced.is_set() and not state.view.installed.is_outside(key):
            await state.namespaces.refresh("", key.namespace)
            if (now := state.view.pools.get(key)) is None or now.wanted_network != pool.wanted_network:
                raise Requeue(f"{key} belongs in another network")

    def _ties_to_cluster(self, pool: Pool) -> Json:
        """Return the labels and the owner reference that a pool which names a Cluster lacks."""
        state, present = self._state, pool.object.metadata
        labels = pool.kind.pool_labels(pool.object)
        cluster = state.view.cluster(pool.key.namespace, pool.object.cluster_name)
        if state.clusters is None or cluster is None or cluster.terminating:
            return {}
        lacking: Json = {} if labels.items() <= present.labels.items() else {"labels": labels}
        if all(owner.uid != cluster.uid for owner in present.owner_references):
            kind = state.clusters.resource
            others = [each for each in present.owner_references if (each.kind, each.name) != (kind.kind, cluster.name)]
            owner = OwnerReference(kind.api_version, kind.kind, cluster.name, cluster.uid, controller=False)
            lacking["ownerReferences"] = [each.to_json() for each in (*others, owner)]
        return lacking

    async def _migrate(self, pool: Pool) -> bool:
        """Copy the pool's records to its wanted network. One that lost its stamp may have some in a former one too."""
        clash = await network_migration.copy_records(self._state, pool)
        if clash != self._state.refused_networks.pop(pool.key, None):
            self._state.pool_may_have_opened(pool.key)
        if clash:
            self._state.refused_networks[pool.key] = clash
        return clash is None

    async def _report(self, pool: Pool) -> None:
        state, key, pools = self._state, pool.key, self._state.pools[pool.key.group_kind]
        if pool.arrived and pool.object.stamp is None:
            return  # its lack of status is all that would tell a restarted operator to wait
        drift, fields = self._drift_reports.get(key), state.view.installed.status_fields[key.group_kind]
        trouble = trouble_of(state.view, pool, drift)
        usage = usage_of(state.view, pool, trouble, drift.remarks if drift else {})
        self.counts[key] = usage.counts
        state.changes.topics.publish((Topic.USAGE, key))
        if patch := pool.kind.status_patch(pool.object, usage, fields):
            await pools.patch_status(pool.object, patch)
        if drift and self._drift_reports.get(key) is drift:
            del self._drift_reports[key]

        # A status that can say these things shows whether they are news. Otherwise we must remember.
        announced, current = self._announced.get(key), worth_an_event(pool, usage, trouble, fields)
        self._announced[key] = {item.message for item in current}
        if announced is not None or "conditions" not in fields or patch:
            for item in current:
                if item.message not in (announced or ()):
                    await pools.warn(pool.object, item.reason, item.message)
