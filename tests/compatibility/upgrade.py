"""Starts today's operator on a fixture, and checks what it makes of that. It looks only at stored objects."""

import json
from urllib.parse import parse_qsl

from tests.compatibility import stored
from tests.compatibility.stored import CLAIM_KINDS, kind_of
from tests.support.metal3 import Metal3Tester
from tests.support.tester import KEY, RECORD, Tester

UNFINISHED = ("pending", "releasing")
"""The claims whose bind or release was under way when the fixture was saved."""
GIVEN_TO = KEY + "given-to"
HELD_FOR_GOOD = ("MovedAway", "Stranded")


def of_kind(objects, *kinds):
    return [each for each in objects if each["kind"] in kinds]


def address_records(objects):
    return [each["spec"] for each in of_kind(objects, RECORD) if "outside" not in each["spec"]]


def settled_parts(objects):
    """Return each object that no unfinished work concerns, by kind and name. Only claims keep their status.

    An upgrade adds the older form of a claim's conditions to its status, to a record whom it was given to and since
    when, to a stamp where it was written, and to a Cluster or a pool an offer. Those are left out.
    """
    parts = {}
    for each in objects:
        if each["kind"] == "RangeHandover":
            continue
        claim = each["spec"]["claim"] if each["kind"] == RECORD else each["metadata"]
        if claim["name"] not in UNFINISHED and not (each["kind"] == "IPAddress" and holder_of(each) in UNFINISHED):
            metadata = {name: value for name, value in each["metadata"].items() if name != "generation"}
            annotations = {key: value for key, value in metadata.get("annotations", {}).items() if key != GIVEN_TO}
            annotations.pop(KEY + "since", None)
            annotations.pop(KEY + "handover", None)
            annotations.pop(KEY + "global-ranges", None)
            if stamp := annotations.get(KEY + "stamp"):
                annotations[KEY + "stamp"] = json.loads(stamp) | {"origin": None}
            metadata["annotations"] = annotations
            status = each.get("status") if each["kind"] in CLAIM_KINDS else None
            status = status and {name: value for name, value in status.items() if name != "deprecated"}
            parts[f"{kind_of(each)} {metadata['name']}"] = each | {"metadata": metadata, "status": status}
    return parts


def given_to(objects):
    """Return each fact that a settled record states of its claim's Machine, Cluster and host."""
    records = (each for each in of_kind(objects, RECORD) if each["spec"]["claim"]["name"] not in UNFINISHED)
    notes = {each["metadata"]["name"]: each["metadata"].get("annotations", {}).get(GIVEN_TO, "") for each in records}
    return {(name, fact) for name, note in notes.items() for fact in parse_qsl(note)}


def holder_of(address):
    return (address["spec"].get("claimRef") or address["spec"]["claim"])["name"]


def speaker_for(user, claim):
    return user.speaking(Metal3Tester if claim["kind"] == "IPClaim" else Tester)


async def upgrade(site, path):
    """Load a fixture, start the operator, and check that all that was settled is as it was. Return the objects."""
    saved = stored.read(path)
    translate = await stored.load(site, saved)
    objects = translate(saved["objects"])
    for secret in of_kind(objects, "Secret") if site.system else ():
        secret["stringData"] = site.system.secret()
    await site.start_operator()
    await site.time_passes(120)
    # A release that was under way adds to the history.
    upgraded = [each for each in await stored.everything(site.user) if kind_of(each) != "AddressHistory"]
    assert settled_parts(upgraded) == settled_parts(map(with_owner_flags, objects))
    assert await site.user.all("SharedRange") == [], "an upgrade never closes a pool"
    assert given_to(objects) <= given_to(upgraded)
    return objects


def with_owner_flags(each):
    """Return the object as an upgrade leaves it: Cluster API's IPAddresses get the flags that its contract requires."""
    if kind_of(each) != "IPAddress":
        return each
    flagged = [
        owner | {"controller": owner["kind"] == "IPAddressClaim", "blockOwnerDeletion": True}
        for owner in each["metadata"]["ownerReferences"]
    ]
    return each | {"metadata": each["metadata"] | {"ownerReferences": flagged}}


async def assert_claims_keep_their_addresses(user, objects):
    recorded = {each["claim"]["uid"]: each["assignment"]["address"] for each in address_records(objects)}
    claims = [each for each in of_kind(objects, *CLAIM_KINDS) if "deletionTimestamp" not in each["metadata"]]
    expected = {each["metadata"]["name"]: recorded.get(each["metadata"]["uid"]) for each in claims}
    shown = {each["metadata"]["name"]: await speaker_for(user, each).bound(each["metadata"]["name"]) for each in claims}
    assert {name: address for name, address in expected.items() if address}.items() <= shown.items()


async def assert_new_claims_get_other_addresses(user, objects):
    """Pools give their lowest free address, and the fixtures hold the lowest."""
    for pool in (each for each in objects if each["kind"].endswith("Pool")):
        name = pool["metadata"]["name"]
        taken = {each["assignment"]["address"] for each in address_records(objects) if each["pool"]["name"] == name}
        assert taken
        assert await user.bind(f"new-{name}", pool) not in taken


async def assert_deleting_the_claims_releases(site, objects):
    """Rests and graces run out too. Only what waits for a person is left."""
    for kind in (kind for kind in CLAIM_KINDS if kind in site.user.resources):
        for claim in await site.user.all(kind):
            await site.user.delete(kind, claim["metadata"]["name"])
    for machine in await site.user.all("Machine") if of_kind(objects, "Machine") else ():
        await site.user.delete("Machine", machine["metadata"]["name"])
    for _ in range(2):
        await site.time_passes(48 * 3600)
    held = [each for each in of_kind(objects, RECORD) if each["spec"]["state"] in HELD_FOR_GOOD]
    assert of_kind(await stored.everything(site.user), *CLAIM_KINDS, "IPAddress") == []
    assert settled_parts(map(stored.trimmed, await site.user.all(RECORD))) == settled_parts(held)
