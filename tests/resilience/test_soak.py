"""Random churn on a nearly full pool, while operators and servers are killed and frozen, and etcd is restored.

The seed fixes what is done and in which order; the operating system still decides the interleaving.

At the end the whole history is replayed from etcd and judged. An address may stay Stranded only if the API server
deleted its claim despite the finalizer, or the restore lost that claim. It may stay Orphaned, for the grace, if the
restore undid its claim's commit or its record was written back.
"""

import asyncio
import collections
import contextlib
import os
import random
import signal
import time

import pytest

from moorage.api import keys
from moorage.kube import errors
from moorage.sandbox.processes import operator_process
from moorage.sandbox.waiting import until
from tests.support.history import PROVIDER_FINALIZERS
from tests.support.metal3 import DIALECTS
from tests.support.site import Site, control_plane
from tests.support.tester import CONSUMER_FINALIZER, RECORD

SEED = int(os.environ.get("SOAK_SEED", "1"))
SECONDS = float(os.environ.get("SOAK_SECONDS", "20"))
POOL_SIZE = 30
NAMES = 2 * POOL_SIZE
"""Names are reused, and about half exist at any time, so the range hovers around full. One pool of each
dialect covers it."""


class Churn:
    def __init__(self, users, pools):
        self.users, self.pools = users, pools
        self.done = collections.Counter()
        self._seen_bound = set()

    async def run(self, chance, deadline):
        """On a slow host it goes on past the deadline, until the range must have been reused."""
        while time.monotonic() < deadline or len(self._seen_bound) <= POOL_SIZE:
            number = chance.randrange(NAMES)
            which = number % len(self.users)
            protected, fleeting, pause = chance.random() < 0.2, chance.random() < 0.2, chance.uniform(0, 0.15)
            with contextlib.suppress(errors.KubeError):
                await self._flip(self.users[which], self.pools[which], f"node-{number}", protected, fleeting)
            await asyncio.sleep(pause)

    async def _flip(self, user, pool, name, protected, fleeting):
        if claim := await user.get(user.claim_kind, name):
            if user.shown_name(claim):
                self._seen_bound.add(claim["metadata"]["uid"])
            await self.delete(user, name)
            return
        await user.claim(name, pool, {"finalizers": [CONSUMER_FINALIZER]} if protected else None)
        self.done["claims"] += 1
        if fleeting:
            await self.delete(user, name)

    @staticmethod
    async def delete(user, name):
        """As a consumer does: delete the claim, and only then take its own finalizer off."""
        await user.delete(user.claim_kind, name)
        claim = await user.get(user.claim_kind, name)
        if claim and "deletionTimestamp" in claim["metadata"]:
            ours = {"path": "/metadata/finalizers/0", "value": CONSUMER_FINALIZER}
            if CONSUMER_FINALIZER in claim["metadata"]["finalizers"]:
                await user.patch(user.claim_kind, name, [{"op": "test", **ours}, {"op": "remove", **ours}])


async def wreak_havoc(plane, operators, chance, deadline, done):
    """In shuffled rounds of every mishap, of which the first is always completed.

    etcd is restored only once, since each restore strands the addresses of the claims that it loses.
    """
    mishaps = ["operators killed", "operators frozen"] * 2 + ["API server restarts", "etcd restarts", "etcd restores"]
    while not done.keys() >= set(mishaps) or time.monotonic() < deadline:
        for mishap in chance.sample(mishaps, len(mishaps)):
            operator, length, gap = chance.choice(operators), chance.uniform(0.2, 3), chance.uniform(0.5, 2.5)
            await asyncio.sleep(gap)
            if mishap == "operators killed":
                operator.kill()
            elif mishap == "operators frozen":
                operator.send(signal.SIGSTOP)
                await asyncio.sleep(length)
                operator.send(signal.SIGCONT)
            elif mishap == "etcd restores":
                if done[mishap]:
                    continue
                backup = await plane.back_up()
                await asyncio.sleep(length / 3)
                await plane.restore(backup, bump=False)  # a bump would compact the history that is judged
            else:
                (plane.etcd if mishap == "etcd restarts" else plane.api_server).kill()
                await plane.start_stopped()
            done[mishap] += 1


async def keep_running(operators):
    """As a kubelet would. An operator that starts while the API server is down exits."""
    while True:
        for operator in operators:
            if not operator.running:
                operator.start()
        await asyncio.sleep(0.2)


@pytest.mark.timeout(SECONDS + 400)
@pytest.mark.slow
@pytest.mark.nightly
async def test_churn_among_mishaps_breaks_no_promise(clock, tmp_path, record_property):
    async with control_plane() as (plane, user), Site.opened(plane, user, clock) as site:
        await site.history.stop()
        await site.restart_api_server("--etcd-compaction-interval=0")
        users = [user.speaking(DIALECTS[name]) for name in ("in-cluster", "metal3")]
        pools = [await each.pool(addresses=f"10.0.0.1-10.0.0.{POOL_SIZE}") for each in users]
        churn = Churn(users, pools)
        logs = [tmp_path / f"operator-{name}.log" for name in "ab"]
        operators = [operator_process(plane.operator_kubeconfig, log, "--arrival-quiet=2s") for log in logs]
        kubelet = asyncio.create_task(keep_running(operators))
        try:
            await user.bind("first", pools[0])
            deadline = time.monotonic() + SECONDS
            workers = [churn.run(random.Random(f"{SEED} {number}"), deadline) for number in range(4)]
            await asyncio.gather(*workers, wreak_havoc(plane, operators, random.Random(SEED), deadline, churn.done))
            await until(lambda: everybody_served(user), "every claim to be served, or the pool to be full", 90)
            for each in users:
                for claim in await each.all(each.claim_kind):
                    with contextlib.suppress(errors.NotFound):
                        await churn.delete(each, claim["metadata"]["name"])
            await until(lambda: only_held_records_left(user), "everything to be released", 90)
            stranded = await user.all(RECORD)
            for each, pool in zip(users, pools, strict=True):
                await each.bind("last", pool)
        finally:
            kubelet.cancel()
            for operator in operators:
                await operator.stop()

        await site.replay_history()
        await site.judge()
        claims = [each for kind in {u.claim_kind for u in users} for each in site.history.states_of(kind)]
        overlooked = {
            claim["metadata"]["uid"]
            for change, claim in claims
            if change == "DELETED"
            and "deletionTimestamp" not in claim["metadata"]
            and PROVIDER_FINALIZERS & set(claim["metadata"].get("finalizers", []))
        }
        # The restore took their commit, so they went with no finalizer, and their addresses are held for the grace.
        uncommitted = {
            claim["metadata"]["uid"]
            for change, claim in claims
            if change == "DELETED" and keys.BINDING not in claim["metadata"].get("annotations", {})
        }
        # The slower operator wrote their records back after the faster had released them, which comes to the same.
        written_back = {
            record["spec"]["claim"]["uid"]
            for _, record in site.history.states_of(RECORD)
            if keys.LOST_IN_RESTORE in record["metadata"].get("annotations", {})
        }
        in_grace = [each for each in stranded if each["spec"]["state"] == "Orphaned"]
        in_grace = [each for each in in_grace if each["spec"]["claim"]["uid"] in uncommitted | written_back]
        stranded = [each for each in stranded if each not in in_grace]
        unexplained = [each for each in stranded if keys.LOST_IN_RESTORE not in each["metadata"].get("annotations", {})]
        assert {each["spec"]["claim"]["uid"] for each in unexplained} <= overlooked, f"a leak with SOAK_SEED={SEED}"
        assert not [op for op in operators if "level='error'" in op.log.read_text()]
        bound = len({claim["metadata"]["uid"] for _, claim in claims if any(u.shown_name(claim) for u in users)})
        assert bound > POOL_SIZE
        record_property("soak", {"seed": SEED, **churn.done, "bound": bound, "held and reported": len(stranded)})


async def everybody_served(user):
    snapshot = await user.snapshot()
    unserved = [claim for claim in snapshot.claims.values() if not claim.terminating and not claim.address_name]
    settled = not any(record.is_pending for record in snapshot.records if record.claim in {c.key for c in unserved})
    return settled and (not unserved or len(snapshot.records) == POOL_SIZE)


async def only_held_records_left(user):
    """What is released just after a restore of etcd rests, and that must end too."""
    snapshot = await user.snapshot()
    are_held = all(record.state.held and record.state != "Resting" for record in snapshot.records)
    return not snapshot.claims and not snapshot.addresses and are_held
