"""Two clusters take their shares from one NetBox. Each test runs on the one in memory, and on a real one."""

import asyncio
import itertools
import random
from ipaddress import ip_network

import pytest

from moorage.sandbox.waiting import until
from tests.support.edge import A_WHILE, RANGE, parent
from tests.support.proxy import Hangup
from tests.support.systems import NETBOX
from tests.support.tester import GLOBAL_POOL, Tester, requesting

pytestmark = [pytest.mark.simulated(also_real="nightly"), pytest.mark.parametrize("dialect", [NETBOX])]
FIRST, SECOND = "10.30.0.16/28", "10.30.0.32/28"


@pytest.fixture
def families():
    return ["in-cluster", "netbox"]


async def link(site, addresses="10.30.0.16-10.30.0.143", **more):
    """Return a user of the local pool `lan`, and that pool."""
    await site.start_operator()
    netbox, local = await site.user.pool(), site.user.speaking(Tester)
    spec = {"range": "10.30.0.0/24", "from": parent("pool") | {"kind": netbox["kind"]}, "spare": 0}
    await local.create(RANGE, "lan", spec=spec | more)
    return local, await local.pool("lan", addresses, kind=GLOBAL_POOL)


async def has_shares(user, *blocks):
    async def are_listed():
        return (await user.get(RANGE, "lan"))["spec"].get("taken", []) == list(blocks)

    await until(are_listed, f"the shares {blocks}", 60)


@pytest.mark.simulated(also_real=True)
async def test_each_cluster_gives_from_shares_of_its_own_and_an_empty_one_goes_back(site, other_site, system):
    (north, pool), (south, _) = await link(site), await link(other_site)
    assert await north.bind("node", pool) == "10.30.0.16"
    assert await south.bind("node", pool) == "10.30.0.32"
    writes = system.writes
    assert await north.bind("next", pool) == "10.30.0.17"
    assert system.writes == writes, "a bind from a share asks nothing of NetBox"

    await south.release("node")
    await other_site.rest()
    await site.time_passes_in([site, other_site], A_WHILE)
    await has_shares(south)
    await has_shares(north, FIRST)
    await other_site.rest()
    assert {held.address for held in await system.holdings() if held.token} == {"10.30.0.16"}

    # The block that was just withdrawn is given again at once.
    await south.bind("again", pool)
    await has_shares(south, SECOND)
    await other_site.rest()
    assert await south.bind("more", pool, requesting("10.30.0.33")) == "10.30.0.33"


async def test_a_share_that_is_deleted_in_netbox_is_taken_again(site, system):
    north, pool = await link(site)
    await north.bind("node", pool)
    await site.rest()
    for part in await system.holdings():
        await system.delete(part)
    await site.time_passes(30)
    await has_shares(north, FIRST)
    assert await system.addresses() == ["10.30.0.16"] * 2


async def test_a_share_that_somebody_got_into_stays_out_of_use_even_if_its_range_is_back(site, system):
    async def get_in_and_hang_up(request):
        await system.make_by_hand(address="10.30.0.20")
        await system.forward(request)
        raise Hangup

    site.tolerate("TakenOutside")
    north, pool = await link(site)
    await north.bind("node", pool)
    await site.rest()
    await system.delete((await system.holdings())[0])
    system.proxy.once("POST ip-ranges", get_in_and_hang_up)
    for _ in range(3):
        await site.time_passes(30)
    await has_shares(north)
    assert await north.bind("next", pool) == "10.30.0.32"


class BadLine:
    """Of the writes, it loses some answers, delays others, and holds some back until `deliver` is called."""

    def __init__(self, system, chance):
        self._system, self._chance = system, chance
        self._faults = itertools.cycle(chance.sample(["lost", "slow", "held back", None, None, None, None], 7))
        self.late, self.writes = [], 0
        self.mend = system.proxy.always("", self._strike)

    async def _strike(self, request):
        self.writes += request.is_write
        if not request.is_write or (fault := next(self._faults)) is None:
            return None
        if fault == "held back":
            self.late.append(request)
            raise Hangup
        answer = await self._system.forward(request)
        if fault == "lost":
            raise Hangup
        await asyncio.sleep(self._chance.random())
        return answer

    async def deliver(self, count=None):
        for _ in self.late[:count]:
            await self._system.forward(self.late.pop(self._chance.randrange(len(self.late))))


@pytest.mark.slow_in_memory
@pytest.mark.parametrize("seed", range(6))
async def test_two_clusters_and_another_client_never_overlap_on_a_bad_line(where, site, other_site, system, seed):
    if where == "real" and seed:
        pytest.skip("on real time one seed is as good as another")
    sites, chance, names = [site, other_site], random.Random(seed), [f"node-{number}" for number in range(10)]
    line, (parent_row,) = BadLine(system, chance), await system.rows("prefixes")
    await system.make_by_hand("the router", "10.30.0.1")
    linked = [await link(each, "10.30.0.2-10.30.0.254", prefixLength=30) for each in sites]

    async def take_a_single_address(_request):
        """As NetBox's own clients do: the next free one, which may lie in a block that is half made."""
        if chance.random() < 0.6:
            await system.call("POST", f"/ipam/prefixes/{parent_row['id']}/available-ips/", {"description": "single"})
        await line.deliver(chance.randrange(2))

    stop = system.proxy.always("POST", take_a_single_address)
    system.proxy.interceptors.reverse()
    for name in names:
        await asyncio.gather(*(user.claim(name, pool) for user, pool in linked))

    async def all_are_bound():
        await site.time_passes_in(sites, 10)
        return all([await user.address_of(name) for user, _ in linked for name in names])

    await until(all_are_bound, "every claim to be bound", 900)
    stop()
    await line.deliver()
    singles = [held.address for held in await system.holdings() if held.description == "single"]
    given = [await user.address_of(name) for user, _ in linked for name in names]
    shares = [each for user, _ in linked for each in (await user.get(RANGE, "lan"))["spec"]["taken"]]
    in_shares = [str(address) for share in shares for address in ip_network(share)]
    assert len(set(given)) == len(given)
    assert set(given) <= set(in_shares)
    assert len({*singles, *in_shares}) == len(singles) + len(in_shares)
    assert singles
    assert line.writes > 14, "each fault has struck twice"

    for user, _ in linked:
        for name in names:
            await user.release(name)

    async def nothing_is_left():
        await site.time_passes_in(sites, A_WHILE)
        return not any(held.token for held in await system.holdings())

    await until(nothing_is_left, "every share to go back", 3600)
    line.mend()
    await line.deliver()
    await until(nothing_is_left, "what landed late to be deleted", 900)
    assert {held.address for held in await system.holdings()} == {"10.30.0.1", *singles}
