"""The steps and observations that tests are written in."""

import asyncio
import contextlib
import json

from moorage.kube import errors
from moorage.sandbox.leftovers import owner
from moorage.sandbox.user import User
from moorage.sandbox.waiting import GaveUp, until

CLAIM, ADDRESS, RECORD, POOL = "IPAddressClaim", "IPAddress", "AddressRecord", "InClusterIPPool"
GLOBAL_POOL, PREFIX_POOL = "GlobalInClusterIPPool", "InClusterPrefixPool"
RESERVATION, HISTORY = "AddressReservation", "AddressHistory"
KEY = "ipam.moorage.dev/"
CLAIM_FINALIZER = "ipam.cluster.x-k8s.io/ReleaseAddress"
ADDRESS_FINALIZER = "ipam.cluster.x-k8s.io/ProtectAddress"
POOL_FINALIZER = "ipam.cluster.x-k8s.io/ProtectPool"
CONSUMER_FINALIZER = "vspherevm.infrastructure.cluster.x-k8s.io/ip-claim-protection"
CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name"
PAUSED = "cluster.x-k8s.io/paused"


def requesting(address):
    return {"annotations": {KEY + "requested-address": address}}


def block(length, address=None):
    wishes = requesting(address)["annotations"] if address else {}
    return {"annotations": {KEY + "prefix-length": str(length), **wishes}}


def resting_for(duration):
    return {"annotations": {KEY + "reuse-delay": duration}}


def in_network(name):
    return {"labels": {KEY + "network": name}}


def ready(each):
    return next((c for c in (each or {}).get("status", {}).get("conditions", []) if c["type"] == "Ready"), {})


class Tester(User):
    """Speaks Cluster API's dialect to the in-cluster provider's pools."""

    __test__ = False
    claim_kind, address_kind, pool_kind = CLAIM, ADDRESS, POOL
    claims_in_requests = "ipaddressclaims"
    claim_finalizer, address_finalizer, pool_finalizer = CLAIM_FINALIZER, ADDRESS_FINALIZER, POOL_FINALIZER

    async def pool(self, name="pool", addresses="10.0.0.10-10.0.0.19", metadata=None, kind=POOL, **spec):
        entries = [addresses] if isinstance(addresses, str) else addresses
        prefix = 64 if entries and ":" in entries[0] else 24
        return await self.create(kind, name, metadata, spec={"addresses": entries, "prefix": prefix, **spec})

    async def reserve(self, *addresses, name="office", **spec):
        entries = [{"addresses": each, "name": f"host-{number}"} for number, each in enumerate(addresses)]
        return await self.create(RESERVATION, name, spec={"entries": entries, **spec})

    async def movable_pool(self):
        """These kinds move by a label on their CRD."""
        return await self.pool()

    def speaking(self, tester):
        return tester(self.client, self.installed, self.namespace)

    async def cluster(self, name="cluster", paused=False):
        return await self.create("Cluster", name, spec={"paused": paused})

    async def bind(self, name, pool, metadata=None, **spec):
        await self.claim(name, pool, metadata, **spec)
        return await self.bound(name)

    def shown_name(self, claim):
        return claim.get("status", {}).get("addressRef", {}).get("name")

    async def address_object(self, name):
        claim = await self.get(self.claim_kind, name)
        shown = claim and self.shown_name(claim)
        return shown and await self.get(self.address_kind, shown)

    async def address_of(self, name):
        """What the claim shows now, if anything."""
        address = await self.address_object(name)
        return address["spec"]["address"] if address else None

    async def bound(self, name):
        return await self._until(lambda: self.address_of(name), f"claim {name} to be bound", name)

    async def waiting(self, name, reason):
        """The claim's message, once it waits for this reason."""

        async def explained():
            condition = ready(await self.get(self.claim_kind, name))
            return (condition.get("status"), condition.get("reason")) == ("False", reason) and condition["message"]

        return await self._until(explained, f"claim {name} to say {reason}", name)

    async def gone(self, kind, name, timeout=30):
        async def absent():
            return await self.get(kind, name) is None

        await until(absent, f"{kind} {name} to go", timeout)

    async def release(self, name):
        await self.delete(self.claim_kind, name)
        await self.gone(self.claim_kind, name)

    async def annotate(self, kind, name, annotations):
        return await self.patch(kind, name, {"metadata": {"annotations": annotations}})

    async def strip(self, kind, name):
        return await self.patch(kind, name, {"metadata": {"finalizers": None}})

    async def force_delete(self, kind, name):
        """Delete an object as if it had no finalizers, without giving the operator a chance at it."""
        with contextlib.suppress(errors.NotFound):
            while current := await self.get(kind, name):
                with contextlib.suppress(errors.Conflict):
                    stripped = await self.strip(kind, name)
                    if "deletionTimestamp" not in current["metadata"]:
                        unchanged = {"resourceVersion": stripped["metadata"]["resourceVersion"]}
                        await self._call("DELETE", self._path(kind, name), {"preconditions": unchanged})
                    return

    async def plant(self, name, pool, address, *, metadata=None, owned=True, status=True, claim=True):
        """A bound claim and its address, as the replaced provider leaves them."""
        made = claim and await self.claim(name, pool, {"finalizers": [self.claim_finalizer], **(metadata or {})})
        marks = {"finalizers": [self.address_finalizer], "ownerReferences": self.planted_owners(made, pool) * owned}
        spec = {"address": address, "prefix": pool["spec"].get("prefix", 64), **self.planted_spec(name, pool)}
        address_name = self.planted_name(name, pool, address)
        await self.create(self.address_kind, address_name, marks, spec=spec)
        if claim and status:
            await self.patch(self.claim_kind, name, {"status": self.planted_status(address_name)}, "/status")

    def owners_of_address(self, claim, pool):
        owners = ((claim, True), (pool, False))
        return [owner(each, controller=controller, blockOwnerDeletion=True) for each, controller in owners if each]

    def planted_owners(self, claim, pool):
        return self.owners_of_address(claim, pool)

    def planted_name(self, claim_name, _pool, _address):
        return claim_name

    def planted_spec(self, name, pool):
        group = pool["apiVersion"].partition("/")[0]
        return {
            "poolRef": {"apiGroup": group, "kind": pool["kind"], "name": pool["metadata"]["name"]},
            "claimRef": {"name": name},
        }

    def planted_status(self, address_name):
        return {"addressRef": {"name": address_name}}

    async def old_pool(self, name="pool", *args, **fields):
        """A pool as the replaced provider leaves it."""
        pool = await self.pool(name, *args, metadata={"finalizers": [self.pool_finalizer]}, **fields)
        counts = {"total": 10, "used": 0, "free": 10, "outOfRange": 0}
        return await self.patch(pool["kind"], name, {"status": {"ipAddresses": counts}}, "/status")

    async def records(self):
        """The state of each recorded address."""
        specs = [each["spec"] for each in await self.all(RECORD)]
        return {spec["assignment"]["address"]: spec["state"] for spec in specs if "outside" not in spec}

    async def records_become(self, expected):
        async def same():
            return await self.records() == expected

        with contextlib.suppress(GaveUp):
            await until(same, "the records")
        assert await self.records() == expected

    def status_fields(self, kind):
        return self.installed.status_fields[self.resources[kind].group_kind]

    async def counts_become(self, pool, **expected):
        """Counts that the installed CRD has no field for must be absent instead."""
        kept = self.status_fields(pool["kind"])
        wanted = {name: count if f"ipAddresses.{name}" in kept else None for name, count in expected.items()}
        seen = {}

        async def counted():
            status = (await self.get(pool["kind"], pool["metadata"]["name"])).get("status", {})
            seen.update({name: status.get("ipAddresses", {}).get(name) for name in wanted})
            return seen == wanted

        with contextlib.suppress(GaveUp):
            await until(counted, "the pool's counts")
        assert seen == wanted

    async def complaint(self, pool, reason):
        """What the pool says is wrong: in its condition or, where its CRD has none, in an event."""

        async def said():
            if "conditions" not in self.status_fields(pool["kind"]):
                return next((each["message"] for each in await self.events(reason)), None)
            condition = ready(await self.get(pool["kind"], pool["metadata"]["name"]))
            return (condition.get("status"), condition.get("reason")) == ("False", reason) and condition["message"]

        return await until(said, f"the pool to say {reason}")

    async def condition(self, pool, name):
        """The message of one of the pool's conditions, or None if it has no such one."""
        conditions = (await self.get(pool["kind"], pool["metadata"]["name"]))["status"]["conditions"]
        return next((each["message"] for each in conditions if each["type"] == name), None)

    async def events(self, reason=None):
        events = await self.all("Event", everywhere=True)
        ours = [each for each in events if each["source"].get("component") == "moorage"]
        return [each for each in ours if reason in (None, each["reason"])]

    async def binding(self, name):
        return json.loads((await self.get(self.claim_kind, name))["metadata"]["annotations"][KEY + "binding"])

    async def wipe(self, kinds):
        """Empty the cluster of these kinds, but for namespaces."""

        async def clear(kind):
            for each in await self.all(kind, everywhere=True):
                there, name = self.within(each["metadata"].get("namespace", "")), each["metadata"]["name"]
                if kind == "Lease" and there.namespace == "kube-system":
                    continue
                with contextlib.suppress(errors.NotFound):
                    if each["metadata"].get("finalizers"):
                        await there.strip(kind, name)
                    await there.delete(kind, name)

        await asyncio.gather(*(clear(kind) for kind in kinds if kind != "Namespace"))

    async def _until(self, probe, awaited, claim):
        try:
            return await until(probe, awaited)
        except GaveUp as error:
            current = await self.get(self.claim_kind, claim)
            raise AssertionError(f"{error}; its status is {current and current.get('status')}") from None
