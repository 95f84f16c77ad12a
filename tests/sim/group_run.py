"""One seeded run in which most claims name a pool group, which its users keep editing, reordering and deleting."""

import contextlib

from moorage.audit import Snapshot
from moorage.kube import errors
from tests.sim.seeded import SeededRun
from tests.sim.users import PoolPlan, Users, plan_pools
from tests.support.groups import GROUP, group_spec, member, member_of, reference
from tests.support.history import binding_of
from tests.support.tester import CLAIM, KEY, Tester

_RACKS = ("a", "b")


def plan_members(chance, families, system):
    """Return the usual pools, which overlap, and before them one with a subnet of its own."""
    own = PoolPlan("s", Tester, {"addresses": "10.0.7.10-10.0.7.11", "gateway": "10.0.7.1"}, ["10.0.7.10"])
    return [own, *plan_pools(chance, families, system)]


class GroupUsers(Users):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._actions += [self.edit_group] * 4 + [self.delete_group]
        self.group = {"apiVersion": "ipam.moorage.dev/v1alpha1", "kind": GROUP, "metadata": {"name": "group"}}

    async def set_up(self):
        await super().set_up()
        await self.edit_group()

    async def edit_group(self, *_):
        chance, user = self._chance, self.site.user
        usable = [self.pools[each.name] for each in self.plans if each.tester.claim_kind == CLAIM]
        pools = chance.sample(usable, chance.randint(min(2, len(usable)), len(usable)))
        spec = group_spec(
            *(member(each, rack=chance.choice(_RACKS)) if chance.random() < 0.3 else each for each in pools)
        )
        with contextlib.suppress(errors.AlreadyExists):
            await user.create(GROUP, "group", spec=spec)
        await user.patch(GROUP, "group", {"spec": spec})

    async def delete_group(self, *_):
        await self.site.user.delete(GROUP, "group")

    async def _create_claim(self, plan, name, metadata):
        if plan.tester.claim_kind != CLAIM or self._chance.random() < 0.2:
            return await super()._create_claim(plan, name, metadata)
        metadata["labels"] = metadata["labels"] | {"rack": self._chance.choice(_RACKS)}
        return await self.site.user.speaking(Tester).claim(name, self.group, metadata)

    def _entries(self, swapped=False):
        """Swapped entries name the members themselves."""
        return [each if swapped else each | {"poolRef": reference(self.group)} for each in super()._entries()[:2]]


class GroupRun(SeededRun):
    FAMILIES = tuple(
        ("pool-groups", "in-cluster", *more)
        for more in ((), (), ("metal3",), ("address-sets",), ("neutron",), ("netbox",))
    )
    OPERATORS = ("one", "two active", "two active", "two shards", "a leader and a standby")
    USERS = GroupUsers
    plan_pools = staticmethod(plan_members)

    async def _settle(self):
        await super()._settle()
        self._judge_members()
        _judge_waits(Snapshot(self.sites[-1].history.typed(), {}))

    def _judge_members(self):
        """Whatever a claim got afresh came from a member that matched it in some version of the group."""
        groups = [each for site in self.sites for _, each in site.history.states_of(GROUP)]
        members = [each for group in groups for each in group["spec"]["pools"]]
        fresh = {}
        for _, claim in (each for site in self.sites for each in site.history.states_of(CLAIM)):
            metadata, name = claim["metadata"], member_of(claim)
            if name and binding_of(claim).get("allocatedTo") == metadata["uid"]:
                fresh[metadata["uid"]] = name
                selectors = [each.get("selector") for each in members if each["poolRef"]["name"] == name]
                matched = any(
                    not each or each["matchLabels"].items() <= metadata.get("labels", {}).items() for each in selectors
                )
                assert matched or KEY + "requested-address" in metadata["annotations"], f"wrong member: {metadata}"
        self.counts["claims served through a group"] = len(fresh)


def _judge_waits(snapshot):
    """No claim waits for room while a member that it could reach has some."""
    for claim in snapshot.claims.values():
        group = snapshot.groups.get(claim.named_pool)
        if group and claim.reason == "PoolExhausted" and not (claim.terminating or snapshot.is_paused(claim)):
            selectors = ((each.pool_ref, each.selector) for each in group.spec.pools)
            for ref in (ref for ref, selector in selectors if not selector or selector.matches(claim.metadata.labels)):
                counts = snapshot.pools[ref.seen_from(claim.namespace)].object.status.ip_addresses
                assert claim.requested_address or not counts.free, f"unserved: {claim.key} waits, and {ref} has room"
