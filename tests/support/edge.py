"""An edge cluster whose SharedRange takes shares from a hub."""

import contextlib

from moorage.addresses import SpanSet, parse_entry
from moorage.sandbox.waiting import GaveUp, until
from tests.support.hub import REMOTE_POOL
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, ready

RANGE = "SharedRange"
LAN = "10.0.0.16-10.0.0.143"
A_WHILE = 101
"""Long enough for an empty share to go back, where `conftest.py` shortens that."""


def block(length):
    return {"annotations": {KEY + "prefix-length": str(length)}}


def parent(name="hub", namespace="site-a"):
    return {"apiGroup": "ipam.moorage.dev", "kind": REMOTE_POOL, "namespace": namespace, "name": name}


class Edge:
    def __init__(self, site, hub_site, hub, way):
        self.site, self.user, self.hub_site, self.hub, self.way = site, site.user, hub_site, hub, way

    async def link(self, at_the_hub=LAN, here=LAN, **spec):
        """Create the hub's pool, the RemotePool, the SharedRange `lan` and the edge's pool, which is returned."""
        self.lan = await self.hub.pool("lan", at_the_hub, kind=GLOBAL_POOL)
        await self.way.remote_pool(self.user, self.lan)
        await self.shared_range(**spec)
        return await self.user.pool("lan", here, kind=GLOBAL_POOL)

    async def shared_range(self, name="lan", metadata=None, **spec):
        return await self.user.create(RANGE, name, metadata, spec={"range": "10.0.0.0/24", "from": parent()} | spec)

    async def rest(self):
        for site in (self.site, self.hub_site, self.site):
            await site.rest()

    async def time_passes(self, seconds):
        await self.site.time_passes_in([self.site, self.hub_site], seconds)

    async def taken(self, name="lan"):
        return (await self.user.get(RANGE, name))["spec"].get("taken", [])

    async def given(self):
        """The blocks that the hub has records of."""
        specs = (record["spec"]["assignment"] for record in await self.hub.all("AddressRecord"))
        return sorted(f"{spec['address']}/{spec['prefix']}" for spec in specs if spec.get("isBlock"))

    async def share_claims(self):
        claims = await self.user.all(CLAIM, everywhere=True)
        return [claim["metadata"]["name"] for claim in claims if claim["metadata"]["name"].startswith("moorage-range-")]

    async def has(self, *blocks, unlisted=()):
        """Wait until exactly these blocks are listed here, and until the hub has given those and the `unlisted`."""

        async def seen():
            return sorted(await self.taken()), await self.given()

        async def matches():
            return await seen() == expected

        expected = sorted(blocks), sorted((*blocks, *unlisted))
        with contextlib.suppress(GaveUp):
            await until(matches, "the shares", 60)
        await self.rest()
        assert await seen() == expected, (await self.user.get(RANGE, "lan")).get("status")

    async def says(self, reason, name="lan"):
        """The message of the Ready condition, once it has this reason."""

        async def condition():
            return ready(await self.user.get(RANGE, name))

        async def has_it():
            return (await condition()).get("reason") == reason

        with contextlib.suppress(GaveUp):
            await until(has_it, reason, 60)
        assert await has_it(), await condition()
        return (await condition())["message"]

    async def counts(self, name="lan"):
        await self.rest()
        status = (await self.user.get(RANGE, name))["status"]
        return {key: value for key, value in status.items() if key != "conditions"}

    async def require_all_held_at_the_hub(self):
        """Every address that is listed or bound here is inside a block that the hub has given."""
        given = SpanSet(map(parse_entry, await self.given()))
        records = (record["spec"] for record in await self.user.all("AddressRecord"))
        bound = [s["assignment"]["address"] for s in records if s["state"] == "Bound" and s["network"] == "default"]
        assert [entry for entry in (*await self.taken(), *bound) if not given.covers(parse_entry(entry))] == []
