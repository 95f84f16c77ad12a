"""One seeded run in which etcd is put back to a backup, among all the other trouble. Operators keep their disks.

The revision may be bumped, or other writes may overtake the old one. Operators crash before and after, writes to their
disks are torn, disks fill up, and lists are up to a second old. A run also fails if a cache stays stale, a late list is
taken for a restore, or an address that a replica knew is forgotten or deleted outside. One that every replica knew must
go to no other claim.
"""

import asyncio
import ipaddress

from moorage.controllers.ipam.controller import IpamController
from tests.sim import journeys
from tests.sim.chaos import Chaos
from tests.sim.seeded import SeededRun
from tests.sim.users import Users, plan_pools
from tests.support.history import CLAIM_KINDS, binding_of, shown_name
from tests.support.tester import KEY, RECORD


class RestoreRun(SeededRun):
    @staticmethod
    def restores_etcd(_seed):
        return True

    async def execute(self):
        chance = self._chance
        async with self._stack:
            self._system = await self._stack.enter_async_context(self._servers.system(self._families[-1]))
            self._chaos = Chaos(chance, self.counts)
            if self._system:
                await self._system.leave_room_for(chance.randint(3, 6))
                self._chaos.strike_requests(self._system.proxy)
            site = await self._open_site()
            self._chaos.make_lists_late(site)
            written = {}
            site.plane.api.store.listeners.append(lambda change: written.update({change.revision: _uid_in(change)}))
            plans = plan_pools(chance, self._families, self._system)
            users = Users(chance, self.counts, site, plans, self._shards, may_change_networks=False)
            await users.set_up()
            await users.act(chance.randint(0, 15))
            backup = await site.plane.back_up()
            await users.act(chance.randint(5, 25))
            await asyncio.sleep(chance.choice([0, 5, 20]))
            lost = await self._restore_etcd(site, backup, written)
            bookmarks = asyncio.create_task(journeys.send_bookmarks(site))
            await users.act(chance.randint(5, 20))
            await self._chaos.end()
            await self._settle()
            bookmarks.cancel()
            self.counts["etcd restores noticed"] += any(each.restores_noticed for each in site.operators)
            await lost.judge()
            await self._judge(users, {})
            await lost.judge()
        return self

    async def _restore_etcd(self, site, backup, written):
        assert not any(each.restores_noticed for each in site.operators), "false alarm: etcd was not restored"
        lost = LostAddresses(site, self.counts, written)
        await journeys.restore_etcd(self._chance, self.counts, self._chaos, site, backup)
        await lost.compare_with_the_backup()
        return lost


class Knowledge:
    """What one replica knew when etcd was stopped: what it had flushed, and more for as long as its process lives."""

    def __init__(self, operator, written):
        self._operator, self._process = operator, operator.alive and operator.operator
        file, ipam = operator.disk.file(), self._process and _ipam(operator)
        self._lost_writes = operator.disk.lost_writes
        self._flushed = _bound(file.records({}))
        revisions = (revision for cache in file.caches.values() for revision in cache._revisions)
        self._flushed_revisions = {written[revision]: revision for revision in revisions if revision in written}
        self._cached = _bound(ipam.state.records if ipam else ())
        self._cached_revisions = {each.uid: each.revision for cache in _caches(operator) for each in cache}

    @property
    def has_noticed(self):
        """A process that dies before it can write back, or note the restore on its disk, leaves nothing of that."""
        operator = self._operator
        has_written_back = any(map(_has_written_back, (*operator.noticers, operator.operator)))
        return has_written_back or (operator.restores_noticed > 0 and operator.disk.lost_writes == self._lost_writes)

    def has(self, record):
        known = self._cached if _has_written_back(self._process) else self._flushed
        return (record["metadata"]["name"], _uid(record)) in known

    def is_contradicted_by(self, stored):
        seen = self._cached_revisions if self._operator.operator is self._process else self._flushed_revisions
        return any(stored.get(uid, revision) < revision for uid, revision in seen.items())


class LostAddresses:
    """The addresses that claims showed when etcd was stopped. Their machines run on."""

    def __init__(self, site, counts, written):
        self._site, self._counts = site, counts
        shown = {each["metadata"]["uid"] for each in _claims(site) if _is_running(each)}
        self._records = [each for each in site.history.now(RECORD) if _uid(each) in shown]
        self._tokens = [each for each in site.history.now(RECORD) if "outside" in each["spec"]]
        self._replicas = [Knowledge(operator, written) for operator in site.operators]

    async def compare_with_the_backup(self):
        site = self._site
        held = {
            (each["metadata"]["name"], _uid(each))
            for each in site.history.now(RECORD)
            if each["spec"]["state"] != "Pending"
        }
        self._records = [each for each in self._records if (each["metadata"]["name"], _uid(each)) not in held]
        self._had_records = {
            (_uid(each), _block(each["spec"])) for each in site.history.now(RECORD) if "outside" not in each["spec"]
        }
        self._had_records |= {
            (each["metadata"]["uid"], _bound_block(each)) for each in _claims(site) if binding_of(each)
        }

    def _guardians_of(self, record):
        return [replica for replica in self._replicas if replica.has_noticed and replica.has(record)]

    async def _excuse_unknown_tokens(self):
        """What bears a token that no replica could write back stays in the outside system."""
        unknown = {token["metadata"]["name"] for token in self._tokens if not self._guardians_of(token)}
        if unknown:
            holdings = await self._site.system.holdings()
            self._site.tolerate(*(f"leak outside: {holding}" for holding in holdings if holding.token in unknown))

    async def judge(self):
        site = self._site
        stored = _revisions(site)
        for cache in (cache for each in site.operators for cache in _caches(each) if not cache.is_filtered):
            kept = site.plane.api.store.latest[cache.resource.group, cache.resource.plural].values()
            assert {each.revision for each in cache} == {each.revision for each in kept}, "blind: a cache is stale"
        for replica in self._replicas:
            # With nothing older than a replica knows it, a restore looks just like so many deletions.
            assert replica.has_noticed or not replica.is_contradicted_by(stored), "blind: the restore was not noticed"
        await self._excuse_unknown_tokens()
        states = [each for kind in CLAIM_KINDS for _, each in site.history.states_of(kind) if binding_of(each)]
        for record in self._records:
            spec = record["spec"]
            guardians = self._guardians_of(record)
            if "outside" in spec or not guardians:
                continue
            self._counts["lost addresses judged"] += 1
            block, holder = _block(spec), spec["claim"]
            takers = [each for each in states if _bound_block(each).overlaps(block) and shown_name(each)]
            takers = [each for each in takers if (each["metadata"]["uid"], _bound_block(each)) not in self._had_records]
            # Its own claim may get it back, as may a namesake that asks for it. Then it is theirs to release.
            lives = [change for change, each in site.history.states_of(holder["kind"]) if _is(each, holder)]
            if "DELETED" in lives or any(_is(each, holder) or _asks_as_namesake(each, holder) for each in takers):
                continue
            # A replica that cannot know of the address may give it away while the one that knows is down.
            if takers and len(guardians) < len(self._replicas):
                continue
            assert not takers, f"duplicate: {takers[0]['metadata']['name']} got {block} after the restore"
            if any(_is(each, holder) for each in states):
                continue
            now = next(
                (each for each in site.history.now(RECORD) if each["metadata"]["name"] == record["metadata"]["name"]),
                None,
            )
            marks = now["metadata"].get("annotations", {}).keys() if now else set()
            assert marks & {KEY + "lost-in-restore", KEY + "also-given-to"}, f"forgotten: {block} is not held"
            if spec["pool"]["kind"] == getattr(site.system, "kind", None):
                there = [each.address for each in await site.system.holdings()]
                had_another = any(block == each for _, each in self._had_records)
                assert had_another or spec["assignment"]["address"] in there, f"deleted outside: {block}"


def _has_written_back(process):
    return process and process.restores_noticed and process.memory.lost is None


def _bound(records):
    return {(record.name, record.claim_uid) for record in records if record.state == "Bound" or record.spec.outside}


def _uid_in(change):
    return change.object["metadata"]["uid"]


def _revisions(site):
    changes = (change for kind in site.plane.api.store.latest.values() for change in kind.values())
    return {each.object["metadata"]["uid"]: each.revision for each in changes}


def _ipam(operator):
    return next((each for each in operator.controllers if isinstance(each, IpamController)), None)


def _caches(operator):
    return controller.informers if (controller := _ipam(operator)) else []


def _claims(site):
    return [each for kind in CLAIM_KINDS if kind in site.user.resources for each in site.history.now(kind)]


def _is(claim, holder):
    return claim["metadata"]["uid"] == holder["uid"]


def _is_running(claim):
    return shown_name(claim) and "deletionTimestamp" not in claim["metadata"]


def _asks_as_namesake(claim, holder):
    is_namesake = (claim["kind"], claim["metadata"]["name"]) == (holder["kind"], holder["name"])
    return is_namesake and (
        KEY + "requested-address" in claim["metadata"]["annotations"] or not binding_of(claim).get("allocatedTo")
    )


def _uid(record):
    return record["spec"]["claim"]["uid"]


def _block(spec):
    return _network(spec["assignment"], spec["pool"]["kind"])


def _bound_block(claim):
    return _network(binding_of(claim)["assignment"], binding_of(claim)["pool"].partition("/")[0])


def _network(assignment, pool_kind):
    length = f"/{assignment['prefix']}" if pool_kind.endswith("PrefixPool") else ""
    return ipaddress.ip_network(assignment["address"] + length, strict=False)
