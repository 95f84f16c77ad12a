"""Leader election on a Lease, compatible with client-go's.

Written here because the official client's cannot give the Lease up, nor share our connection.
"""

import asyncio
import contextlib
import math
from dataclasses import dataclass

import msgspec
import structlog

from moorage.base import clock
from moorage.base.clock import seconds_until, timestamp
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.objects import Json, KubeObject, Model, ObjectMeta, Resource
from moorage.runtime.restores import RestoreDetector, is_recent

log = structlog.get_logger()


class LeaseSpec(Model):
    holder_identity: str | None = None
    lease_duration_seconds: int | None = None
    lease_transitions: int | None = None
    renew_time: str | None = None


class _Write(Model):
    """An entry of `managedFields`: the fields that one client owns, and when by the API server it last changed any."""

    time: str | None = None
    fields: Json = msgspec.field(default_factory=dict, name="fieldsV1")


class _LeaseMeta(ObjectMeta):
    managed_fields: tuple[_Write, ...] = ()


class Lease(KubeObject):
    metadata: _LeaseMeta
    spec: LeaseSpec | None = None

    @property
    def holder(self) -> str | None:
        return (self.spec and self.spec.holder_identity) or None

    @property
    def seconds_left(self) -> float:
        """The seconds until it runs out. An election needs no time of day, and does not use this."""
        if not (self.spec and self.holder and self.spec.renew_time):
            return 0
        # `renewTime` is by the holder's clock. The API server's own note of that write is cut to a whole second.
        renewals = (write for write in self.metadata.managed_fields if "f:renewTime" in write.fields.get("f:spec", ()))
        noted = [seconds_until(write.time) + 1 for write in renewals if write.time]
        return max(0, max(noted, default=seconds_until(self.spec.renew_time)) + (self.spec.lease_duration_seconds or 0))


LEASES = Resource("coordination.k8s.io", "v1", "Lease", "leases", Lease)


@dataclass(frozen=True)
class LeaseTerms:
    name: str
    namespace: str = ""
    """Empty for the namespace that the client runs in."""
    duration: float = 15.0
    renew_deadline: float = 10.0
    retry_period: float = 2.0


class Election:
    def __init__(self, client: Client, terms: LeaseTerms, identity: str) -> None:
        self._client = client
        self._terms = terms
        self._namespace = terms.namespace or client.namespace
        self.name = f"{self._namespace}/{terms.name}"
        self._identity = identity
        # Expiry is timed from when we saw the Lease change, so that clocks need not agree.
        self._seen: tuple[int, float] = (0, 0.0)
        self._restores, self._newest_at = RestoreDetector(), 0.0

    def report_to(self, restores: RestoreDetector) -> None:
        """Report a Lease that has become older. It is renewed so often that every backup has an older one."""
        self._restores, restores.lease_name = restores, self.name
        restores.probes.append(self._read)

    async def acquire(self) -> None:
        while not await self._try():
            await self._await_change()

    async def renew(self) -> None:
        """Renew the Lease. Returns once it is lost, or could not be renewed in time."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._terms.renew_deadline) as deadline:
                while True:
                    await asyncio.sleep(self._terms.retry_period)
                    attempted = asyncio.get_running_loop().time()
                    renewed = await self._try()
                    if renewed is False:
                        return
                    if renewed:
                        deadline.reschedule(attempted + self._terms.renew_deadline)

    async def release(self) -> None:
        """Give the Lease up at once. If that fails, the Lease runs out by itself."""
        with contextlib.suppress(errors.KubeError, TimeoutError):
            async with asyncio.timeout(3):
                while (lease := await self._read()) and lease.holder == self._identity:
                    # A renewal that was cancelled may still land between our read and our write.
                    with contextlib.suppress(errors.Conflict):
                        await self._client.patch(LEASES, lease, {"spec": {"holderIdentity": ""}})

    async def revision(self) -> int | None:
        """Read the revision of the Lease, if there is one."""
        lease = await self._get()
        return lease.revision if lease else None

    async def _get(self) -> Lease | None:
        return await self._client.get(LEASES, self._namespace, self._terms.name)

    async def _read(self) -> Lease | None:
        restores, newest, may_be_late = self._restores, self._restores.lease, is_recent(self._newest_at)
        lease = await self._get()
        if lease and lease.revision < newest and not restores.evidence:
            older, lease = lease.revision, await restores.read_again(self._get)
            # Another replica may have renewed it meanwhile, which refutes only an answer that can have been late.
            if lease and (lease.revision < newest or (lease.revision > newest and not may_be_late)):
                restores.report(f"Lease {self.name} is at revision {older}, and was at {newest}")
        if lease:
            self._note(lease, restores)
        return lease

    def _note(self, lease: Lease, restores: RestoreDetector) -> None:
        if lease.revision > restores.lease:
            restores.lease, self._newest_at = lease.revision, clock.monotonic()
            restores.on_lease_change()

    async def _try(self) -> bool | None:
        """Take or renew the Lease. False if another holds it, None if we could not tell."""
        now = timestamp(precise=True)
        spec = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": math.ceil(self._terms.duration),
            "renewTime": now,
        }
        try:
            lease = await self._read()
            if lease is None:
                metadata = {"namespace": self._namespace, "name": self._terms.name}
                await self._client.create(LEASES, LEASES.manifest(metadata, spec=spec | {"acquireTime": now}))
                return True
            if lease.holder != self._identity:
                if not self._is_vacant(lease):
                    return False
                transitions = (lease.spec and lease.spec.lease_transitions) or 0
                spec |= {"acquireTime": now, "leaseTransitions": transitions + 1}
            restores, renewed = self._restores, await self._client.patch(LEASES, lease, {"spec": spec})
            self._note(renewed, restores)
        except errors.Conflict:
            return None
        except errors.KubeError as error:
            log.warning("cannot take or renew the Lease", cause=str(error))
            return None
        return True

    def _is_vacant(self, lease: Lease) -> bool:
        if self._seen[0] != lease.revision:
            self._seen = (lease.revision, clock.monotonic())
        duration = (lease.spec and lease.spec.lease_duration_seconds) or self._terms.duration
        return lease.holder is None or clock.monotonic() - self._seen[1] > duration

    async def _await_change(self) -> None:
        """Wait for one retry period, or less if the holder resigns."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._terms.retry_period):
                with contextlib.suppress(errors.KubeError):
                    where = (self._namespace, self._terms.name)
                    changes = self._client.watch(LEASES, self._seen[0], *where)
                    async with contextlib.aclosing(changes):
                        async for event in changes:
                            if self._seen[0] and event.object and event.object.holder is None:
                                return
                await asyncio.Future()
