"""What people and their controllers do in a seeded run. Names and addresses are few, so that they are fought over."""

import asyncio
import contextlib
import json
from typing import NamedTuple

from moorage.audit import Snapshot
from moorage.kube import errors
from tests.support.address_sets import DRAINING, HOST, MACHINE, SET, TEMPLATE, WORKER, SetTester
from tests.support.groups import reference
from tests.support.metal3 import ClusterApiOnMetal3, Metal3Tester
from tests.support.moving import MOVE_LABEL, belonging
from tests.support.outside import on_port, speaking_to
from tests.support.tester import CLAIM, CONSUMER_FINALIZER, GLOBAL_POOL, KEY, PAUSED, PREFIX_POOL, Tester, in_network

WATCH_FILTER = "cluster.x-k8s.io/watch-filter"
METAL3_TESTERS = (Metal3Tester, Metal3Tester, ClusterApiOnMetal3)
NAMES = [f"node-{number}" for number in range(7)]


class PoolPlan(NamedTuple):
    """How to make one pool, and to claim from it."""

    name: str
    tester: type
    fields: dict
    requests: list
    """What a claim may ask for."""
    lengths: tuple = ()
    """Of the blocks that a claim may ask for."""


def plan_pools(chance, families, system):
    """Return one to three small pools. Those of one address family overlap."""

    def ranged(name, tester, **fields):
        first = chance.randint(10, 12)
        hosts = [f"10.0.0.{host}" for host in range(first, first + chance.randint(1, 4))]
        return PoolPlan(name, tester, {"addresses": f"{hosts[0]}-{hosts[-1]}", **fields}, hosts)

    def prefixes(name, length):
        fields = {"kind": PREFIX_POOL, "prefixes": ["fd00::/62"], "allocationPrefixLength": length}
        return PoolPlan(name, _PrefixTester, fields, [f"fd00::/{length}"])

    choices = []
    if "in-cluster" in families:
        choices += [[ranged("a", Tester)], [ranged("a", Tester), ranged("b", Tester, kind=GLOBAL_POOL)]] * 2
        choices += [[prefixes("a", 63), prefixes("b", 64)]] * ("address-sets" not in families)
    plans = chance.choice(choices) if choices else []
    if "metal3" in families:
        plans = [*plans, ranged("m", chance.choice(METAL3_TESTERS))]
    if system:
        retains = {"reclaimPolicy": "Retain"} if "Neutron" in system.kind and chance.random() < 0.3 else {}
        plans = [*plans, PoolPlan("o", speaking_to(system), retains, [])]
    return plans


def plan_pools_for_blocks(chance, families, _system):
    """Return one or two pools on the same 16 addresses, from which claims get single ones and blocks."""
    start, width = chance.choice([("10.0.0.", 32), ("10.0.0.", 32), ("fd00::", 128)])
    hosts = [f"{start}{host}" if width == 32 else f"{start}{host:x}" for host in range(16, 32)]
    fields, lengths = {"addresses": f"{hosts[0]}-{hosts[-1]}"}, (width - 1, width - 2, width - 3)
    testers = [Tester] * ("in-cluster" in families) + [chance.choice(METAL3_TESTERS)] * ("metal3" in families)
    return [PoolPlan(name, tester, fields, hosts[::5], lengths) for name, tester in zip("am", testers, strict=False)]


class _PrefixTester(Tester):
    async def pool(self, name, metadata, kind, **spec):
        return await self.create(kind, name, metadata, spec=spec)


class Users:
    def __init__(self, chance, counts, site, plans, shards, *, may_change_networks):
        self.site, self.plans = site, plans
        self.forced_out = set()
        """The UIDs of claims whose finalizer a user took off. Only such an address may be left held."""
        self._chance, self._counts = chance, counts
        self.pools, self._shards = {}, shards
        self._on_claims = (
            [self.claim] * 7
            + [self.claim_several] * 2
            + [self.delete] * 9
            + [self.let_go] * 4
            + [self.claim_and_delete] * 2
        )
        if chance.random() < 0.5:
            self._on_claims += [self.force_out] * 5 + [self.strip_annotations, self.delete_address, self.copy_claim]
        self._actions = [*self._on_claims, self.edit_pool]
        if chance.random() < 0.4:
            self._actions += [self.pause, self.delete_pool] + [self.unpause, self.make_pool] * 3
        self._actions += [self.change_network] * may_change_networks
        if site.user.installed.address_sets:
            self._actions += [self.add_machine] * 8 + [self.delete_machine] * 5 + [self.edit_template, self.delete_set]
            self._actions += [self.delete_a_sets_claim, self.edit_selector, self.release_set] + [self.relabel] * 2

    async def set_up(self):
        await self.site.user.cluster()
        for plan in self.plans:
            await self._make(plan)
        if self.site.user.installed.address_sets:
            self._target = self._chance.choice([MACHINE, HOST])
            await self._sets.template(self._entries(), self._target)

    async def act(self, times):
        for _ in range(times):
            action = self._chance.choice(self._actions)
            self._counts[f"users: {action.__name__.replace('_', ' ')}"] += 1
            plan = self._chance.choice(self.plans)
            with contextlib.suppress(errors.Stale):
                await action(plan, self._name_for(action, plan))
            await asyncio.sleep(self._chance.choice([0, 0.05, 1, 4]) * self._chance.random())

    def _name_for(self, action, plan):
        """Choose a name on which the action will have some effect, where there is one."""
        if action not in self._on_claims:
            return self._chance.choice(NAMES)
        taken = {each["metadata"]["name"] for each in self.site.history.now(plan.tester.claim_kind)}
        is_new = action in (self.claim, self.claim_several, self.claim_and_delete)
        return self._chance.choice([name for name in NAMES if (name in taken) != is_new] or NAMES)

    async def claim(self, plan, name):
        user, chance = self._user(plan), self._chance
        metadata = dict(await belonging(user, chance.random() < 0.5))
        if self._shards:
            metadata["labels"] = metadata["labels"] | {WATCH_FILTER: chance.choice(self._shards)}
        if chance.random() < 0.25:
            metadata["finalizers"] = [CONSUMER_FINALIZER]
        if plan.lengths and chance.random() < 0.6:
            metadata["annotations"] = {KEY + "prefix-length": str(chance.choice(plan.lengths))}
        elif plan.requests and chance.random() < 0.25:
            metadata["annotations"] = {KEY + "requested-address": chance.choice(plan.requests)}
        elif "Neutron" in user.pool_kind and chance.random() < 0.25:
            metadata |= on_port(await self.site.system.port(name))
        await self._create_claim(plan, name, metadata)

    async def _create_claim(self, plan, name, metadata):
        await self._user(plan).claim(name, self.pools[plan.name], metadata)

    async def claim_several(self, plan, name):
        """As a MachineDeployment does when it scales up."""
        for _ in range(3):
            await self.claim(plan, name)
            name = self._name_for(self.claim, plan)

    async def delete(self, plan, name):
        user = self._user(plan)
        await user.delete(user.claim_kind, name, self._chance.choice(["Background"] * 3 + ["Foreground"]))

    async def claim_and_delete(self, plan, name):
        """The delete may overlap the write that adds the finalizer."""
        await self.claim(plan, name)
        await asyncio.sleep(self._chance.random() ** 3 * 0.3)
        await self.delete(plan, name)

    async def let_go(self, plan, name):
        user = self._user(plan)
        claim = await user.get(user.claim_kind, name)
        if claim and "deletionTimestamp" in claim["metadata"]:
            await _drop_finalizer(user, user.claim_kind, claim, CONSUMER_FINALIZER)

    async def make_pool(self, plan, _name):
        await self._make(plan)

    async def delete_pool(self, plan, _name):
        await self._user(plan).delete(self.pools[plan.name]["kind"], plan.name)

    async def edit_pool(self, plan, _name):
        edits = [{KEY + "reuse-delay": self._chance.choice(["5s", "40s", None])}]
        edits += [{KEY + "draining": self._chance.choice([each, None])} for each in plan.requests[:1]]
        await self._annotate_pool(plan, self._chance.choice(edits))

    async def change_network(self, plan, _name):
        if plan.requests:
            await self.put_in_network(plan, self._chance.choice(["lab", None]))

    async def put_in_network(self, plan, network):
        kind = self.pools[plan.name]["kind"]
        if not any(map(_is_arriving, self.site.history.now(kind))):
            await self._user(plan).patch(kind, plan.name, {"metadata": in_network(network)})

    async def let_releases_finish(self):
        """Wait as `doctor --before-move` advises. A release that a pause holds up stays so during the move."""
        await self.site.history.catch_up()
        while True:
            snapshot = Snapshot(self.site.history.typed(), {})
            if not any(each.releasable and not snapshot.is_paused(each) for each in snapshot.claims.values()):
                return
            await asyncio.sleep(1)

    async def undo_unfinished_network_changes(self):
        """Put each label back to where the pool's records are, as `doctor --before-move` advises."""
        for plan in self.plans:
            kind, user = self.pools[plan.name]["kind"], self._user(plan)
            while pool := await user.get(kind, plan.name):
                labels, annotations = (pool["metadata"].get(part, {}) for part in ("labels", "annotations"))
                stamped = json.loads(annotations.get(KEY + "stamp", "{}")).get("network")
                if not plan.requests or stamped in (None, labels.get(KEY + "network", "default")):
                    break
                unchanged = {"resourceVersion": pool["metadata"]["resourceVersion"]}
                with contextlib.suppress(errors.Stale):
                    await user.patch(kind, plan.name, {"metadata": unchanged | in_network(stamped)})

    async def pause(self, plan, _name):
        if self._chance.random() < 0.5:
            await self._annotate_pool(plan, {PAUSED: ""})
        else:
            await self.site.user.patch("Cluster", "cluster", {"spec": {"paused": True}})

    async def unpause(self, *_):
        with contextlib.suppress(errors.NotFound):
            await self.site.user.patch("Cluster", "cluster", {"spec": {"paused": False}})
        for plan in self.plans:
            with contextlib.suppress(errors.NotFound):
                await self._annotate_pool(plan, {PAUSED: None})

    async def force_out(self, plan, name):
        user = self._user(plan)
        if claim := await user.get(user.claim_kind, name):
            self.forced_out.add(claim["metadata"]["uid"])
            await user.force_delete(user.claim_kind, name)

    async def strip_annotations(self, plan, name):
        """As `kubectl replace` does, with the manifest that made the claim."""
        user = self._user(plan)
        if await user.address_of(name):
            await user.patch(user.claim_kind, name, {"metadata": {"annotations": None}})

    async def delete_address(self, plan, name):
        user = self._user(plan)
        if address := await user.address_object(name):
            remove = self._chance.choice([user.delete, user.force_delete])
            await remove(user.address_kind, address["metadata"]["name"])

    async def copy_claim(self, plan, name):
        user = self._user(plan)
        if claim := await user.get(user.claim_kind, name):
            metadata = {part: claim["metadata"].get(part) for part in ("annotations", "labels", "ownerReferences")}
            other = self._chance.choice([each for each in NAMES if each != name])
            await user.create(user.claim_kind, other, metadata, spec=claim["spec"])

    async def add_machine(self, _plan, name):
        make = self._sets.host if self._target == HOST else self._sets.machine
        labels = WORKER["labels"] | MOVE_LABEL["labels"] | {"clusterctl.cluster.x-k8s.io/move-hierarchy": ""}
        await make(name, {"labels": labels} | DRAINING)

    async def delete_machine(self, _plan, name):
        """The first time it begins to drain, and the second time it goes."""
        if (machine := await self._sets.get(self._target, name)) and "deletionTimestamp" in machine["metadata"]:
            await self._sets.strip(self._target, name)
        else:
            await self._sets.delete(self._target, name)

    async def relabel(self, _plan, name):
        """The machine goes on running, so the judge counts its addresses as in use."""
        await self._sets.set_role(self._target, name, self._chance.choice(["worker", "wroker"]))

    async def edit_selector(self, *_):
        await self._sets.select(self._chance.choice(["worker", "worker", "wroker"]))

    async def release_set(self, _plan, name):
        address_set = await self._sets.get(SET, f"{name}-net")
        if address_set and KEY + "deselected-by" in address_set["metadata"].get("labels", {}):
            await self._sets.annotate(SET, f"{name}-net", {KEY + "release": "true"})

    async def edit_template(self, *_):
        """Half of the edits swap the entries' pools, which mostly overlap."""
        entries = self._entries(swapped=self._counts["users: edit template"] % 2)
        await self._sets.patch(TEMPLATE, "net", {"spec": {"template": {"addresses": entries}}})

    async def delete_set(self, _plan, name):
        await self._sets.delete(SET, f"{name}-net")

    async def delete_a_sets_claim(self, plan, name):
        await self._sets.delete(CLAIM, f"{name}-net-{plan.name}")

    async def finish_what_was_begun(self):
        """Lift every pause, and have controllers let go of what was deleted."""
        user = self.site.user
        await self.unpause()
        for kind, each in self._machines_and_claims():
            if "deletionTimestamp" in each["metadata"]:
                with contextlib.suppress(errors.NotFound):
                    await _drop_finalizer(user, kind, each, CONSUMER_FINALIZER, *DRAINING["finalizers"])
        # A target that goes during a restore leaves its set without an owner, for a person to delete.
        for each in await user.all(SET) if SET in user.resources else ():
            if not each["metadata"].get("ownerReferences"):
                with contextlib.suppress(errors.NotFound):
                    await user.delete(SET, each["metadata"]["name"])

    async def delete_all(self, spare=lambda _each: False):
        for kind, each in self._machines_and_claims():
            if not spare(each):
                with contextlib.suppress(errors.NotFound):
                    await self.site.user.delete(kind, each["metadata"]["name"])
        await self.finish_what_was_begun()

    def _machines_and_claims(self):
        kinds = [kind for kind in (MACHINE, HOST, CLAIM, "IPClaim") if kind in self.site.user.resources]
        return [(kind, each) for kind in kinds for each in self.site.history.now(kind)]

    @property
    def _sets(self):
        return self.site.user.speaking(SetTester)

    def _entries(self, swapped=False):
        usable = [each for each in self.plans if each.tester.claim_kind == CLAIM]
        entries = []
        for plan in self._chance.sample(usable, self._chance.randint(1, len(usable))):
            pool = self.pools[usable[usable.index(plan) - swapped].name]
            entries.append({"name": plan.name, "poolRef": reference(pool), "interface": f"eth-{plan.name}"})
        return entries

    def _user(self, plan):
        return self.site.user.speaking(plan.tester)

    async def _make(self, plan):
        self.pools[plan.name] = await self._user(plan).pool(plan.name, metadata=None, **plan.fields)

    async def _annotate_pool(self, plan, annotations):
        await self._user(plan).annotate(self.pools[plan.name]["kind"], plan.name, annotations)


def _is_arriving(pool):
    stamp = pool["metadata"].get("annotations", {}).get(KEY + "stamp")
    return stamp is not None and json.loads(stamp)["uid"] != pool["metadata"]["uid"]


async def _drop_finalizer(user, kind, seen, *unwanted):
    while current := await user.get(kind, seen["metadata"]["name"]):
        metadata = current["metadata"]
        kept = [each for each in metadata.get("finalizers", []) if each not in unwanted]
        with contextlib.suppress(errors.Conflict):
            condition = {"resourceVersion": metadata["resourceVersion"]}
            await user.patch(kind, metadata["name"], {"metadata": condition | {"finalizers": kept}})
            return
