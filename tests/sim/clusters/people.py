"""What people, machine providers and Git do in the management clusters from day to day."""

import asyncio
import contextlib
import itertools

from moorage.kube import errors
from tests.sim.clusters import limits, model
from tests.sim.clusters.world import GLOBAL, PROXMOX, Cluster, Machine
from tests.support.moving import MOVE_LABEL
from tests.support.tester import CLAIM, CLUSTER_LABEL, owner


class People:
    def __init__(self, chance, counts, world, wire):
        self._chance, self._counts, self._world, self._wire = chance, counts, world, wire
        self._numbers = itertools.count(1)
        self.has_clusters = chance.random() < 0.8
        self._loose = chance.choice([0, 0, 0.15, 0.4]) if self.has_clusters else 1
        """The share of the claims that belong to no Cluster."""
        self._staying = chance.choice([0, 0.5]) if self.has_clusters else chance.choice([0, 0, 0.2])
        """The share of those that no move takes along."""
        self._has_machine_objects = chance.random() < 0.3
        self._actions = [self._add] * 10 + [self._release] * 5 + [self._delete_cluster]
        self._edits = [self._replace_pool, self._rename_pool, self._extend_pool, self._delete_pool]
        if chance.random() < 0.5:
            self._actions += self._edits

    async def set_up(self):
        """Make each range's first Clusters. Their endpoints are there before the operators start."""
        chance = self._chance
        for shared_range in self._world.ranges:
            home = shared_range.linked[0]
            for management in self._world.managements if shared_range.from_git else [home]:
                await self.apply_pools(management, shared_range)
            spare = sorted(shared_range.addresses)[:6]
            for namespace in shared_range.namespaces:
                if self.has_clusters and chance.random() < 0.4:
                    endpoint = model.named([spare.pop(chance.randrange(len(spare)))])
                    cluster = await self._add_cluster(home, namespace, endpoint)
                    await self.apply_pool(home, shared_range, namespace, cluster)
            for _ in range(chance.randint(0, 3)):
                await self.add_machine(home, shared_range)

    async def act(self, times, among=None):
        for _ in range(times):
            await self.act_once(among)
            await asyncio.sleep(self._chance.choice([0, 0.2, 3]) * self._chance.random())

    async def act_once(self, among=None):
        shared_range = self._chance.choice(self._world.ranges)
        managements = among or self._world.managements
        users = [management for management in managements if not limits.was_never_linked(management, shared_range)]
        action = self._chance.choice(self._actions)
        if not users:
            return
        management = self._chance.choice(users)
        is_unsafe = limits.falls_in_a_move_with_no_cluster(self._world.move, management, shared_range)
        if not (is_unsafe and action in self._edits) and await action(management, shared_range):
            self._counts[f"people: {action.__name__[1:].replace('_', ' ')}"] += 1

    async def _add(self, management, shared_range):
        return await self.add_machine(management, shared_range)

    async def add_machine(self, management, shared_range, namespace=None):
        """Return a new machine, whose claim has been made, or None if no claim may be made just now."""
        chance, move = self._chance, self._world.move
        namespace = namespace or chance.choice(shared_range.namespaces)
        if limits.falls_between_discovery_and_pause(move, management, namespace):
            return None
        if limits.falls_in_a_move_with_no_cluster(move, management, shared_range):
            return None
        is_loose, cluster = chance.random() < self._loose, None
        if not is_loose or shared_range.form == PROXMOX:
            cluster = await self._some_cluster(management, namespace)
        pool = await self.apply_pool(management, shared_range, namespace, cluster)
        machine = Machine(f"node-{next(self._numbers)}", namespace, management, shared_range)
        if is_loose:
            machine.stays_behind = chance.random() < self._staying
            metadata = {} if machine.stays_behind else MOVE_LABEL
        else:
            machine.cluster = cluster
            metadata = await self._belonging(machine)
        self._world.machines.append(machine)
        self._wire.add(machine)
        await management.user(namespace).claim(machine.name, pool, metadata)
        return machine

    async def _belonging(self, machine):
        """Return the metadata of the claim of a Cluster's machine, after making any Machine object."""
        management, name = machine.at, machine.cluster.name
        parent = management.find("Cluster", machine.namespace, name)
        labels = {"labels": {CLUSTER_LABEL: name}}
        if self._has_machine_objects and self._chance.random() < 0.5:
            machine.has_an_object = True
            metadata = labels | {"ownerReferences": [owner(parent)]}
            user = management.user(machine.namespace)
            parent = await user.create("Machine", machine.name, metadata, spec={"clusterName": name})
        return labels | {"ownerReferences": [owner(parent)]}

    async def _some_cluster(self, management, namespace):
        running = [cluster for cluster in self._world.clusters_in(management, namespace) if not cluster.is_paused]
        if running and self._chance.random() < 0.85:
            return self._chance.choice(running)
        return await self._add_cluster(management, namespace)

    async def _add_cluster(self, management, namespace, endpoint=None):
        cluster = Cluster(f"cluster-{next(self._numbers)}", namespace, management, has_an_endpoint=bool(endpoint))
        spec = {"paused": False}
        if endpoint:
            spec["controlPlaneEndpoint"] = {"host": endpoint, "port": 6443}
            self._wire.boot(cluster.name, endpoint)
            self._counts["endpoints picked by hand"] += 1
        await management.user(namespace).create("Cluster", cluster.name, spec=spec)
        self._world.clusters.append(cluster)
        return cluster

    async def _release(self, management, shared_range):
        moving = self._world.move.machines if self._world.move else ()
        machines = [machine for machine in self._world.machines_in(management) if machine.range is shared_range]
        machines = [machine for machine in machines if machine not in moving]
        if machines:
            machine = self._chance.choice(machines)
            if machine.has_an_object and not machine.is_released and machine.name in self._wire.running:
                machine.is_released = True
                await delete(management, CLAIM, machine.namespace, machine.name)
            else:
                await self.remove(machine)
        return machines

    async def remove(self, machine):
        self._wire.stop(machine.name)
        self._world.machines.remove(machine)
        await delete(machine.at, CLAIM, machine.namespace, machine.name)
        await delete(machine.at, "Machine", machine.namespace, machine.name)

    async def _delete_cluster(self, management, _range):
        moving = self._world.move.clusters if self._world.move else ()
        clusters = [cluster for cluster in self._world.clusters_in(management) if cluster not in moving]
        if clusters:
            await self.remove_cluster(self._chance.choice(clusters))
        return clusters

    async def remove_cluster(self, cluster):
        for machine in [machine for machine in self._world.machines if machine.cluster is cluster]:
            await self.remove(machine)
        self._wire.stop(cluster.name)
        self._world.clusters.remove(cluster)
        await delete(cluster.at, "Cluster", cluster.namespace, cluster.name)

    async def remove_all(self):
        for cluster in list(self._world.clusters):
            await self.remove_cluster(cluster)
        for machine in list(self._world.machines):
            await self.remove(machine)
        for name in list(self._wire.running):
            self._wire.stop(name)

    async def finish_deletions(self, management, namespace=None):
        """Do what `doctor --before-move` advises, and what a restore of etcd calls for: delete what was deleted."""
        for machine in self._world.machines_in(management, namespace):
            if machine.is_released:
                await self.remove(machine)
        for _ in range(1200):
            known = (*self._world.machines_in(management), *self._world.clusters_in(management))
            if (move := self._world.move) and management is move.target:
                known += (*move.machines, *move.clusters)
            names = {thing.name for thing in known}
            left = [stored for kind in (CLAIM, "Machine", "Cluster") for stored in management.stored(kind)]
            left = [stored for stored in left if namespace in (None, stored["metadata"]["namespace"])]
            left = [stored for stored in left if _is_ours(stored) and stored["metadata"]["name"] not in names]
            if not left:
                return
            for stored in left:
                if "deletionTimestamp" not in (metadata := stored["metadata"]):
                    await delete(management, stored["kind"], metadata["namespace"], metadata["name"])
            await asyncio.sleep(0.5)
        raise AssertionError(f"never released: {left[0]['metadata']['name']} in {management}")

    async def apply_pools(self, management, shared_range):
        """Apply what Git has of a range. Proxmox's pools come with their Clusters."""
        if shared_range.form != PROXMOX:
            for namespace in shared_range.namespaces:
                await self.apply_pool(management, shared_range, namespace)

    async def apply_pool(self, management, shared_range, namespace, cluster=None):
        kind, name, user = shared_range.pool_kind, shared_range.pool_name(cluster), management.user(namespace)
        pool = management.find(kind, namespace, name)
        if pool is None:
            metadata = {}
            if shared_range.form == PROXMOX:
                metadata["ownerReferences"] = [owner(management.find("Cluster", namespace, cluster.name))]
            return await user.create(kind, name, metadata, spec=shared_range.spec)
        if pool["spec"]["addresses"] != shared_range.spec["addresses"]:
            with contextlib.suppress(errors.NotFound):
                await user.patch(kind, name, {"spec": shared_range.spec})
        return pool

    async def some_pool(self, management, shared_range):
        """Return a pool that has the whole range, for a command to name."""
        namespace = self._chance.choice(shared_range.namespaces)
        cluster = await self._some_cluster(management, namespace) if shared_range.form == PROXMOX else None
        pool = await self.apply_pool(management, shared_range, namespace, cluster)
        if "deletionTimestamp" in pool["metadata"]:
            name = f"beside-{next(self._numbers)}"
            return await management.user(namespace).create(pool["kind"], name, spec=shared_range.spec)
        return pool

    async def delete_namespace(self, management, namespace):
        """Delete it with all its machines, and create it again once it is gone."""
        for cluster in self._world.clusters_in(management, namespace):
            await self.remove_cluster(cluster)
        for machine in self._world.machines_in(management, namespace):
            await self.remove(machine)
        await delete(management, "Namespace", "", namespace)
        for _ in range(1200):
            if not management.find("Namespace", "", namespace):
                await management.user().create("Namespace", namespace)
                return
            await asyncio.sleep(0.5)
        raise AssertionError(f"never released: the namespace {namespace} in {management}")

    def _sides_of(self, shared_range):
        return self._world.managements if shared_range.from_git else list(shared_range.linked)

    async def _delete_pool(self, management, shared_range):
        """It comes back with the next claim. A pool that is in use stays until it is empty."""
        if shared_range.form == PROXMOX:
            return False
        namespace = self._chance.choice(shared_range.namespaces)
        await delete(management, shared_range.pool_kind, namespace, shared_range.pool_name())
        return True

    async def _replace_pool(self, management, shared_range):
        if not await self._delete_pool(management, shared_range):
            return False
        await asyncio.sleep(self._chance.choice([0, 2]))
        await self.apply_pools(management, shared_range)
        return True

    async def _rename_pool(self, _management, shared_range):
        if shared_range.form == PROXMOX or shared_range.keeps_its_name:
            return False
        former = shared_range.pool_name()
        shared_range.renamed += 1
        for management in self._sides_of(shared_range):
            for namespace in shared_range.namespaces[: 1 if shared_range.form == GLOBAL else None]:
                await delete(management, shared_range.pool_kind, namespace, former)
            await self.apply_pools(management, shared_range)
        return True

    async def _extend_pool(self, _management, shared_range):
        """Each of Proxmox's pools follows with its Cluster's next claim."""
        shared_range.size += 4
        for management in self._sides_of(shared_range):
            await self.apply_pools(management, shared_range)
        return True


def _is_ours(stored):
    return stored["metadata"]["name"].startswith(("node-", "cluster-"))


async def delete(management, kind, namespace, name):
    if management.find(kind, namespace, name):
        with contextlib.suppress(errors.NotFound):
            await management.user(namespace).delete(kind, name)
