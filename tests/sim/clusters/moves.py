"""`clusterctl move` between two of the management clusters, while people go on working. It may fail at any object."""

import asyncio
import contextlib
import json

from moorage.kube import errors
from moorage.sandbox.mover import Mover
from tests.sim.clusters import limits
from tests.sim.clusters.people import delete
from tests.sim.clusters.world import Move
from tests.support.history import BINDING, HANDOVER, MARK
from tests.support.tester import CLAIM, GLOBAL_POOL, POOL


class Moves:
    def __init__(self, chance, counts, world, wire, people):
        self._chance, self._counts, self._world, self._wire, self._people = chance, counts, world, wire, people

    async def prepare(self, source, target, namespace):
        """Let deletions finish, as the manual asks."""
        await asyncio.sleep(self._chance.choice([0, 2]))
        move = Move(source, target, namespace, [], [], rests_on_a_pool=self._rests_on_a_pool(source, namespace))
        moving = self._world.move.machines if self._world.move else ()
        for management in (source, target):
            for machine in self._world.machines_in(management):
                is_waiting = machine.name not in self._wire.running and machine not in moving
                if is_waiting and self._must_not_wait(move, machine):
                    await self._people.remove(machine)
            await self._people.finish_deletions(management, None if move.rests_on_a_pool else namespace)

    def _rests_on_a_pool(self, source, namespace):
        pools = [pool["metadata"] for pool in source.stored(POOL) if pool["metadata"]["namespace"] == namespace]
        machines = [machine for machine in self._world.machines_in(source, namespace) if machine.cluster]
        has_claims_of_a_cluster = any(machine.name in self._wire.running for machine in machines)
        return any(HANDOVER in pool.get("annotations", {}) for pool in pools) or not has_claims_of_a_cluster

    def _must_not_wait(self, move, machine):
        if limits.falls_in_a_move_with_no_cluster(move, machine.at, machine.range):
            return True
        beside = self._world.machines_in(move.source, move.namespace)
        if machine in beside and limits.is_half_bound(machine):
            return True
        running = [other for other in beside if other.name in self._wire.running]
        return machine in beside and limits.would_claim_before_it_is_linked(move.target, machine, running)

    async def move(self, source, target, namespace, *, outage=None, is_calm=False):
        """Move a namespace, if need be in several attempts, or give up. The outage lasts for the first attempt."""
        self._world.move = move = Move(source, target, namespace, [], [])
        async with outage or contextlib.nullcontext():
            is_done = await self._attempt(move, 0 if is_calm else 0.35, is_calm)
        while not is_done:
            self._counts["moves: failed"] += 1
            await self._people.act(self._chance.randint(0, 2), [source, target])
            await asyncio.sleep(self._chance.choice([0, 5, 45]))
            await self._unpause_the_source(move)
            if self._can_be_given_up(move) and self._chance.random() < 0.3:
                await self._give_up(move)
                return
            await self.prepare(source, target, namespace)
            is_done = await self._attempt(move, 0.2, is_calm)
        for thing in (*move.clusters, *move.machines):
            thing.at = target
        self._end(move)

    async def _attempt(self, move, failure_rate, is_calm):
        chance, source = self._chance, move.source
        fails_after = chance.randint(1, 25) if chance.random() < failure_rate else None
        mover = Mover(source.user(move.namespace), move.target.user(), finalizers_first=chance.random() < 0.2)
        self._discover(move)
        steps_taken, pace = 0, chance.choice([0, 0.05, 0.5])
        with contextlib.suppress(errors.NotFound):
            async for step in mover.steps():
                self._note(move, *step.split())
                if any(limits.was_copied_half_bound(machine, step) for machine in move.machines):
                    self._counts["moves: of a claim in mid-bind"] += 1
                    await source.chaos.end()
                steps_taken += 1
                is_due = fails_after and steps_taken >= fails_after and step.startswith(("pause", "copy", "strip"))
                if is_due and not self._has_half_deleted(move):
                    return False
                if not is_calm and chance.random() < 0.1:
                    await self._people.act_once([source, move.target])
                await asyncio.sleep(pace * chance.random())
            return True
        return False

    def _discover(self, move):
        move.has_paused = False
        move.rests_on_a_pool |= self._rests_on_a_pool(move.source, move.namespace)
        move.clusters += [c for c in self._world.clusters_in(move.source, move.namespace) if c not in move.clusters]
        for machine in self._world.machines_in(move.source, move.namespace):
            claim = move.source.find(CLAIM, machine.namespace, machine.name)
            if claim and not machine.stays_behind and machine not in move.machines:
                move.machines.append(machine)
                machine.is_in_transit = machine.cluster is None

    def _note(self, move, step, kind="", name=""):
        if step == "pause":
            self._set_paused(move, next(cluster for cluster in move.clusters if cluster.name == name), True)
        if all(cluster.is_paused for cluster in move.clusters):
            move.has_paused = True
        if step == "copy":
            move.copied.append((kind, name))
            self._link(move, kind, move.target.find(kind, move.namespace, name))
        elif step == "mark":
            move.has_deleted = True

    def _set_paused(self, move, cluster, is_paused):
        cluster.is_paused = is_paused
        for machine in move.machines:
            if machine.cluster is cluster:
                machine.is_in_transit = is_paused
                self._wire.look_at(machine)

    def _link(self, move, kind, copy):
        """A range links the target once something of it has come there: a bound claim, or a pool from elsewhere."""
        annotations = copy["metadata"].get("annotations", {}) if copy else {}
        text = annotations.get(BINDING, "")
        for cluster in move.clusters:
            if (kind, cluster.name) == ("Cluster", copy and copy["metadata"]["name"]):
                cluster.brought = _ranges_told_by(move.source, annotations)
        if kind in (POOL, GLOBAL_POOL) and _has_come_from(move.source, annotations):
            text = copy["spec"]["addresses"][0]
        self._link_those_in(move, text)

    def _link_those_in(self, move, text):
        for shared_range in self._world.ranges:
            if shared_range.is_named_in(text) and move.source in shared_range.linked:
                shared_range.link(move.target)

    def _has_half_deleted(self, move):
        """Running clusterctl again would copy such an object without its annotations."""
        stored = (stored for kind in (CLAIM, "IPAddress", POOL) for stored in move.source.stored(kind))
        return any(MARK in each["metadata"].get("annotations", {}) for each in stored)

    async def _unpause_the_source(self, move):
        """clusterctl refuses a Cluster that is paused. Until it has deleted anything, the source may work on."""
        for cluster in move.clusters:
            if move.source.find("Cluster", move.namespace, cluster.name):
                await move.source.user(move.namespace).patch("Cluster", cluster.name, {"spec": {"paused": False}})
                if not move.has_deleted:
                    self._set_paused(move, cluster, False)
        await self._people.act(self._chance.randint(0, 3), [move.source, move.target])

    def _can_be_given_up(self, move):
        return move.clusters and not move.has_deleted and not limits.has_two_live_copies(move)

    async def _give_up(self, move):
        """Delete the target's copies, as the manual says."""
        self._counts["moves: given up"] += 1
        for kind, name in move.copied:
            if kind == "Cluster":
                await delete(move.target, kind, move.namespace, name)
        self._end(move)
        await self._people.finish_deletions(move.target, move.namespace)

    def _end(self, move):
        self._world.move = None
        for cluster in move.clusters:
            cluster.is_paused = False
            if cluster.at is move.target:
                self._link_those_in(move, cluster.brought)
        for machine in move.machines:
            machine.is_in_transit = False
            self._wire.look_at(machine)


def _ranges_told_by(source, annotations):
    """Return what a Cluster's annotations say of ranges, if its last management cluster wrote them."""
    own = {key: text for key, text in annotations.items() if _has_come_from(source, text)}
    return own.get(HANDOVER, "") + limits.global_ranges_that_link(own)


def _has_come_from(source, annotations):
    system = source.find("Namespace", "", "kube-system")
    return system["metadata"]["uid"] in json.dumps(annotations)
