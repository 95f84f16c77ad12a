"""Where scenarios are played, narrated and checked."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from moorage.audit import Severity
from moorage.kube.client import Client
from moorage.kube.objects import Json
from moorage.sandbox.control_plane import ControlPlane
from moorage.sandbox.processes import LOOPBACK, Process, operator_process
from moorage.sandbox.user import User
from moorage.sandbox.waiting import GaveUp, until

# In seconds, and far below the defaults, so that nobody has to sit through them.
ARRIVAL_QUIET = 2
OUTSIDE_TIMEOUT = 4


@dataclass(frozen=True)
class Scenario:
    name: str
    title: str
    script: Callable[["Stage", User], Awaitable[None]]
    """Called with a user in a new namespace of the scenario's name."""
    uses_secrets: bool = False


@dataclass(frozen=True)
class Site:
    plane: ControlPlane
    operator: Process
    user: User

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls) -> AsyncIterator["Site"]:
        async with ControlPlane.running() as plane, Client.connect(plane.login) as client:
            log = plane.directory / "operator.log"
            waits = (f"--arrival-quiet={ARRIVAL_QUIET}s", f"--outside-timeout={OUTSIDE_TIMEOUT}s")
            operator = operator_process(plane.operator_kubeconfig, log, *waits, f"--allowed-endpoints={LOOPBACK}")
            operator.start()
            try:
                yield cls(plane, operator, await User.of(client))
            finally:
                operator.kill()


class Stage:
    def __init__(self, console: Console, site: Site) -> None:
        self.console = console
        self.site = site
        self.audit_seconds = 30.0
        """How long the cluster gets to come to rest."""
        self._failed = 0

    @classmethod
    @contextlib.asynccontextmanager
    async def set_up(cls, console: Console) -> AsyncIterator["Stage"]:
        console.print("Starting etcd, kube-apiserver and the operator on loopback...")
        async with Site.running() as site:
            yield cls(console, site)

    async def play(self, scenario: Scenario) -> None:
        self.console.print(f"\n{scenario.name}: {scenario.title}", style="bold")
        await self.site.user.create("Namespace", scenario.name)
        if scenario.uses_secrets:
            await self.site.plane.allow_secrets_in(scenario.name)
        user = self.site.user.within(scenario.name)
        try:
            await scenario.script(self, user)
        except GaveUp as error:
            self.check(False, str(error))
        await self.check_audit(user)

    def conclude(self) -> bool:
        verdict = f"{self._failed} of the checks failed." if self._failed else "Every check passed."
        self.console.print(f"\n{verdict}", style="bold red" if self._failed else "bold green")
        return not self._failed

    def say(self, text: str) -> None:
        self.console.print(f"  {text}")

    def check(self, holds: bool, statement: str) -> None:
        self._failed += not holds
        self.console.print(Text.assemble(("  ok ", "green") if holds else ("  FAILED ", "bold red"), statement))

    async def check_audit(self, user: User, cluster: str = "the cluster") -> None:
        errors = [each for each in await user.settled_findings(self.audit_seconds) if each.severity is Severity.ERROR]
        self.check(not errors, f"an audit of {cluster} finds {errors[0] if errors else 'no duplicate and no leak'}")

    async def show_use(self, user: User, pool: Json, used: int) -> None:
        """Draw the pool from its status, once that counts so many addresses as used."""
        name = pool["metadata"]["name"]

        async def counted() -> Json | None:
            counts: Json = ((await user.get(pool["kind"], name)) or {}).get("status", {}).get("ipAddresses", {})
            return counts if counts.get("used") == used else None

        counts = await until(counted, f"pool {name} to count {used} addresses as used")
        filled = round(24 * used / counts["total"])
        bar = Text.assemble(("#" * filled, "cyan"), ("." * (24 - filled), "dim"))
        self.console.print(Text.assemble(f"  {name} [", bar, f"] {used} of {counts['total']} used"))


async def shown_addresses(user: User, count: int, timeout: float = 60) -> dict[str, str]:
    """Wait until exactly `count` claims in the user's namespace show an address, and return each one's."""
    shown: dict[str, str] = {}

    async def enough() -> bool:
        snapshot = await user.snapshot()
        claims = [claim for claim in snapshot.claims.values() if claim.namespace == user.namespace]
        shown.clear()
        shown.update({each.name: str(a.block) for each in claims if (a := snapshot.address_shown_by(each))})
        return len(shown) == count

    await until(enough, f"{count} claims to show an address", timeout)
    return shown


async def await_emptiness(user: User, timeout: float = 60) -> None:
    async def empty() -> bool:
        snapshot = await user.snapshot()
        namespaces = [key.namespace for key in snapshot.claims]
        namespaces += [address.namespace for address in snapshot.addresses]
        return user.namespace not in (*namespaces, *(record.claim.namespace for record in snapshot.records))

    await until(empty, "every claim, address and record to go", timeout)
