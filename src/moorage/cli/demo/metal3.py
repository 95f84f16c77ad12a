"""Metal3's pools and claims."""

from moorage.cli.demo.basics import race
from moorage.cli.demo.stage import Scenario, Stage, await_emptiness, shown_addresses
from moorage.sandbox.user import User


async def _metal3(stage: Stage, user: User) -> None:
    spec = {
        "namePrefix": "metal",
        "pools": [{"subnet": "198.19.0.0/29"}],
        "prefix": 29,
        "gateway": "198.19.0.1",
        "preAllocations": {"host-a": "198.19.0.6"},
    }
    pool = await user.create("IPPool", "metal", spec=spec)
    stage.say("An IPPool covers 198.19.0.0/29, gateway and broadcast address included.")
    for number, name in enumerate(("host-a", "host-b", "host-c"), start=1):
        await user.ip_claim(name, pool)
        await shown_addresses(user, number)
    await user.claim("vm", pool)
    given = await shown_addresses(user, 4)
    await stage.show_use(user, pool, 4)
    stage.check(given["host-a"] == "198.19.0.6", f"host-a has {given['host-a']}, which is pre-allocated to it")
    stage.check(given["host-b"] == "198.19.0.2", f"host-b has {given['host-b']}, not the gateway")
    stage.check(len(set(given.values())) == 4, f"a Cluster API claim on the same pool has its own, {given['vm']}")

    for name in given:
        await user.delete("IPAddressClaim" if name == "vm" else "IPClaim", name)
    await await_emptiness(user)
    await race(stage, user, pool, "IPClaim")


SCENARIOS = (Scenario("metal3", "Metal3's pools and claims are served in place", _metal3),)
