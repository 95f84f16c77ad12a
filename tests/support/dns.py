"""Zones, names and the DNSEndpoints that stand for them."""

import contextlib

from moorage.api.crds import dns_endpoint_stand_in
from moorage.api.dns import DNS_ENDPOINTS
from moorage.install.parts import NAMESPACE
from moorage.kube.discovery import DEFINITIONS
from moorage.sandbox.waiting import GaveUp, until
from tests.support.tester import KEY

ZONE = "k8s.example.org"
ENDPOINT = DNS_ENDPOINTS.kind


def in_zone(zone=ZONE, **more):
    return {"annotations": {KEY + "dns-zone": zone} | {KEY + key.replace("_", "-"): each for key, each in more.items()}}


def named(name):
    return {"annotations": {KEY + "dns-name": name}}


class Zone:
    """What external-dns would read in one cluster."""

    def __init__(self, site):
        self._site = site
        self.user = site.user.within(NAMESPACE)
        self.user.resources |= {ENDPOINT: DNS_ENDPOINTS, DEFINITIONS.kind: DEFINITIONS}

    @classmethod
    @contextlib.asynccontextmanager
    async def of(cls, site):
        zone = cls(site)
        try:
            yield zone
        finally:
            if await zone.user.get(DEFINITIONS.kind, DNS_ENDPOINTS.qualified_name):
                await zone.uninstall()

    async def install(self):
        await self._site.plane.install([dns_endpoint_stand_in()])

    async def uninstall(self):
        """Real servers go on to the next test."""
        await self._site.judge()
        self._site.judged = True
        for operator in self._site.operators:
            await operator.crash()
        await self.user.delete(DEFINITIONS.kind, DNS_ENDPOINTS.qualified_name)
        await self.user.gone(DEFINITIONS.kind, DNS_ENDPOINTS.qualified_name)

    async def records(self):
        """The addresses of each name, which lacks ZONE if it is in that."""
        found = {}
        for each in await self.user.all(ENDPOINT, everywhere=True):
            for record in each["spec"]["endpoints"]:
                assert record["recordType"] == ("AAAA" if ":" in record["targets"][0] else "A")
                found.setdefault(record["dnsName"].removesuffix(f".{ZONE}"), []).extend(record["targets"])
        return {name: " ".join(sorted(addresses)) for name, addresses in found.items()}

    async def becomes(self, expected):
        """Wait for these records, and check that they are still so once the operators are at rest."""

        async def same():
            return await self.records() == expected

        with contextlib.suppress(GaveUp):
            await until(same, "the names")
        await self._site.rest()
        assert await self.records() == expected


async def told(user, reason):
    """Wait for an event with this reason, and return the message of each by the name of its object."""
    events = await until(lambda: user.events(reason), f"an event {reason}")
    return {each["involvedObject"]["name"]: each["message"] for each in events}


def writes_to_names(operator):
    return [each for each in operator.proxy.requests if each.is_write and each.plural == DNS_ENDPOINTS.plural]
