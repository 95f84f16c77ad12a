"""A rolling upgrade in which every new machine's claims have the names of its predecessor's."""

import asyncio

import pytest

from moorage.controllers.address_sets import parts
from moorage.sandbox.user import in_parallel
from moorage.sandbox.waiting import until
from tests.support.address_sets import DRAINING, MACHINE, SET
from tests.support.tester import ADDRESS, CLAIM, ready

pytestmark = [pytest.mark.simulated, pytest.mark.slow, pytest.mark.timeout(900)]

HOSTS = [f"host-{number}" for number in range(50)]
POOLS = ["provisioning", "external", "storage", "replication", "tenant", "management"]
ADDED = "backup"
SURGE = 5


def reserved_for(host, pool):
    """Counted down, so that no ordinary allocation would give the same."""
    return f"10.1.{[*POOLS, ADDED].index(pool)}.{69 - HOSTS.index(host)}"


async def roll_out(site, operator):
    """Returns what each host's new machine has rendered."""
    user = site.user

    async def add_pool(name):
        kept = {f"{host}-{name}": reserved_for(host, name) for host in HOSTS}
        spec = {"preAllocations": kept} if user.pool_kind == "IPPool" else {}
        subnet = f"10.1.{[*POOLS, ADDED].index(name)}"
        await user.pool(name, f"{subnet}.10-{subnet}.69", **spec)
        return user.entry(name, interface="eno1", vlan=100 + [*POOLS, ADDED].index(name))

    async def add_machine(host, version):
        name = f"{host}-{version}"
        await user.address_set(name, entries, await user.machine(name, DRAINING), claimPrefix=host)

    async def all_say(names, *reasons):
        async def said():
            sets = {each["metadata"]["name"]: each for each in site.history.now(SET)}
            return all(ready(sets.get(name)).get("reason") in reasons for name in names)

        await until(said, f"{len(names)} sets to say {reasons}", 120)

    entries = [await add_pool(name) for name in POOLS]
    await user.cluster()
    await in_parallel(add_machine(host, "old") for host in HOSTS[:SURGE])

    for start in range(0, len(HOSTS), SURGE):
        batch = HOSTS[start : start + SURGE]
        await all_say([f"{host}-old" for host in batch], "Rendered")
        if start == len(HOSTS) // 2:
            entries = [*entries, await add_pool(ADDED)]
            await in_parallel(user.change_entries(f"{host}-new", entries) for host in HOSTS[:start])

        # From here the cache shows the old claims as bound and alive, whatever becomes of them.
        operator.proxy.hold_watches("ipaddressclaims", "ipaddresses")
        await in_parallel(user.delete(MACHINE, f"{host}-old") for host in batch)
        await in_parallel(add_machine(host, "new") for host in batch)
        await all_say([f"{host}-new" for host in batch], "ClaimNotOwned", "Rendered")
        if start == 0:
            await site.history.catch_up()
            assert not (violations := site.history.violations()), violations[0]
        await in_parallel(user.strip(MACHINE, f"{host}-old") for host in batch)
        await asyncio.gather(*(user.gone(SET, f"{host}-old") for host in batch))
        await operator.proxy.release_watches()

        if start == 0:
            await in_parallel(add_machine(host, "old") for host in HOSTS[SURGE:])
            await all_say([f"{host}-old" for host in HOSTS[SURGE:]], "Rendered")

    await site.rest(120)
    await all_say([f"{host}-new" for host in HOSTS], "Rendered")
    return {host: await user.secret(f"{host}-new") for host in HOSTS}


@pytest.mark.parametrize("dialect", ["sets", "sets-on-metal3"])
async def test_every_rendered_address_is_held_by_the_sets_own_claim(site, user, operator, dialect, record_property):
    rendered = await roll_out(site, operator)

    claims, addresses, sets = [
        {each["metadata"]["name"]: each for each in await user.all(kind)} for kind in (CLAIM, ADDRESS, SET)
    ]
    for host, shown in rendered.items():
        assert list(shown) == [*POOLS, ADDED]
        for pool, address in shown.items():
            claim = claims[f"{host}-{pool}"]
            assert "deletionTimestamp" not in claim["metadata"]
            assert [each["uid"] for each in claim["metadata"]["ownerReferences"]] == [
                sets[f"{host}-new"]["metadata"]["uid"]
            ]
            assert addresses[user.shown_name(claim)]["spec"]["address"] == address
            assert dialect == "sets" or address == reserved_for(host, pool)
    assert len(claims) == len(addresses) == len(await user.records()) == len(HOSTS) * (len(POOLS) + 1)
    record_property("rollout", {"machines replaced": len(rendered), "addresses rendered": len(claims)})


@pytest.mark.nightly
async def test_the_rollout_fails_without_the_uid_check(site, operator, monkeypatch):
    monkeypatch.setattr(parts, "owns", lambda _set, _part: True)
    with pytest.raises(AssertionError, match="rendered twice"):
        await roll_out(site, operator)
    await operator.crash()
    site.judged = True
