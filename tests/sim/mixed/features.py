"""Which features a seed switches on, and the pools that they need."""

import contextlib
import random

from moorage.kube import errors
from tests.sim.users import METAL3_TESTERS, PoolPlan
from tests.support.outside import speaking_to
from tests.support.tester import GLOBAL_POOL, Tester

PROVIDERS = ("vsphere", "windows", "proxmox", "openstack", "metal3")
JOURNEYS = ("move", "backup", "etcd")
_ODDS = {
    **dict.fromkeys(PROVIDERS, 0.35),
    **dict.fromkeys(JOURNEYS, 0.18),
    "blocks": 0.25,
    "groups": 0.3,
    "quotas": 0.25,
    "sets": 0.25,
    "ippool": 0.25,
    "global pool": 0.4,
    "outside": 0.3,
    "networks": 0.45,
    "lost claims": 0.7,
    "second namespace": 0.15,
    "deleted namespace": 0.2,
    "outage": 0.25,
    "failed move": 0.4,
}
_FAMILIES = {"groups": "pool-groups", "sets": "address-sets", "ippool": "metal3"}
_SHARED_SUBNET = "10.0.0."


def features_of(seed):
    """Return the names of the seed's features. At least one is a machine provider."""
    chance = random.Random(f"features of {seed}")
    features = {name for name, odds in _ODDS.items() if chance.random() < odds}
    if features.isdisjoint(PROVIDERS):
        features.add(chance.choice(PROVIDERS))
    if "move" not in features:
        features.discard("failed move")
    if "deleted namespace" in features:
        features.add("second namespace")
    if "openstack" in features:
        features |= {"outside", "neutron"}
    elif "outside" in features:
        features.add(chance.choice(["netbox", "netbox", "neutron"]))
    if features.isdisjoint({"sets", "outside"}) and chance.random() < 0.3:
        features.add("unread secrets")
    return features


def families_for(features):
    """Return what the operator must serve. An outside system comes last."""
    families = ["in-cluster", *(family for feature, family in _FAMILIES.items() if feature in features)]
    return families + sorted(features & {"neutron", "netbox"})


class _SharedPoolTester(Tester):
    async def pool(self, name, **fields):
        """Create the global pool, unless another namespace's users have."""
        with contextlib.suppress(errors.AlreadyExists):
            return await super().pool(name, **fields)
        return await self.get(GLOBAL_POOL, name)


def plan_pools(chance, features, system, namespaces):
    """Return the plans of each namespace's pools. A pool either overlaps the others, or has a subnet to itself."""
    own_subnets = (f"10.0.{number}." for number in range(1, 255))

    def ranged(name, tester, **fields):
        is_alone = chance.random() < (0.8 if "networks" in features else 0.2)
        subnet = next(own_subnets) if is_alone else _SHARED_SUBNET
        size, lengths = (8, (31, 30)) if "blocks" in features else (chance.randint(2, 5), ())
        hosts = [f"{subnet}{host}" for host in range(16, 16 + size)]
        return PoolPlan(name, tester, {"addresses": f"{hosts[0]}-{hosts[-1]}", **fields}, hosts, lengths)

    common = []
    if "global pool" in features:
        common.append(ranged("g", _SharedPoolTester, kind=GLOBAL_POOL))
    if system:
        common.append(PoolPlan("o", speaking_to(system), {}, []))
    plans = {}
    for namespace in namespaces:
        plans[namespace] = [ranged("a", Tester), *common]
        if "ippool" in features:
            plans[namespace].append(ranged("m", chance.choice(METAL3_TESTERS)))
    return plans


def has_its_own_subnet(plan):
    """Whether the pool can change its network. All machines share one wire, so pools that overlap must not part."""
    return bool(plan.requests) and not plan.requests[0].startswith(_SHARED_SUBNET)
