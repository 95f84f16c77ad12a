"""Speaks to pools on an outside system, and judges what is left there."""

import contextlib
import json

from moorage.kube import errors
from tests.support.tester import KEY, RECORD, Tester

SECRET = "credentials"


def on_port(port):
    return {"annotations": {KEY + "port-id": port}}


def speaking_to(system):
    return type("OutsideTester", (OutsideTester,), {"system": system, "pool_kind": system.kind})


class OutsideTester(Tester):
    system = None

    async def pool(self, name="pool", metadata=None, secret=SECRET, texts=None, **spec):
        with contextlib.suppress(errors.AlreadyExists):
            await self.create("Secret", secret, stringData=texts or self.system.secret())
        return await self.create(self.pool_kind, name, metadata, spec=self.system.spec(secret) | spec)

    async def rotate(self, texts, secret=SECRET):
        await self.patch("Secret", secret, {"stringData": texts})

    async def tokens(self):
        """The state of each token's record, by the name of its claim."""
        specs = [each["spec"] for each in await self.all(RECORD)]
        return {spec["claim"]["name"]: spec["state"] for spec in specs if "outside" in spec}

    async def token_of(self, name):
        return json.loads((await self.get(self.claim_kind, name))["metadata"]["annotations"][KEY + "token"])["token"]


def _id_of(held, spec):
    """Return the id under which a token's record would name this. A block in NetBox goes by its CIDR."""
    return str(held.id) if held.table == "ip-addresses" else f"{held.address}/{spec['assignment']['prefix']}"


async def outside_faults(system, sites):
    """Exactly one resource for each living claim, and none otherwise but for those that a record reports as held."""
    holdings, faults = await system.holdings(), []
    accounted = set()
    for site in sites:
        for claim in site.history.now("IPAddressClaim"):
            metadata, annotations = claim["metadata"], claim["metadata"].get("annotations", {})
            note = json.loads(annotations.get(KEY + "token", "{}"))
            # A copy of a claim may have the original's annotation, and an address from a local member of their group.
            is_its_own = note.get("claim") == f"{metadata['namespace']}/{metadata['name']}"
            if claim.get("status", {}).get("addressRef") and is_its_own:
                address = json.loads(annotations[KEY + "binding"])["assignment"]["address"]
                expected = (address, None if note.get("lent") else note["token"])
                if "deletionTimestamp" not in metadata and expected not in [(h.address, h.token) for h in holdings]:
                    faults.append(f"lost outside: {metadata['name']} shows {address}, which is not there for it")
                accounted.add(expected)
        living = {claim["metadata"]["uid"] for claim in site.history.now("IPAddressClaim")}
        for record in site.history.now(RECORD):
            spec, name = record["spec"], record["metadata"]["name"]
            if spec["state"] == "Pending" and name in living:
                # Its bind was cut short, and its pool has closed since. The token's record releases the resource.
                accounted |= {(each.address, each.token) for each in holdings if each.token == name}
            if spec["state"] == "Bound" and name in living:
                # After a restore of etcd, another claim can be back on its address. The token's record releases it.
                resource = spec["outside"]["resource"]
                accounted |= {(each.address, each.token) for each in holdings if _id_of(each, spec) == resource}
            if spec["state"] in ("MovedAway", "Orphaned", "Stranded") or (
                spec["state"] == "Resting" and "outside" in spec
            ):
                # A token that is held before it has an address holds whatever bears it.
                address = spec["assignment"]["address"]
                held = [each for each in holdings if (each.address == address if address else each.token == name)]
                accounted |= {(each.address, each.token) for each in held}
    ours = {each["metadata"]["uid"] for site in sites for _, each in site.history.states_of("IPAddressClaim")}
    leaks = [each for each in holdings if each.token in ours and (each.address, each.token) not in accounted]
    return faults + [f"leak outside: {each}" for each in leaks]
