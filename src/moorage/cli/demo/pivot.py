"""One of two clusters moves to another management cluster, and both go on claiming from one global pool."""

from moorage import sharing
from moorage.api import keys
from moorage.api.reasons import NEEDS_SHARE
from moorage.api.references import ClaimKey
from moorage.api.shares import WITHDRAWN
from moorage.cli.demo.stage import Scenario, Site, Stage, await_emptiness, shown_addresses
from moorage.kube.objects import Json
from moorage.sandbox.leftovers import owner
from moorage.sandbox.mover import Mover
from moorage.sandbox.user import User
from moorage.sandbox.waiting import until

_POOL = "GlobalInClusterIPPool"
_SPEC = {"addresses": ["198.18.9.0/26"], "prefix": 26, "gateway": "198.18.9.1"}
_SHARE = 8


async def _pivot(stage: Stage, home: User) -> None:
    stage.say("Starting a second control plane, with an operator of its own...")
    async with Site.running() as other:
        edge, neighbours = other.user.within(home.namespace), home.within(f"{home.namespace}-neighbours")
        await home.create("Namespace", neighbours.namespace)
        pool = await home.create(_POOL, "vlan", {"labels": {keys.NETWORK: home.namespace}}, spec=_SPEC)
        for user, name in ((neighbours, "stays"), (home, "leaves")):
            await user.create("Cluster", name, spec={"paused": False})
            await _add_nodes(user, pool, name, 0, 1)
            stage.say(f"Cluster {name} has {_listed(await shown_addresses(user, 2))}, from the global pool vlan.")

        before = await shown_addresses(home, 2)
        await _move(home, edge)
        stage.check(await shown_addresses(edge, 2) == before, "Cluster leaves has moved, and has its addresses")
        await _add_nodes(edge, pool, "leaves", 2)
        await until(lambda: _needs_a_share(edge, "leaves-2"), "the new claim to ask for a share")
        stage.say(f"The pool was copied, and looks nearly empty there. Its new node waits as {NEEDS_SHARE}.")

        job = sharing.Job("vlan", apply=True, other_name="edge", on_step=lambda step: stage.say(f"  {step}"))
        stage.say(f"$ moorage share vlan --size {_SHARE} --to-context edge --apply")
        await sharing.give(home.client, edge.client, _SHARE, job)
        await _add_nodes(neighbours, pool, "stays", 2)
        moved, stayed = await shown_addresses(edge, 3), await shown_addresses(neighbours, 3)
        stage.say(f"The new nodes have {moved['leaves-2']} there, and {stayed['stays-2']} here.")
        stage.check(len({*moved.values(), *stayed.values()}) == 6, "no address is given by both clusters")

        await _move(edge, home)
        stage.check(await shown_addresses(home, 3) == moved, "Cluster leaves has moved back, with the new address too")
        stage.say("$ moorage share vlan --return --to-context edge --apply")
        await until(lambda: _has_only(edge, "MovedAway"), "the other cluster to see the claims go")
        await sharing.take_back(home.client, edge.client, job)
        stage.check(await _has_only(home, "Bound", count=6), "the share is back, and nothing is left held")
        await stage.check_audit(edge, "the other cluster")
        for user, name in ((neighbours, "stays"), (home, "leaves")):
            await user.delete("Cluster", name)
            await await_emptiness(user)
        await home.delete(_POOL, "vlan")


async def _add_nodes(user: User, pool: Json, name: str, *numbers: int) -> None:
    cluster = await user.get("Cluster", name)
    assert cluster is not None
    for number in numbers:
        await user.claim(f"{name}-{number}", pool, {"ownerReferences": [owner(cluster)]}, clusterName=name)


async def _move(source: User, target: User) -> None:
    async for _ in Mover(source, target).steps():
        pass


async def _needs_a_share(user: User, name: str) -> bool:
    claim = (await user.snapshot()).claims[ClaimKey("IPAddressClaim", user.namespace, name)]
    return claim.reason == NEEDS_SHARE


async def _has_only(user: User, state: str, count: int = 3) -> bool:
    """Whether the scenario's network has just so many records, all in that state. Withdrawn blocks do not count."""
    records = (record for record in (await user.snapshot()).records if record.spec.network == user.namespace)
    return [record.state for record in records if record.claim != WITHDRAWN] == [state] * count


def _listed(addresses: dict[str, str]) -> str:
    return " and ".join(sorted(addresses.values()))


SCENARIOS = (Scenario("pivot", "a cluster moves away from a shared pool, gets a share, and comes back", _pivot),)
