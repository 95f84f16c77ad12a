"""Decides at the start whether etcd has gone back since a state file was written, and what it then lost.

A record that is merely missing proves nothing, since a replica that was down has also missed releases.

The evidence is a list at a lower revision than was saved, an object at an old revision that the saved cache lacked
(`runtime/revisions.py`), or a record that another replica has written back. A Lease at a lower revision counts too,
which `manager/memory.py` checks before the election can renew it.
"""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from moorage.api import keys
from moorage.api.records import AddressRecord
from moorage.records import holds
from moorage.records.known import bound_claims
from moorage.records.state_file import StateFile, is_worth_saving
from moorage.records.store import version_of
from moorage.runtime.informer import Informer
from moorage.runtime.restores import RestoreDetector
from moorage.runtime.revisions import cache_name


class Loss(NamedTuple):
    evidence: str
    records: list[AddressRecord]
    bound: set[str]
    """The claims that the file knew to be bound, whether their records were lost or not."""


async def loss_shown_by(
    file: StateFile, records: Informer[AddressRecord], caches: Sequence[Informer[Any]], restores: RestoreDetector
) -> Loss | None:
    """Compare the file with caches that have just listed. Returns None if nothing shows that etcd went back."""
    witnesses = [cache for cache in caches if cache.synced.is_set() and cache_name(cache) in file.caches]
    found = {cache: file.caches[cache_name(cache)].contradiction(cache, cache, cache.position) for cache in witnesses}
    contradictions = {cache: evidence for cache, evidence in found.items() if evidence}
    current = {record.uid: record for record in records}
    saved = await asyncio.to_thread(file.records, current)
    lost = after_the_last_survivor(saved, current)
    if evidence := file.restored or _written_back_by_another(lost, records):
        return Loss(evidence, lost, bound_claims(saved))
    missing = {record.uid for record in lost} - current.keys()
    if not contradictions:
        # A restore between two caches' lists leaves the records missing in one, and the evidence unseen in the other.
        if missing:
            await records.restore_check.doubt_absence()
        return None

    async def second_reading() -> str | None:
        for cache in contradictions:
            if evidence := file.caches[cache_name(cache)].contradiction(cache, *await cache.read()):
                return evidence
        # Later writes may have erased the evidence. An answer that was only late lacks no record the second time.
        live = {record.uid for record in (await records.read()).items}
        return next(iter(contradictions.values())) if missing - live else None

    evidence = await restores.read_again(second_reading)
    return Loss(evidence, lost, bound_claims(saved)) if evidence else None


def after_the_last_survivor(saved: list[AddressRecord], current: Mapping[str, AddressRecord]) -> list[AddressRecord]:
    """Return the records that are newer than any that is unchanged, or that a write-back found unchanged.

    The backup had all older ones. If they are gone or changed, another replica has done that since the restore.
    """
    named = {record.metadata.annotations.get(keys.LAST_SURVIVOR) for record in current.values()}
    survivors = (record for record in saved if current.get(record.uid) is record or version_of(record) in named)
    survived = max((record.revision for record in survivors), default=0)
    return [record for record in saved if record.revision > survived]


def last_survivor(known: Sequence[AddressRecord], restored: Iterable[AddressRecord]) -> AddressRecord | None:
    """Return the newest record that the restore seems to have left as it was.

    A wrong guess loses no address. A replica heeds only a record that its file has at that very revision, and so both
    histories are the same up to there.
    """
    versions, oldest = set(map(version_of, known)), min((record.revision for record in known), default=0)
    survivors = (record for record in restored if record.revision < oldest or version_of(record) in versions)
    return max(filter(is_worth_saving, survivors), key=lambda record: record.revision, default=None)


def _written_back_by_another(lost: Iterable[AddressRecord], records: Informer[AddressRecord]) -> str | None:
    """Look for the work of a replica that started sooner. Its writes may have erased all other evidence."""
    for record in lost:
        live = records.get("", record.name)
        holder = holds.lost_holder(live) if live else None
        if holder and holder.claim == record.spec.claim and not holds.lost_holder(record):
            return f"another replica has written back AddressRecord {record.name}"
    return None
