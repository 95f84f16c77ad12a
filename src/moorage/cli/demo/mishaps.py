"""Scenarios in which the operator's world is upset."""

import asyncio

from moorage.api import keys
from moorage.api.records import RecordState
from moorage.cli.demo.stage import Scenario, Site, Stage, await_emptiness, shown_addresses
from moorage.sandbox.mover import Mover
from moorage.sandbox.user import User, in_parallel
from moorage.sandbox.waiting import until

_CLAIMS = 120
_CRASHES = 3


async def _move(stage: Stage, source: User) -> None:
    stage.say("Starting a second control plane, with an operator of its own...")
    async with Site.running() as other:
        target = other.user.within(source.namespace)
        pool = await source.create("InClusterIPPool", "moving", spec={"addresses": ["203.0.113.0/28"], "prefix": 24})
        for number, name in enumerate(("gone", "web", "db"), start=1):
            await source.claim(name, pool, {"labels": {keys.MOVE: ""}})
            await shown_addresses(source, number)
        await source.delete("IPAddressClaim", "gone")
        before = await shown_addresses(source, 2)
        stage.say(f"Two claims belong to no Cluster, so nothing pauses either operator: {_listed(before)}")

        async for step in Mover(source, target).steps():
            if step.startswith(("copy", "delete")):
                stage.say(f"  {step}")
            if step == "copy InClusterIPPool moving":
                await target.claim("newcomer", pool)
                stage.say("  (a new claim turns up on the target, where the pool looks empty)")
        after = await shown_addresses(target, 3)
        newcomer = after.pop("newcomer")
        stage.check(after == before, f"on the target the claims have what they had: {_listed(after)}")
        stage.check(newcomer not in before.values(), f"the new claim waited for them, and has {newcomer}")

        async def is_kept() -> bool:
            return await _record_states(source) == [RecordState.MOVED_AWAY] * len(before)

        await until(is_kept, "the source to record the move")
        stage.check(
            await source.get("InClusterIPPool", "moving") is None,
            f"the pool has left the source, which keeps both addresses as {RecordState.MOVED_AWAY}",
        )
        await stage.check_audit(target, "the target")


async def _record_states(user: User) -> list[str]:
    found = await user.all("AddressRecord")
    return [each["spec"]["state"] for each in found if each["spec"]["claim"]["namespace"] == user.namespace]


def _listed(addresses: dict[str, str]) -> str:
    return ", ".join(f"{name} {address}" for name, address in sorted(addresses.items()))


async def _crash(stage: Stage, user: User) -> None:
    spec = {"addresses": [f"198.18.0.1-198.18.0.{_CLAIMS}"], "prefix": 24}
    pool = await user.create("InClusterIPPool", "exact", spec=spec)
    await stage.show_use(user, pool, 0)
    operator, names = stage.site.operator, [f"node-{number}" for number in range(_CLAIMS)]

    async def crash_once_changed(count: int) -> int:
        async def changed() -> bool:
            return len(await _record_states(user)) != count

        await until(changed, "the operator to get to work")
        operator.kill()
        states = await _record_states(user)
        stage.say(f"kill -9, leaving {len(states)} records, {states.count('Pending')} of them Pending")
        operator.start()
        return len(states)

    stage.say(f"{_CLAIMS} claims arrive at a pool of exactly {_CLAIMS}, so one lost address would starve a claim.")
    count, share = 0, _CLAIMS // _CRASHES
    for start in range(0, _CLAIMS, share):
        claiming = in_parallel(user.claim(name, pool) for name in names[start : start + share])
        count, _ = await asyncio.gather(crash_once_changed(count), claiming)
    given = set((await shown_addresses(user, _CLAIMS)).values())
    await stage.show_use(user, pool, _CLAIMS)
    stage.check(len(given) == _CLAIMS, f"{_CLAIMS} claims have {len(given)} different addresses")

    stage.say("Now they are all deleted.")
    await asyncio.gather(crash_once_changed(_CLAIMS), in_parallel(user.delete("IPAddressClaim", n) for n in names))
    await await_emptiness(user)
    await stage.show_use(user, pool, 0)


SCENARIOS = (
    Scenario("move", "a pool and its claims move to another cluster and keep their addresses", _move),
    Scenario("crash", "the operator is killed in the middle of binds and releases", _crash),
)
