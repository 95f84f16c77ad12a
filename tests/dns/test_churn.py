"""Claims, names and zones change at random, under two operators that crash, lag and lose replies."""

import asyncio
import os
import random

import pytest

from tests.support.dns import ZONE, in_zone, named, writes_to_names
from tests.support.proxy import hang_up
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY

pytestmark = pytest.mark.simulated
_WATCHED = "ipaddressclaims", "addressrecords", "globalinclusterippools", "dnsendpoints"


async def trouble(chance, operator):
    async def lose_the_reply(request):
        await operator.proxy.forward(request)
        await hang_up(request)

    match chance.randrange(4):
        case 0:
            await operator.crash()
            await operator.start(wait=False)
        case 1:
            operator.proxy.hold_watches(chance.choice(_WATCHED))
        case 2:
            await operator.proxy.release_watches()
        case 3:
            operator.proxy.once(f"{chance.choice(['POST', 'DELETE'])} dnsendpoints", lose_the_reply)


async def wishes(users, zones):
    """Return who asks for each name: the namespace and the address."""
    asked = {}
    for user in users:
        for claim in await user.all(CLAIM):
            name, zone = claim["metadata"]["annotations"].get(KEY + "dns-name"), zones[claim["spec"]["poolRef"]["name"]]
            if name and zone:
                address = await user.bound(claim["metadata"]["name"])
                asked.setdefault(f"{name}.{zone}".removesuffix(f".{ZONE}"), set()).add((user.namespace, address))
    return asked


@pytest.mark.parametrize("dialect", ["in-cluster"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("DNS_SEEDS", "2"))))
async def test_every_name_ends_with_one_of_those_who_ask_for_it(site, user, operator, zone, seed):
    chance, users, zones = random.Random(seed), [user, user.within("site-b")], {"four": ZONE, "six": ZONE}
    ranges = {"four": "10.0.0.10-10.0.0.99", "six": "fd00::10-fd00::99"}
    pools = [await user.pool(name, addresses, in_zone(), GLOBAL_POOL) for name, addresses in ranges.items()]
    await site.start_operator()
    living = []
    for number in range(40):
        name, roll = named(chance.choice(["web", "db", "api", None])), chance.random()
        if roll < 0.35 or not living:
            living.append((tenant := chance.choice(users), claim := f"claim-{number}"))
            await tenant.bind(claim, chance.choice(pools), name if all(name["annotations"].values()) else None)
        elif roll < 0.5:
            tenant, claim = living.pop(chance.randrange(len(living)))
            await tenant.delete(CLAIM, claim)
        elif roll < 0.7:
            tenant, claim = chance.choice(living)
            await tenant.annotate(CLAIM, claim, name["annotations"])
        elif roll < 0.78:
            zones[pool := chance.choice(list(zones))] = chance.choice([ZONE, ZONE, "other.test", None])
            await user.annotate(GLOBAL_POOL, pool, in_zone(zones[pool])["annotations"])
        else:
            await trouble(chance, struck := chance.choice(site.operators))
            for other in site.operators:
                if other is not struck:
                    await other.proxy.release_watches()
        await asyncio.sleep(chance.choice([0, 0.001, 0.5]))
    for each in site.operators:
        await each.proxy.release_watches()
    await site.time_passes(120)

    asked, given = await wishes(users, zones), await zone.records()
    assert given.keys() == asked.keys()
    for name, addresses in given.items():
        holders = {each for each in asked[name] if each[1] in addresses.split()}
        (namespace,) = {namespace for namespace, _ in holders}
        versions = {":" in address for asker, address in asked[name] if asker == namespace}
        assert len(holders) == len(addresses.split()) == len(versions), name
    assert sum(len(writes_to_names(each)) for each in site.operators) < 200
