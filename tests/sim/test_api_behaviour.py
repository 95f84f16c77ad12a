"""What the operator relies on an API server to do. Each test runs on the simulator's server and on the real one."""

import asyncio
import contextlib
from dataclasses import replace

import pytest

from moorage.api.records import RECORDS
from moorage.kube import errors
from moorage.kube.discovery import RestMapper
from moorage.kube.objects import Kind, KubeObject
from moorage.sandbox.waiting import until
from tests.support.tester import POOL, owner

HELD = {"finalizers": ["example.org/held"]}
SPEC = {"addresses": ["10.0.0.1"], "prefix": 24}


@pytest.fixture(params=["memory", "real"])
def where(request):
    return request.param


@pytest.fixture
def user(site):
    site.judged = True  # no operator runs here
    return site.user


@pytest.fixture
def pools(user):
    return user.resources[POOL]


async def make(user, name, metadata=None, **fields):
    return await user.create(POOL, name, metadata, spec=SPEC, **fields)


def owned_by(*owners, **flags):
    return {"ownerReferences": [owner(each, **flags) for each in owners]}


def revision(each):
    return int(each["metadata"]["resourceVersion"])


async def events(user, resource, since, count, **selectors):
    async with contextlib.aclosing(user.client.watch(resource, since, **selectors)) as watch:
        found = []
        async for event in watch:
            found += [event] if event.object else []
            if len(found) == count:
                break
    return found


async def metadata_becomes(user, name, field, wanted):
    async def changed():
        return (await user.get(POOL, name))["metadata"].get(field) == wanted

    await until(changed, f"{field} of {name} to be {wanted}")


async def test_a_create_sets_the_identity_and_drops_status_unknown_fields_and_nulls(user):
    spec = SPEC | {"gateway": None, "unknown": 1}
    made = await user.create(POOL, "a", {"labels": {}}, spec=spec, status={"ipAddresses": {"used": 1}})
    assert (made["spec"], made.get("status"), made["metadata"]["generation"]) == (SPEC, None, 1)
    assert {"uid", "creationTimestamp", "resourceVersion"} <= made["metadata"].keys()
    assert "labels" not in made["metadata"]
    with pytest.raises(errors.AlreadyExists):
        await make(user, "a")


async def test_a_schemas_defaults_are_filled_in(user):
    made = await user.create("InClusterPrefixPool", "a", spec={"prefixes": ["fd00::/60"]})
    assert made["spec"]["allocationPrefixLength"] == 64


async def test_a_missing_object_differs_from_a_missing_kind_or_namespace(user, pools):
    assert await user.client.get(pools, user.namespace, "absent") is None
    with pytest.raises(errors.Unavailable):
        await user.client.get(replace(pools, plural="unicorns"), user.namespace, "absent")
    with pytest.raises(errors.NotFound, match="nowhere"):
        await make(user.within("nowhere"), "a")


async def test_only_a_change_makes_a_revision_and_only_the_spec_a_generation(user):
    made = await make(user, "a")
    assert revision(await user.patch(POOL, "a", {"spec": SPEC})) == revision(made)
    labelled = await user.patch(POOL, "a", {"metadata": {"labels": {"a": "b"}}})
    counted = await user.patch(POOL, "a", {"status": {"ipAddresses": {"used": 1}}}, "/status")
    edited = await user.patch(POOL, "a", {"spec": {"prefix": 25}})
    states = [made, labelled, counted, edited]
    assert [each["metadata"]["generation"] for each in states] == [1, 1, 1, 2]
    assert sorted(set(map(revision, states))) == list(map(revision, states))


async def test_status_and_the_rest_are_written_apart(user):
    await make(user, "a")
    both = {"spec": {"prefix": 25}, "status": {"ipAddresses": {"used": 1}}, "metadata": {"labels": {"a": "b"}}}
    first = await user.patch(POOL, "a", both, "/status")
    assert (first["spec"], first["status"], first["metadata"].get("labels")) == (SPEC, both["status"], None)
    second = await user.patch(POOL, "a", both | {"status": None})
    assert (second["spec"]["prefix"], second["status"]) == (25, both["status"])


async def test_writes_are_conditional(user, pools):
    made = await make(user, "a")
    old = await user.client.get(pools, user.namespace, "a")
    await user.annotate(POOL, "a", {"a": "b"})
    for write in (user.client.patch(pools, old, {}), user.client.delete(pools, old), user.replace(POOL, made)):
        with pytest.raises(errors.Conflict):
            await write
    await user.delete(POOL, "a")
    with pytest.raises(errors.NotFound):
        await user.client.patch(pools, old, {})
    await make(user, "a")
    with pytest.raises(errors.Conflict):
        await user.client.request("DELETE", pools.path(user.namespace, "a"), {"preconditions": {"uid": old.uid}})


async def test_a_json_patch_applies_whole_or_not_at_all(user):
    await make(user, "a", HELD)
    first = {"path": "/metadata/finalizers/0"}
    with pytest.raises(errors.Refused):
        await user.patch(POOL, "a", [{"op": "test", **first, "value": "other"}, {"op": "remove", **first}])
    assert "finalizers" not in (await user.patch(POOL, "a", [{"op": "remove", **first}]))["metadata"]


async def test_a_finalizer_holds_a_deleted_object_and_its_last_event_still_shows_it(user, pools):
    made = await make(user, "a", HELD)
    await user.delete(POOL, "a")
    held = await user.get(POOL, "a")
    assert (held["metadata"]["generation"], "deletionTimestamp" in held["metadata"]) == (2, True)
    await user.delete(POOL, "a")
    assert revision(await user.get(POOL, "a")) == revision(held)
    with pytest.raises(errors.Refused, match="no new finalizers"):
        await user.patch(POOL, "a", {"metadata": {"finalizers": [*HELD["finalizers"], "example.org/late"]}})

    assert "finalizers" not in (await user.strip(POOL, "a"))["metadata"]
    assert await user.get(POOL, "a") is None
    modified, deleted = await events(user, pools, revision(made), 2)
    assert (modified.type, deleted.type) == ("MODIFIED", "DELETED")
    assert deleted.object.metadata.finalizers == tuple(HELD["finalizers"])
    assert deleted.revision > modified.revision


async def test_a_delete_can_overlook_a_finalizer_that_is_added_at_the_same_moment(user, pools):
    async def add_finalizer(name, delay):
        await asyncio.sleep(delay)
        with contextlib.suppress(errors.KubeError):
            return await user.patch(POOL, name, {"metadata": HELD})

    async def delete(name, delay):
        await asyncio.sleep(delay)
        await user.delete(POOL, name)

    for attempt in range(500):
        await make(user, name := f"race-{attempt}")
        lead = (attempt % 10 - 3) / 2000
        _, patched = await asyncio.gather(delete(name, max(lead, 0)), add_finalizer(name, max(-lead, 0)))
        if patched and await user.get(POOL, name) is None:
            (last,) = await events(user, pools, revision(patched), 1)
            assert (last.type, last.object.terminating) == ("DELETED", False)
            assert last.object.metadata.finalizers == tuple(HELD["finalizers"])
            return
    pytest.fail("no delete overlooked a finalizer")


async def test_a_list_and_a_watch_from_it_miss_nothing(user, pools):
    await make(user, "b")
    await make(user.within("site-b"), "a")
    listing = await user.client.list(pools)
    assert [each.object_key for each in listing.items] == [("site-a", "b"), ("site-b", "a")]
    assert [each.name for each in (await user.client.list(pools, "site-b")).items] == ["a"]
    await user.annotate(POOL, "b", {"a": "b"})
    await user.delete(POOL, "b")
    await make(user, "b")
    assert [each.type for each in await events(user, pools, listing.revision, 3)] == ["MODIFIED", "DELETED", "ADDED"]


async def test_selectors_narrow_lists_and_watches(user, pools):
    async def listed(**selectors):
        return [each.name for each in (await user.client.list(pools, **selectors)).items]

    first = await make(user, "a", {"labels": {"size": "1", "role": ""}})
    await make(user, "b", {"labels": {"size": "2"}})
    await make(user, "c")
    assert await listed(labels="size") == ["a", "b"]
    assert await listed(labels="size!=1") == ["b", "c"]
    assert (await listed(labels="size<2"), await listed(labels="size>1,size<10")) == (["a"], ["b"])
    assert await listed(labels="size=1,role") == await listed(name="a") == ["a"]
    for value in ("", None):
        await user.patch(POOL, "c", {"metadata": {"labels": {"role": value}}})
    seen = await events(user, pools, revision(first), 2, labels="role")
    assert [(each.type, each.object.metadata.labels) for each in seen] == [
        (t, {"role": ""}) for t in ("ADDED", "DELETED")
    ]


async def test_a_watch_from_a_revision_that_is_forgotten_has_expired(user, site, where):
    if where == "memory":
        site.plane.api.store.compact()
    with pytest.raises(errors.Expired):
        await events(user, RECORDS, 1, 1)


async def test_metadata_can_be_read_alone_and_a_secret_written_as_text(user):
    await user.create("Secret", "a", stringData={"key": "text"})
    secrets = user.resources["Secret"]
    assert (await user.client.get(secrets, user.namespace, "a")).texts == {"key": "text"}
    headers = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
    assert b'"key"' not in await user.client.request("GET", secrets.path(user.namespace), headers=headers)


async def test_secrets_can_be_selected_by_type(user):
    await user.create("Secret", "typed", type="example.org/rendered")
    await user.create("Secret", "plain")
    typed = replace(user.resources["Secret"], field_selector="type=example.org/rendered")
    assert [each.name for each in (await user.client.list(typed)).items] == ["typed"]


async def test_discovery_finds_a_kind(user, pools):
    found = await RestMapper(user.client).find(pools.group_kind, KubeObject)
    assert found == replace(pools, model=KubeObject)
    with pytest.raises(errors.UnknownKind):
        await RestMapper(user.client).find(Kind(pools.group, "Unicorn"), KubeObject)


async def test_the_collector_deletes_what_has_lost_every_owner_and_otherwise_drops_the_reference(user):
    first, second = await make(user, "first"), await make(user, "second")
    await make(user, "only-child", owned_by(first))
    await make(user, "shared", owned_by(first, second))
    await user.delete(POOL, "first")
    await user.gone(POOL, "only-child")
    await metadata_becomes(user, "shared", "ownerReferences", [owner(second)])
    await make(user, "first")
    await make(user, "of-a-namesake", owned_by(first))
    await user.gone(POOL, "of-a-namesake")


async def test_a_foreground_deletion_waits_for_dependents_that_block(user):
    parent = await make(user, "parent")
    await make(user, "blocks", HELD | owned_by(parent, blockOwnerDeletion=True))
    await make(user, "does-not", HELD | owned_by(parent))
    await user.delete(POOL, "parent", "Foreground")
    for name in ("blocks", "does-not"):
        await metadata_becomes(user, name, "deletionGracePeriodSeconds", 0)
    assert (await user.get(POOL, "parent"))["metadata"]["finalizers"] == ["foregroundDeletion"]
    await user.strip(POOL, "blocks")
    await user.gone(POOL, "parent")
    assert await user.get(POOL, "does-not")


async def test_an_orphaning_deletion_keeps_the_dependents(user):
    await make(user, "child", owned_by(await make(user, "parent")))
    await user.delete(POOL, "parent", "Orphan")
    await user.gone(POOL, "parent")
    assert not {"ownerReferences", "deletionTimestamp"} & (await user.get(POOL, "child"))["metadata"].keys()


async def test_a_deleted_namespace_takes_nothing_new_and_goes_with_its_last_object(user):
    await user.create("Namespace", "leaving")
    there = user.within("leaving")
    await make(there, "held", HELD)
    await user.delete("Namespace", "leaving")
    await metadata_becomes(there, "held", "deletionGracePeriodSeconds", 0)
    with pytest.raises(errors.Refused, match="unable to create new content"):
        await make(there, "late")
    await there.strip(POOL, "held")
    await user.gone("Namespace", "leaving")
