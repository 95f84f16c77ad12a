"""An informer may lag, but never goes back, whichever of a reply, a watch event and a list comes first."""

import asyncio

import pytest

from moorage.kube.client import Client
from moorage.runtime.index import index_of
from moorage.runtime.informer import Informer
from moorage.sandbox.waiting import until
from tests.sim.link import Link
from tests.support.tester import POOL


@pytest.fixture
def where():
    return "memory"


@pytest.fixture
def link(site):
    site.judged = True  # no operator runs here
    return Link(site.plane.api)


@pytest.fixture
async def informer(user, link):
    made = Informer(Client(link), user.resources[POOL])
    made.changes = []
    made.on_change.append(lambda old, new: made.changes.append((old and old.revision, new and new.revision)))
    made.by_name = index_of([made], lambda each: each.name)
    task = asyncio.create_task(made.run())
    await made.synced.wait()
    yield made
    task.cancel()
    assert made.check() == []


async def caught_up(informer, user):
    marker = await user.pool(f"marker-{len(informer.changes)}")

    async def seen():
        return informer.get("site-a", marker["metadata"]["name"])

    await until(seen, "the watch to catch up")


async def test_older_events_do_not_undo_a_reply(informer, user, link):
    link.hold_watches()
    await user.pool("a")
    await user.annotate(POOL, "a", {"step": "1"})
    latest = await informer.patch(await informer.refresh("site-a", "a"), {"metadata": {"annotations": {"step": "2"}}})
    before = list(informer.changes)
    await link.release_watches()
    await caught_up(informer, user)
    assert informer.get("site-a", "a") == latest
    assert informer.changes[:-1] == before


async def test_older_events_do_not_bring_back_what_was_seen_gone(informer, user, link):
    link.hold_watches()
    await user.pool("a")
    await informer.delete(await informer.refresh("site-a", "a"))
    await link.release_watches()
    await caught_up(informer, user)
    assert informer.get("site-a", "a") is None
    assert [new is None for _, new in informer.changes] == [False, True, False]


async def test_a_late_deletion_of_a_predecessor_leaves_its_namesake(informer, user, link):
    await user.pool("a")
    await caught_up(informer, user)
    link.hold_watches()
    await user.delete(POOL, "a")
    await user.pool("a")
    namesake = await informer.refresh("site-a", "a")
    await link.release_watches()
    await caught_up(informer, user)
    assert informer.by_name["a"] == [namesake]


async def test_a_list_after_an_expired_watch_adds_and_removes_what_was_missed(informer, user, link):
    await user.pool("goes")
    await caught_up(informer, user)
    link.miss_events()
    await user.delete(POOL, "goes")
    await user.pool("comes")
    await link.expire_watches()
    await caught_up(informer, user)
    assert [name for name in informer.by_name if not name.startswith("marker")] == ["comes"]


async def test_a_slow_list_does_not_undo_writes_made_while_it_was_on_its_way(informer, user, link):
    for name in ("deleted", "edited"):
        await user.pool(name)
    await caught_up(informer, user)
    link.hold_watches()

    async def answer_after_the_writes(request):
        stale = await link.forward(request)
        await informer.delete(informer.get("site-a", "deleted"))
        await informer.patch(informer.get("site-a", "edited"), {"metadata": {"labels": {"new": ""}}})
        return stale

    link.once("LIST", answer_after_the_writes)
    await informer.relist()
    assert informer.get("site-a", "deleted") is None
    assert informer.get("site-a", "edited").metadata.labels == {"new": ""}
