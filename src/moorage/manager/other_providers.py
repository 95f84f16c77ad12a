"""Which replaced providers Moorage must leave their kinds to."""

import asyncio
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from moorage.api import keys
from moorage.api.providers import MOORAGE, PROVIDERS, Provider, reserved_by, standing_aside
from moorage.base import clock
from moorage.kube import events
from moorage.kube.client import Client
from moorage.kube.objects import KubeObject
from moorage.kube.workloads import DEPLOYMENTS, Deployment
from moorage.runtime.informer import Informer
from moorage.runtime.leader import LEASES


class Deferral(NamedTuple):
    provider_runs: bool
    reasons: tuple[str, ...]


class OtherProviders:
    def __init__(
        self, client: Client, definitions: Informer[KubeObject], families: Collection[str], beside: Collection[str]
    ) -> None:
        """A family in `beside` is left alone even while its provider is down, as it is in each upgrade."""
        self._client = client
        self._definitions = definitions
        self._beside = beside
        self._providers = [PROVIDERS[family] for family in families if family in PROVIDERS]
        # A cluster may have thousands. A provider's has the label, or else one of these names.
        names = [name for each in self._providers for name in each.manager_names]
        self._deployments = [Informer(client, DEPLOYMENTS, keys.PROVIDER)] if names else []
        self._deployments += [Informer(client, DEPLOYMENTS, name=each) for each in names]
        self._leases = {each.family: Informer(client, LEASES, name=each.lease) for each in self._providers}
        self._informers: list[Informer[Any]] = [*self._deployments, *self._leases.values()]
        self._stopping: dict[str, tuple[Deployment, float]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._changed = asyncio.Event()
        self.aside: dict[str, Deferral] = {}
        """By family. It is replaced, never changed."""

    async def relist(self) -> None:
        await asyncio.gather(*(informer.relist() for informer in self._informers))
        for deployments in self._deployments:
            deployments.on_change.append(self._deployment_changed)
        others: list[Informer[Any]] = [self._definitions, *self._leases.values()]
        for informer in others:
            informer.on_change.append(lambda _old, _new: self._review())
        self._review()

    async def watch(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for informer in self._informers:
                    tasks.create_task(informer.run())
                await asyncio.Future()
        finally:
            if self._timer:
                self._timer.cancel()

    async def change(self) -> None:
        await self._changed.wait()

    async def announce(self, families: Collection[str]) -> None:
        """Record an event for each of these families. Call it once their work has stopped: going back waits for it."""
        aside = self.aside
        for provider in self._providers:
            if provider.family in families and provider.family in aside and (definition := self._definition(provider)):
                for why in aside[provider.family].reasons:
                    said = standing_aside(provider.family, why)
                    await events.warn(self._client, self._definitions.resource, definition, *said)

    def _deployment_changed(self, old: Deployment | None, new: Deployment | None) -> None:
        for provider in self._providers:
            if any(each and provider.is_manager(each) for each in (old, new)):
                if old and old.runs and not (new and new.runs):
                    # A Deployment stops counting a pod when it tells the pod to stop, not when the pod has.
                    grace = old.spec.template.spec.termination_grace_period_seconds
                    self._stopping[provider.family] = old, clock.monotonic() + grace
                self._review()

    def _review(self) -> None:
        aside, lapses = {}, list[float]()
        for provider in self._providers:
            if definition := self._definition(provider):
                signs = dict(self._signs_of_life(provider))
                lapses += filter(None, signs.values())
                if reasons := (*self._reservation(provider, definition), *list(signs)[:1]):
                    aside[provider.family] = Deferral(bool(signs), reasons)
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(min(lapses), self._review) if lapses else None
        if aside != self.aside:
            self.aside = aside
            self._changed.set()
            self._changed = asyncio.Event()

    def _signs_of_life(self, provider: Provider) -> Iterator[tuple[str, float | None]]:
        """Yield each sign that the provider runs, with the seconds after which it lapses by itself."""
        advice = f"run moorage takeover {provider.family} to replace it"
        for deployment in (each for informer in self._deployments for each in informer):
            if provider.is_manager(deployment) and deployment.runs:
                yield f"its provider runs as {deployment}; {advice}", None
        for lease in self._leases[provider.family]:
            if (left := lease.seconds_left) > 0:
                yield f"its provider holds the Lease {lease.namespace}/{lease.name}; {advice}", left
        if (stopping := self._stopping.get(provider.family)) and (left := stopping[1] - clock.monotonic()) > 0:
            yield f"the pods of {stopping[0]} may still be stopping", left

    def _reservation(self, provider: Provider, definition: KubeObject) -> list[str]:
        value = definition.metadata.annotations.get(keys.SERVED_BY)
        if value is None and provider.family in self._beside:
            return [f"it was installed beside their provider; run moorage takeover {provider.family}"]
        return [] if value in (None, MOORAGE) else [reserved_by(value or "")]

    def _definition(self, provider: Provider) -> KubeObject | None:
        return self._definitions.get("", provider.resources[0].qualified_name)
