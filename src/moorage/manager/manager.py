"""Runs the controllers for whatever the cluster serves, for as long as this process leads."""

import asyncio
import socket
import uuid
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import structlog

from moorage import catalog
from moorage.api.references import PoolKey
from moorage.base.clock import backoff
from moorage.base.failure import Failure
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.controller import IpamController
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import DEFINITION_NAMES
from moorage.kube.objects import NAMESPACES, KubeObject
from moorage.manager.bind_times import BindTimer
from moorage.manager.controllers import controllers_for
from moorage.manager.memory import Memory
from moorage.manager.other_providers import OtherProviders
from moorage.pools.installed import Installed
from moorage.runtime.controller import Controller
from moorage.runtime.informer import Informer, SharedInformers
from moorage.runtime.leader import Election, LeaseTerms
from moorage.runtime.restores import RestoreDetector
from moorage.runtime.state_folder import StateFolder
from moorage.settings import Settings

R = TypeVar("R")

log = structlog.get_logger()

LEASE_NAME = "moorage"
_STOP_GRACE_SECONDS = 5.0
_RESTART_AFTER_SECONDS = 120


class CannotStart(Failure):
    pass


@dataclass(frozen=True)
class Options:
    settings: Settings = field(default_factory=Settings)
    families: tuple[str, ...] = catalog.FAMILIES
    lease: LeaseTerms | None = None
    """None for no leader election."""
    beside: tuple[str, ...] = ()
    """Families to leave alone until they are taken over."""


class Manager:
    def __init__(self, client: Client, options: Options, folder: StateFolder) -> None:
        self.memory = Memory(folder, options.families, options.settings.arrival_quiet)
        self._client = client
        self._options = options
        self._stopping = asyncio.Event()
        self._leading = asyncio.Event()
        self._deposed = asyncio.Event()
        self._definitions_changed = asyncio.Event()
        self._forget_the_cluster()
        self._logged_obstacle: str | None = None
        self.on_bound: Callable[[PoolKey, float], None] = lambda _pool, _seconds: None
        self._started = False
        self.controllers: list[Controller] = []
        self._at_work: set[Controller] = set()

    def _forget_the_cluster(self) -> None:
        self._restores = RestoreDetector()
        self._definitions = Informer(self._client, DEFINITION_NAMES, restores=self._restores)
        options = self._options
        self.other_providers = OtherProviders(self._client, self._definitions, options.families, options.beside)

    @property
    def settings(self) -> Settings:
        return self._options.settings

    @property
    def restores_noticed(self) -> int:
        return self.memory.restores_noticed

    @property
    def working(self) -> bool:
        return bool(self.controllers) and self._at_work.issuperset(self.controllers) and not self.obstacle

    @property
    def obstacle(self) -> str | None:
        """What keeps a controller from serving, other than a list under way or another's Lease."""
        return next(filter(None, (each.obstacle() for each in self.controllers)), None)

    @property
    def reason_to_restart(self) -> str | None:
        """A lasting failure that a new pod may mend, since it gets its credentials afresh.

        Nothing else fails the liveness probe: a restart loses how claims were seen to go.
        """
        informers = (informer for each in self.controllers for informer in each.informers)
        failures = (each.reads.lasting(_RESTART_AFTER_SECONDS) for each in informers)
        return next((str(each) for each in failures if isinstance(each, (errors.LoginError, errors.Untrusted))), None)

    @property
    def ready(self) -> bool:
        """Whether to pass the readiness probe. It does not wait for the lists, which may need our webhook."""
        return self._started and not self._stopping.is_set()

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    @property
    def leads(self) -> bool:
        return self._leading.is_set()

    @property
    def _ipam(self) -> IpamController | None:
        return next((controller for controller in self.controllers if isinstance(controller, IpamController)), None)

    @property
    def at_work(self) -> list[Controller]:
        return [each for each in self.controllers if each in self._at_work]

    async def leadership(self) -> None:
        await self._leading.wait()

    def stop(self) -> None:
        """Finish the binds under way, hand the Lease over, and return from `run`."""
        self._stopping.set()

    async def run(self) -> None:
        """Serve until `stop`. It can fail only at the start, and then outlasts any trouble with the API server."""
        terms = self._options.lease
        identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        election = Election(self._client, terms, identity) if terms else None
        await first_of(self._serve_and_lead(election), self._stop_when_asked())
        if election:
            await election.release()
        await self.memory.close()
        log.info("stopped")

    async def _stop_when_asked(self) -> None:
        await self._stopping.wait()
        await asyncio.gather(*(controller.stop(_STOP_GRACE_SECONDS) for controller in self.controllers))

    async def _serve_and_lead(self, election: Election | None) -> None:
        cluster = await self._read_the_cluster()
        if missing := cluster[0].missing_crd:
            raise CannotStart(missing)
        self._started = True
        await self.memory.open(cluster[1])
        if election:
            check = partial(self.memory.check_lease, election, self._restores)
            await _until_done(check, "cannot read the Lease; will retry")
        await first_of(self._lead(election), self._serve_across_restores(election, *cluster))

    async def _read_the_cluster(self) -> tuple[Installed, str]:
        """Return the kinds that are installed, and the UID of the installation."""
        system = await self._client.get(NAMESPACES, "", "kube-system")
        if system is None:
            raise CannotStart("the cluster has no kube-system namespace, by which Moorage tells clusters apart")
        # Listed before we look, so that no change can fall between the two.
        await self._definitions.relist()
        installed = await catalog.find_installed(self._client, self._options.families)
        self._definitions.on_change.append(self._definition_changed)
        await self.other_providers.relist()
        return installed, system.uid

    async def _serve_across_restores(self, election: Election | None, installed: Installed, installation: str) -> None:
        """Serve, and after each restore of etcd begin again with nothing but what the controllers remember."""
        while True:
            if election:
                election.report_to(self._restores)
            watches = self._definitions.run(), self.other_providers.watch()
            await first_of(self._restores.noticed(), *watches, self._serve(installed, installation))
            evidence = self._restores.evidence or ""
            log.warning("etcd was restored from a backup; reading everything again", evidence=evidence)
            former, self.controllers = self._ipam, []
            await self.memory.note_restore(former, evidence)
            installed, installation = await self._read_the_cluster_again()
            await self.memory.open(installation)

    async def _read_the_cluster_again(self) -> tuple[Installed, str]:
        failures = 0
        while True:
            # Even the first time: an API server that was not restarted can contradict itself again and again.
            await asyncio.sleep(backoff(failures := failures + 1, ceiling=5.0) + min(self.restores_noticed - 1, 5))
            self._forget_the_cluster()
            try:
                return await self._read_the_cluster()
            except (errors.KubeError, CannotStart) as error:
                log.warning("cannot read the restored cluster; will retry", cause=str(error))

    def _log_obstacle(self) -> None:
        obstacle = self.obstacle
        # The words of an error can differ each time. Each retry logs its own.
        if obstacle and not self._logged_obstacle:
            log.warning("not serving", cause=obstacle)
        elif self._logged_obstacle and not obstacle:
            log.info("no longer kept from serving")
        self._logged_obstacle = obstacle

    def _definition_changed(self, old: KubeObject | None, new: KubeObject | None) -> None:
        changed = new or old
        if changed and any(resource.qualified_name == changed.name for resource in catalog.RESOURCES):
            self._definitions_changed.set()

    async def _lead(self, election: Election | None) -> None:
        if election is None:
            self._leading.set()
            await asyncio.Future()
        while election:
            log.info("waiting for the Lease")
            await election.acquire()
            self._deposed.clear()
            self._leading.set()
            await election.renew()
            log.warning("lost the Lease; standing by")
            self._leading.clear()
            self._deposed.set()

    async def _serve(self, installed: Installed, installation: str) -> None:
        while True:
            aside = set(self.other_providers.aside)
            kinds = [kind for family, kinds in catalog.KINDS.items() if family not in aside for kind in kinds]
            informers = SharedInformers(self._client, self._restores, self._log_obstacle)
            served = installed.with_only(kinds)
            self.controllers = controllers_for(Environment(informers, served, self._options.settings, installation))
            for dialect in served.dialects:
                informers.of(dialect.claims).on_change.append(BindTimer(self.on_bound).claim_changed)
            if not (self.controllers or aside):
                log.warning("nothing to serve yet: waiting for the CRDs of records, pools, claims and addresses")
            self._logged_obstacle = None
            self._log_obstacle()
            # Each waits only for its own lists, so a kind that one may not read does not hold up the other.
            work = informers.run(), *map(self._work, self.controllers)
            changes = self._await_other_kinds(installed), self._await_other_deferrals(aside)
            installed = await first_of(*changes, self._announce(aside), *work) or installed
            # A restore can change the CRDs too, and these caches are about to go.
            await self._restores.probe()
            if self._restores.evidence:
                await asyncio.Future()
            informers.retire()
            # Only the file can tell the next caches of a restore that comes before they have listed.
            await self.memory.close()
            await self.memory.open(installation)

    async def _await_other_deferrals(self, aside: set[str]) -> None:
        while self.other_providers.aside.keys() == aside:
            await self.other_providers.change()
        # A look at the CRDs may be under way, and is about to be cancelled.
        self._definitions_changed.set()

    async def _announce(self, aside: set[str]) -> None:
        while True:
            await self._leading.wait()
            said = self.other_providers.aside
            await self.other_providers.announce(aside)
            if said is self.other_providers.aside:
                await self.other_providers.change()

    async def _await_other_kinds(self, current: Installed) -> Installed:
        failures = 0
        while True:
            await self._definitions_changed.wait()
            self._definitions_changed.clear()
            try:
                installed = await catalog.find_installed(self._client, self._options.families)
            except errors.KubeError as error:
                log.warning("cannot read the CRDs; will retry", cause=str(error))
                self._definitions_changed.set()
                await asyncio.sleep(backoff(failures := failures + 1, ceiling=15.0))
            else:
                if installed != current:
                    return installed

    async def _work(self, controller: Controller) -> None:
        await controller.synced()
        if (ipam := self._ipam) is not controller:
            await self._work_while_leading(controller)
            return
        # A standby does this too: the leader may know nothing.
        memory, restores = self.memory, self._restores
        await _until_done(partial(memory.recall, ipam, restores), "cannot tell whether etcd was restored; will retry")
        await _until_done(partial(memory.write_back, ipam), "cannot write back what the restore took; will retry")
        await first_of(memory.keep(ipam, restores), self._work_while_leading(ipam))

    async def _work_while_leading(self, controller: Controller) -> None:
        while True:
            await self._leading.wait()
            if self._stopping.is_set():
                await asyncio.Future()
            controller.start()
            self._at_work.add(controller)
            if controller.serves:
                log.info("serving", **controller.serves)
            try:
                while not self._deposed.is_set():
                    try:
                        await asyncio.wait_for(self._deposed.wait(), self._options.settings.sync_period)
                    except TimeoutError:
                        controller.resync()
            finally:
                self._at_work.discard(controller)
                await controller.stop(grace=0)


async def _until_done(attempt: Callable[[], Awaitable[R]], warning: str) -> R:
    failures = 0
    while True:
        try:
            return await attempt()
        except errors.KubeError as error:
            log.warning(warning, cause=str(error))
            await asyncio.sleep(backoff(failures := failures + 1, ceiling=5.0))


async def first_of(*work: Coroutine[Any, Any, Any]) -> Any:
    """Run these until one ends. Its outcome is ours; the others are cancelled and awaited."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    return next(task for task in tasks if task in done).result()
