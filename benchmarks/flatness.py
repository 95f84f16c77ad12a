"""What a bind costs beside many scattered addresses, as one feature after another is switched on."""

from functools import partial

from benchmarks import features, table
from benchmarks.binding import Site
from benchmarks.rig import Subject, cpu_of
from moorage.api import keys
from moorage.api.dns import DNS_ENDPOINTS
from moorage.base.failure import Failure
from moorage.install.parts import NAMESPACE
from moorage.sandbox.user import in_parallel
from moorage.sandbox.waiting import until

SCATTERED, _BINDS, _FLAT = 6000, 200, 1.3


class _Site(Site):
    async def cpu_a_bind(self) -> float:
        """Return milliseconds. They include what follows a bind, such as the pool's status and the DNSEndpoint."""
        await self.bind(1)
        before = cpu_of(self.process)
        await self.bind(_BINDS)
        return (cpu_of(self.process) - before) / _BINDS * 1000

    async def scatter(self) -> None:
        bare, bound = self.rig.bare, len(self.onlooker.bound)
        free = [each for each in features.scattered(self.pool, SCATTERED + 100) if not each.startswith("10.1.0.")]
        claims = (bare.claim(f"at-{each}", self.pool, {keys.REQUESTED_ADDRESS: each}) for each in free[:SCATTERED])
        await in_parallel(claims)
        await self.onlooker.sees(lambda: len(self.onlooker.bound) == bound + SCATTERED)

    async def give_a_block(self) -> None:
        await features.ask_for_a_block(self.rig.bare, self.pool)
        await until(partial(features.has_its_block, self.rig.bare, self.pool), "the block", 120)

    async def require_dns_names(self, count: int) -> None:
        listed = await self.rig.bare.send("GET", DNS_ENDPOINTS.path(NAMESPACE))
        if (found := listed.count(b'"dnsName"')) != count:
            raise Failure(f"{count} claims have {found} DNS names")


async def binds(runs: int) -> None:
    """Time the two sites in turns, so that both meet the same load on the host."""
    async with _Site.running(Subject(), has_dns=True) as empty, _Site.running(Subject(), has_dns=True) as full:

        async def compare(measure: str) -> tuple[list[float], list[float]]:
            turns = [(await full.cpu_a_bind(), await empty.cpu_a_bind()) for _ in range(runs)]
            ours, base = [each[0] for each in turns], [each[1] for each in turns]
            table.ratio(measure, ours, base, " ms", most=_FLAT)
            return ours, base

        await full.scatter()
        await full.give_a_block()
        await compare(f"CPU for a bind beside {SCATTERED:,} scattered addresses and a block, against an empty pool")
        await features.set_a_quota(full.rig.bare, full.pool)
        _, plain = await compare("The same with a quota too")

        await empty.give_a_block()
        await features.set_a_quota(empty.rig.bare, empty.pool)
        for site in (empty, full):
            site.asked = await features.switch_on_the_rest(site.rig.bare, site.pool)
        ours, _ = await compare("The same with every feature, against an empty pool with every feature")
        table.ratio("That against an empty pool with none", ours, plain, " ms")
        await full.require_dns_names(runs * (_BINDS + 1))
