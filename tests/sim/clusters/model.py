"""What each management cluster may give, worked out from plain JSON with plain sets. It shares no code with Moorage."""

import ipaddress

from tests.support.history import TAKEN_SHARE, WITHDRAWN, binding_of, ends_of, shown_name
from tests.support.tester import CLAIM, GLOBAL_POOL, POOL, RECORD, ready


def numbers_in(*entries):
    spans = (ends_of(entry) for text in entries for entry in text.split(","))
    return {number for first, last in spans for number in range(first, last + 1)}


def named(numbers):
    return ", ".join(str(ipaddress.ip_address(number)) for number in sorted(numbers))


def recorded(record):
    given = record["spec"]["assignment"]
    return numbers_in(f"{given['address']}/{given['prefix']}" if given.get("isBlock") else given["address"])


def records_in(management, addresses):
    """Return the records that keep any of the addresses from the cluster's own pools."""
    records = (record for record in management.stored(RECORD) if "outside" not in record["spec"])
    keeping = (record for record in records if not record["spec"]["claim"]["name"].startswith(TAKEN_SHARE))
    return [record for record in keeping if recorded(record) & addresses]


def is_withdrawn(record):
    return record["spec"]["claim"]["name"] == WITHDRAWN


def governed(management, addresses):
    """Return those of a pool's addresses of which the cluster is not the home."""
    found = set()
    for shared in management.stored("SharedRange"):
        if inside := addresses & numbers_in(shared["spec"]["range"]):
            found |= addresses if shared["spec"].get("wholePools") or "from" in shared["spec"] else inside
    return found


def shares_of(management):
    specs = [shared["spec"] for shared in management.stored("SharedRange")]
    return numbers_in(
        *(entry for spec in specs for way in ("shares", "taken", "reusable") for entry in spec.get(way, ()))
    )


def is_home(management, addresses):
    return not governed(management, addresses)


def addresses_in_pools(management):
    pools = (pool for kind in (POOL, GLOBAL_POOL) for pool in management.stored(kind))
    return numbers_in(*(entry for pool in pools for entry in pool["spec"]["addresses"]))


def endpoints_in(management):
    endpoints = (cluster["spec"].get("controlPlaneEndpoint") for cluster in management.stored("Cluster"))
    return numbers_in(*(endpoint["host"] for endpoint in endpoints if endpoint))


def may_give(management, addresses, *, after_resting=False):
    """Return what a pool with these addresses would give, whether or not the cluster has such a pool just now."""
    free = addresses - (governed(management, addresses) - shares_of(management)) - endpoints_in(management)
    for record in records_in(management, addresses):
        if not (after_resting and record["spec"]["state"] == "Resting"):
            free -= recorded(record)
    # A claim that has come ahead of its pool has no record yet.
    ahead = (binding_of(claim) for claim in management.stored(CLAIM) if ready(claim).get("reason") == "PoolNotReady")
    return free - numbers_in(*(binding["assignment"]["address"] for binding in ahead if binding))


def free_shares(management):
    return may_give(management, shares_of(management), after_resting=True)


def judge_free_addresses(shared_range, running):
    """At rest, no two clusters may give one address, and none may give what a machine runs on."""
    givers = {}
    for management in shared_range.linked:
        free = may_give(management, shared_range.addresses, after_resting=True)
        for other, others in givers.items():
            assert not free & others, f"two clusters: {other} and {management} may both give {named(free & others)}"
        givers[management] = free
        for name, address in running.items():
            assert not numbers_in(address) & free, f"unprotected: {name} runs on {address}, which {management} may give"


def judge_waits(machine):
    """At rest, a claim waits only if its cluster has nothing to give it, and then it says why."""
    management = machine.at
    claim = management.find(CLAIM, machine.namespace, machine.name)
    if claim is None or shown_name(claim) or "deletionTimestamp" in claim["metadata"]:
        return None
    wanted, reason = claim["spec"]["poolRef"], ready(claim).get("reason")
    assert reason, f"unserved: {machine.name} in {management} does not say why"
    pool = management.find(wanted["kind"], machine.namespace, wanted["name"])
    if pool is None or "deletionTimestamp" in pool["metadata"] or reason == "AddressConflict":
        return reason
    addresses = numbers_in(*pool["spec"]["addresses"])
    free = may_give(management, addresses)
    assert not free, f"unserved: {machine.name} says {reason}, although {management} may give {named(free)}"
    is_closed = governed(management, addresses) - shares_of(management)
    expected = "NeedsShare" if is_closed else "PoolExhausted"
    assert reason == expected, f"unserved: {machine.name} in {management} says {reason}, and not {expected}"
    return reason
