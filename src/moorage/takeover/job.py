"""What the steps of both directions share."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.providers import Provider
from moorage.audit import Snapshot, take_snapshot
from moorage.base import clock
from moorage.base.failure import Failure
from moorage.catalog import find_installed
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import DEFINITIONS
from moorage.kube.objects import Json, KubeObject, ObjectKey, Resource
from moorage.pools.pool import NetworkScope
from moorage.takeover import saved
from moorage.takeover.concerns import Concern, Level, is_of
from moorage.takeover.saved import Saved
from moorage.takeover.survey import as_manifest, get_raw

_UID_CHARACTERS = 13
"""How much of a claim's UID is saved: enough to tell claims apart, and little enough for 90,000 in a ConfigMap."""


class Step(NamedTuple):
    description: str
    take: Callable[[], Awaitable[str | None]]
    """Carries the step out, and may return a remark to show."""


@dataclass(frozen=True)
class Plan:
    concerns: list[Concern]
    steps: list[Step]

    def obstacles(self, forced: bool) -> list[Concern]:
        return [each for each in self.concerns if each.level is Level.STOP or (each.level is Level.RISK and not forced)]


class Refusal(Exception):
    """A step found something that a person must look at."""

    def __init__(self, concerns: list[Concern]) -> None:
        super().__init__(concerns)
        self.concerns = concerns


@dataclass(frozen=True)
class Job:
    client: Client
    provider: Provider
    scope: NetworkScope = NetworkScope.CLUSTER
    timeout: float = 300
    """Give up after this long without progress."""
    progress: Callable[[str], None] = field(default=lambda _: None)

    async def wait(self, outstanding: Callable[[], Awaitable[str | None]]) -> None:
        last, since = None, clock.monotonic()
        while True:
            asked = clock.monotonic()
            if (awaited := await outstanding()) is None:
                return
            now = clock.monotonic()
            if awaited != last:
                last, since = awaited, now
                self.progress(f"Waiting for {awaited}")
            elif now - since > self.timeout:
                raise Failure(f"gave up after {self.timeout:g} s waiting for {awaited}")
            await asyncio.sleep(max(0.1, 2 * (now - asked)))

    async def snapshot(self) -> Snapshot:
        return await take_snapshot(self.client, await find_installed(self.client, [self.provider.family]), self.scope)

    async def edit(self, resource: Resource[KubeObject], key: ObjectKey, changes: Json, part: str = "") -> None:
        """Patch an object, if it exists. There is no precondition, so the change must be right in any state."""
        with contextlib.suppress(errors.NotFound):
            headers = {"Content-Type": "application/merge-patch+json"}
            await self.client.request("PATCH", resource.path(*key) + part, changes, headers=headers)

    async def remove(self, resource: Resource[KubeObject], key: ObjectKey) -> None:
        assert resource.kind != DEFINITIONS.kind, "deleting a CRD deletes every object of its kind"
        with contextlib.suppress(errors.NotFound):
            await self.client.request("DELETE", resource.path(*key))

    async def reserve_for(self, server: str) -> None:
        for each in self.provider.resources:
            await self.edit(
                DEFINITIONS, ("", each.qualified_name), {"metadata": {"annotations": {keys.SERVED_BY: server}}}
            )

    async def rewrite_definition(self, name: str, rewritten: Callable[[Json], Json]) -> None:
        """Replace a CRD in place, or create it. `rewritten` gets the present manifest, and returns the next."""
        while True:
            stored = await get_raw(self.client, DEFINITIONS, "", name)
            wanted = rewritten(as_manifest(stored) if stored else {})
            # cert-manager and the API server write to it too.
            with contextlib.suppress(errors.Conflict):
                if stored is None:
                    await self.client.create(DEFINITIONS, wanted)
                else:
                    body = stored | wanted | {"metadata": stored["metadata"] | wanted["metadata"]}
                    await self.client.request("PUT", DEFINITIONS.path(name=name), body)
                return

    async def note_addresses(self, state: Saved) -> None:
        """Save each claim's address. An address that was saved before an interruption is kept."""
        shown = {_short(claim): address for claim, address in self._shown(await self.snapshot()) if address}
        state.addresses = shown | state.addresses
        await saved.store(self.client, self.provider, state)

    async def compare_addresses(self, state: Saved) -> str:
        known = [(claim, now) for claim, now in self._shown(await self.snapshot()) if _short(claim) in state.addresses]
        changed = [
            Concern(Level.STOP, f"{claim.key} had {before}, and has {now or 'no address'}", "Run moorage doctor")
            for claim, now in known
            if now != (before := state.addresses[_short(claim)]) and (now or not claim.terminating)
        ]
        if changed:
            raise Refusal(changed)
        return f"{len(known)} compared, 0 changed"

    def _shown(self, snapshot: Snapshot) -> Iterator[tuple[Claim, str | None]]:
        for claim in snapshot.claims.values():
            if is_of(self.provider, claim.named_pool):
                address = snapshot.address_for(claim)
                # An IPAddress that the status does not show yet counts only if it alone was made for this very claim.
                if not claim.address_name:
                    made = [each for each in snapshot.addresses_naming(claim) if claim.uid in each.claim_uids]
                    address = made[0] if len(made) == 1 else None
                yield claim, f"{address.assignment.address}/{address.assignment.prefix}" if address else None


def key_of(manifest: Json) -> ObjectKey:
    return manifest["metadata"].get("namespace", ""), manifest["metadata"]["name"]


def names_of(manifests: list[Json]) -> str:
    return ", ".join(each["metadata"]["name"] for each in manifests)


def _short(claim: Claim) -> str:
    return claim.uid[:_UID_CHARACTERS]
