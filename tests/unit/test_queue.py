import asyncio

import pytest
import uvloop

from moorage.kube import errors
from moorage.runtime.failures import Failures
from moorage.runtime.outcome import Wait
from moorage.runtime.workqueue import WorkQueue, pause_for_quiet_lanes
from moorage.sandbox.waiting import until
from tests.support.operators import is_idle


async def drained(queue):
    async def idle():
        return is_idle(queue)

    await until(idle, "the queue to drain")


async def test_a_backlog_in_one_lane_does_not_hold_up_another():
    handled = []

    async def handle(key):
        handled.append(key)

    queue = WorkQueue(handle, concurrency=1, lane_of=lambda key: key[0])
    queue.start()
    for key in ("a1", "a2", "a3", "a4", "a2", "b1"):
        queue.add(key)
    await drained(queue)
    assert handled == ["a1", "a2", "b1", "a3", "a4"]


async def test_a_lane_takes_more_than_its_share_of_workers_only_while_its_reconciles_are_slow():
    running, finish = [], asyncio.Event()

    async def handle(key):
        running.append(key)
        await finish.wait()

    async def all_run():
        return len(running) == 5

    queue = WorkQueue(handle, concurrency=8, lane_of=lambda key: key[0], lane_limit=2)
    queue.start()
    for key in ("a1", "a2", "a3", "a4", "b1"):
        queue.add(key)
    await asyncio.sleep(0)
    assert running == ["a1", "a2", "b1"]
    await until(all_run, "the lane to take more workers")
    finish.set()
    await drained(queue)


@pytest.mark.parametrize("is_stuck", [False, True])
async def test_a_backlog_puts_off_its_writes_for_another_lane_but_not_for_long(is_stuck):
    writes, never = [], asyncio.Event()

    async def handle(key):
        for _ in range(3):
            await pause_for_quiet_lanes()
            writes.append(key)
            await (never.wait() if is_stuck and key == "b1" else asyncio.sleep(0))

    async def the_backlog_is_done():
        return writes.count("a3") == 3

    queue = WorkQueue(handle, concurrency=8, lane_of=lambda key: key[0], lane_limit=1)
    queue.start()
    for key in ("a1", "a2", "a3", "b1"):
        queue.add(key)
    await until(the_backlog_is_done, "the backlog")
    assert writes[:3] == (["b1", "a1", "a1"] if is_stuck else ["b1", "b1", "b1"])
    await queue.stop(0)


async def test_a_new_key_waits_behind_few_of_those_that_are_added_gradually():
    handled = []

    async def handle(key):
        handled.append(key)

    queue = WorkQueue(handle, concurrency=8)
    queue.start()
    queue.add_gradually(range(1000))
    assert queue.busy(999)
    queue.add("new")
    await drained(queue)
    assert handled.index("new") < 20
    assert [each for each in handled if each != "new"] == list(range(1000))


async def test_a_key_added_while_it_is_handled_is_handled_again_afterwards():
    steps = []

    async def handle(key):
        steps.append("begin")
        if len(steps) == 1:
            queue.add(key)
        await asyncio.sleep(0)
        steps.append("end")

    queue = WorkQueue(handle, concurrency=4)
    queue.start()
    queue.add("key")
    await drained(queue)
    assert steps == ["begin", "end", "begin", "end"]


async def test_a_failing_key_is_retried_ever_more_slowly():
    times = []

    async def handle(_key):
        times.append(asyncio.get_running_loop().time())
        if len(times) < 5:
            raise errors.Unavailable("down")

    queue = WorkQueue(handle, concurrency=1)
    queue.start()
    queue.add("key")
    await drained(queue)
    assert len(times) == 5
    assert times[4] - times[3] >= 0.15


async def test_stopping_lets_work_under_way_finish_and_starts_no_more():
    finished, begun = [], asyncio.Event()

    async def handle(key):
        begun.set()
        await asyncio.sleep(0)
        finished.append(key)

    queue = WorkQueue(handle, concurrency=1)
    queue.start()
    queue.add("first")
    queue.add("second")
    await begun.wait()
    await queue.stop(grace=30)
    assert finished == ["first"]


async def test_a_lane_with_workers_of_its_own_takes_none_of_the_others():
    begun, unblocked = [], asyncio.Event()

    async def handle(key):
        begun.append(key)
        if key[0] == "s":
            await unblocked.wait()

    async def others_done():
        return "b2" in begun

    queue = WorkQueue(handle, 1, lane_of=lambda key: key[0], own_limit={"s": 2}.get)
    queue.start()
    for key in ("s1", "s2", "s3", "b1", "b2"):
        queue.add(key)
    await until(others_done, "the other lane")
    assert begun == ["s1", "s2", "b1", "b2"]
    unblocked.set()
    await drained(queue)
    assert begun[4:] == ["s3"]


async def test_a_key_that_is_due_at_once_and_again_later_is_not_lost_on_the_operators_event_loop():
    async def handled_twice():
        calls, again = [], asyncio.Event()

        async def handle(key):
            calls.append(key)
            if calls[1:]:
                return again.set()
            queue.add_after(key, 0.0001)
            return 60

        queue = WorkQueue(handle, concurrency=1)
        queue.start()
        queue.add("a")
        await asyncio.wait_for(again.wait(), 10)
        await queue.stop(1)
        return calls

    assert await asyncio.to_thread(uvloop.run, handled_twice()) == ["a", "a"]


@pytest.mark.parametrize("published", ["during the reconcile", "after it"])
async def test_a_key_comes_again_when_a_topic_of_its_wait_is_published(published):
    rounds = []

    async def handle(key):
        rounds.append(key)
        if len(rounds) == 1:
            if published == "during the reconcile":
                queue.notify("room")
            raise Wait("Full", "no room", topics=["room"])

    queue = WorkQueue(handle, concurrency=1)
    queue.start()
    queue.add("claim")
    for topic in ("other", "room", "room"):
        await drained(queue)
        if published == "after it":
            assert len(rounds) == 1 or topic == "room"
            queue.notify(topic)
    await drained(queue)
    assert rounds == ["claim", "claim"]


async def test_a_lasting_failure_is_told_once_with_its_first_cause():
    told, ended = [], []
    failures = Failures(0, errors.Refused, ended.append)

    async def work(error=None):
        if error:
            raise error

    async def tell(cause):
        told.append(cause)
        if len(told) == 1:
            raise errors.Unavailable("the status cannot be written either")

    for error in (errors.Refused("first"), errors.Conflict(), errors.Refused("second"), errors.Refused("third")):
        with pytest.raises(type(error)):
            await failures.run("key", work(error), tell)
    assert (told, failures.cause("key"), ended) == (["first", "first"], "first", [])
    await failures.run("key", work(), tell)
    assert (failures.cause("key"), ended) == (None, ["key"])
