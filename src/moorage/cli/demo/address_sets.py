"""Address sets in a rolling upgrade."""

from moorage.api.address_sets import SETS, AddressSet
from moorage.cli.demo.stage import Scenario, Stage, await_emptiness
from moorage.kube.objects import Json
from moorage.kube.secrets import SECRETS
from moorage.sandbox.leftovers import owner
from moorage.sandbox.user import User
from moorage.sandbox.waiting import until

_HOSTS = ("host-a", "host-b", "host-c")
_POOLS = {"provisioning": ("198.18.1.0/24", 24), "storage": ("2001:db8:1::/120", 64)}
_DRAINING = {"finalizers": ["machine.cluster.x-k8s.io"]}


async def _rolling_upgrade(stage: Stage, user: User) -> None:
    entries = []
    for vlan, (name, (addresses, prefix)) in enumerate(_POOLS.items(), start=101):
        await user.create("InClusterIPPool", name, spec={"addresses": [addresses], "prefix": prefix})
        pool = {"apiGroup": "ipam.cluster.x-k8s.io", "kind": "InClusterIPPool", "name": name}
        entries.append({"name": name, "poolRef": pool, "interface": "eno1", "vlan": vlan})
    stage.say("Each machine has an AddressSet of two addresses. Claims are named after the host, so names are reused.")
    for host in _HOSTS:
        await _add_machine(user, f"{host}-v1", host, entries)
        stage.say(f"{host}-v1 boots with {_listed(await _set_once(user, f'{host}-v1', 'Rendered'))}")

    for host in _HOSTS:
        old, new = f"{host}-v1", f"{host}-v2"
        await user.delete("Machine", old)
        await _add_machine(user, new, host, entries)
        await _set_once(user, new, "ClaimNotOwned")
        no_secret = await user.client.get(SECRETS, user.namespace, new) is None
        stage.check(no_secret, f"while {old} drains, {new} finds its claims by name, and renders nothing")
        await user.patch("Machine", old, {"metadata": {"finalizers": None}})
        address_set = await _set_once(user, new, "Rendered")
        claims = [claim for claim in (await user.snapshot()).claims.values() if claim.is_owned_by(address_set)]
        stage.check(
            len(claims) == len(entries), f"{old} is gone; {new} has claims of its own for {_listed(address_set)}"
        )

    for host in _HOSTS:
        await user.patch("Machine", f"{host}-v2", {"metadata": {"finalizers": None}})
        await user.delete("Machine", f"{host}-v2")
    await await_emptiness(user)
    stage.say("The machines are deleted, and all their addresses are back.")


async def _add_machine(user: User, name: str, host: str, entries: list[Json]) -> None:
    machine = await user.create("Machine", name, _DRAINING, spec={})
    spec = {"claimPrefix": host, "secretName": name, "addresses": entries}
    await user.create(SETS.kind, name, {"ownerReferences": [owner(machine)]}, spec=spec)


async def _set_once(user: User, name: str, reason: str) -> AddressSet:
    async def says_so() -> AddressSet | None:
        found = await user.client.get(SETS, user.namespace, name)
        return found if found and found.ready and found.ready.reason == reason else None

    return await until(says_so, f"AddressSet {name} to say {reason}")


def _listed(address_set: AddressSet) -> str:
    return " and ".join(each.address for each in address_set.note.addresses)


SCENARIOS = (
    Scenario(
        "rolling-upgrade", "a new machine never boots on its predecessor's claim", _rolling_upgrade, uses_secrets=True
    ),
)
