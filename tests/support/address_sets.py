"""The steps and observations of tests on address sets."""

import base64
import contextlib
import json

from moorage.kube import errors
from moorage.sandbox.waiting import GaveUp, until
from tests.support.metal3 import ClusterApiOnMetal3
from tests.support.tester import KEY, Tester, owner, ready

SET, TEMPLATE, MACHINE, HOST = "AddressSet", "AddressSetTemplate", "Machine", "BareMetalHost"
SET_FINALIZER = KEY + "address-set"
DRAINING = {"finalizers": ["machine.cluster.x-k8s.io"]}
READY_LABEL = KEY + "addresses-ready"
WORKER = {"labels": {"role": "worker"}}


def wiring(host):
    """Return the host's label, and the Secret that each of its fields names."""
    secrets = {field: host["spec"][field]["name"] for field in ("networkData", "metaData") if field in host["spec"]}
    return host["metadata"]["labels"].get(READY_LABEL), secrets


def both(secret):
    return {"networkData": secret, "metaData": secret}


class SetTester(Tester):
    family = "in-cluster"

    def entry(self, name, pool=None, **fields):
        group = self.resources[self.pool_kind].group
        return {"name": name, "poolRef": {"apiGroup": group, "kind": self.pool_kind, "name": pool or name}, **fields}

    async def pools(self, *names, **spec):
        """The first has 10.0.0.10-19, the next 10.0.1.10-19. Returns an entry for each."""
        for number, name in enumerate(names):
            await self.pool(name, f"10.0.{number}.10-10.0.{number}.19", **spec)
        return [self.entry(name) for name in names]

    async def machine(self, name="node", metadata=None, **spec):
        required = {
            "clusterName": "cluster",
            "bootstrap": {"dataSecretName": "bootstrap"},
            "infrastructureRef": {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "Metal3Machine", "name": name},
        }
        if await self.get("Cluster", "cluster") is None:
            with contextlib.suppress(errors.AlreadyExists):
                await self.cluster()
        return await self.create(MACHINE, name, metadata, spec=required | spec)

    async def host(self, name="host", metadata=WORKER, **spec):
        return await self.create(HOST, name, metadata, spec={"online": False, **spec})

    async def address_set(self, name, entries, of=None, metadata=None, **spec):
        metadata = ({"ownerReferences": [owner(of)]} if of else {}) | (metadata or {})
        return await self.create(SET, name, metadata, spec={"addresses": entries, "secretName": name, **spec})

    async def template(self, entries, kind=MACHINE, name="net", metadata=None, **content):
        """With no `kind`, it serves placeholders only."""
        target = {"target": {"kind": kind, "selector": {"matchLabels": WORKER["labels"]}}} if kind else {}
        spec = target | {"template": {"addresses": entries, **content}}
        return await self.create(TEMPLATE, name, metadata, spec=spec)

    async def change_entries(self, name, entries):
        await self.patch(SET, name, {"spec": {"addresses": entries}})

    async def select(self, role):
        """Change the template's selector."""
        await self.patch(TEMPLATE, "net", {"spec": {"target": {"selector": {"matchLabels": {"role": role}}}}})

    async def set_role(self, kind, name, role):
        await self.patch(kind, name, {"metadata": {"labels": {"role": role}}})

    async def condition(self, name, kind):
        conditions = (await self.get(SET, name))["status"]["conditions"]
        return next((each for each in conditions if each["type"] == kind), None)

    async def says(self, name, reason, kind=SET, timeout=30):
        """The message of its Ready condition, once that has this reason and speaks of the current spec."""
        last = None

        async def said():
            nonlocal last
            current = await self.get(kind, name)
            last = current and ready(current)
            speaks = (
                last and last["reason"] == reason and last["observedGeneration"] == current["metadata"]["generation"]
            )
            return speaks and last["message"]

        try:
            return await until(said, f"{kind} {name} to say {reason}", timeout)
        except GaveUp as error:
            raise AssertionError(f"{error}; it says {last}") from None

    async def rendered(self, name, timeout=30):
        """The Secret's metaData, once the set is ready."""
        await self.says(name, "Rendered", timeout=timeout)
        return await self.secret(name)

    async def secret(self, name, key="metaData"):
        found = await self.get("Secret", name)
        return found and json.loads(base64.b64decode(found["data"][key]))

    async def uid(self, kind, name):
        return (await self.get(kind, name))["metadata"]["uid"]

    async def names(self, kind):
        return sorted(each["metadata"]["name"] for each in await self.all(kind))


class SetsOnMetal3(SetTester, ClusterApiOnMetal3):
    family = "metal3"


SET_DIALECTS = {"sets": SetTester, "sets-on-metal3": SetsOnMetal3}
