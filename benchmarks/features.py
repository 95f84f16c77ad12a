"""Switches features on for a pool that is a /16."""

import json
import random
from ipaddress import IPv4Address

from benchmarks.bare import CLAIMS, SETUP, Bare, Json
from moorage.api import keys
from moorage.api.groups import GROUPS
from moorage.api.references import PoolRef
from moorage.api.reservations import RESERVATIONS
from moorage.api.shares import SHARED_RANGES

_RESERVED = 1000


def scattered(pool: Json, count: int) -> list[str]:
    """Return so many of the pool's addresses, the same in every run."""
    return [str(_base(pool) + each) for each in random.Random(count).sample(range(2, 65_000), count)]


async def ask_for_a_block(bare: Bare, pool: Json) -> None:
    await bare.claim(f"{SETUP}block-{pool['metadata']['name']}", pool, {keys.PREFIX_LENGTH: "28"})


async def set_a_quota(bare: Bare, pool: Json) -> None:
    await _annotate(bare, pool, {keys.MAX_PER_NAMESPACE: "60000"})


async def switch_on_the_rest(bare: Bare, pool: Json) -> Json:
    """Add shares, reservations and a DNS zone, and return a group that has the pool. History is on by default."""
    name, base = pool["metadata"]["name"], _base(pool)
    shares = [f"{base + third * 256}/24" for third in range(0, 256, 2)]
    hosts = [{"addresses": str(base + 2 + row * 61), "name": f"host-{row}"} for row in range(_RESERVED)]
    member = PoolRef(pool["apiVersion"].partition("/")[0], pool["kind"], name)
    await bare.send(
        "POST",
        SHARED_RANGES.path(),
        SHARED_RANGES.manifest({"name": name}, spec={"range": f"{base}/16", "shares": shares}),
    )
    await bare.send("POST", RESERVATIONS.path(), RESERVATIONS.manifest({"name": name}, spec={"entries": hosts}))
    await _annotate(bare, pool, {keys.DNS_ZONE: f"{name}.example.org"})
    group = GROUPS.manifest({"name": name}, spec={"pools": [{"poolRef": member.to_json()}]})
    made: Json = json.loads(await bare.send("POST", GROUPS.path("default"), group))
    bare.with_dns_names.add(made["metadata"]["uid"])
    return made


async def switch_on_all(bare: Bare, pool: Json) -> Json:
    await ask_for_a_block(bare, pool)
    await set_a_quota(bare, pool)
    return await switch_on_the_rest(bare, pool)


async def has_its_block(bare: Bare, pool: Json) -> bool:
    return b"addressRef" in await bare.send("GET", f"{CLAIMS}/{SETUP}block-{pool['metadata']['name']}")


async def _annotate(bare: Bare, pool: Json, annotations: dict[str, str]) -> None:
    path = f"/apis/{pool['apiVersion']}/namespaces/default/{pool['kind'].lower()}s/{pool['metadata']['name']}"
    await bare.send("PATCH", path, {"metadata": {"annotations": annotations}})


def _base(pool: Json) -> IPv4Address:
    return IPv4Address(pool["spec"]["gateway"]) - 1
