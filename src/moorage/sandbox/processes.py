"""Child processes that do not outlive us."""

import asyncio
import contextlib
import ctypes
import os
import random
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from moorage.base.failure import Failure

LOOPBACK = "127.0.0.1"
_PR_SET_PDEATHSIG = 1
_ports_given: set[int] = set()


class SandboxError(Failure):
    pass


def free_port() -> int:
    """Return a free port. It is below the range of outgoing connections, so it stays free while a server restarts."""
    chooser = random.SystemRandom()
    for _ in range(1000):
        port = chooser.randrange(15000, 32000)
        with contextlib.suppress(OSError), socket.socket() as probe:
            probe.bind((LOOPBACK, port))
            if port not in _ports_given:
                _ports_given.add(port)
                return port
    raise SandboxError(f"found no free port on {LOOPBACK}")


def _die_with_parent() -> Callable[[], None] | None:
    """Return a hook that has Linux kill the child when we end, even if we are killed too abruptly to do so."""
    if sys.platform != "linux":
        return None
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def in_child() -> None:
        prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)

    return in_child


class Process:
    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        log: Path,
        environment: Mapping[str, str] | None = None,
        user: int | None = None,
    ) -> None:
        """Describe a process without starting it. `environment` is added to ours. `user` is also its group."""
        self.name = name
        self._environment = environment or {}
        self._user = user
        self.log = log
        self.command = [str(word) for word in command]
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def pid(self) -> int:
        assert self._child is not None
        return self._child.pid

    def start(self) -> None:
        try:
            with self.log.open("ab") as output:
                # In a session of its own, Ctrl-C reaches only us, and we stop things in order.
                self._child = subprocess.Popen(
                    self.command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env={**os.environ, **self._environment},
                    user=self._user,
                    group=self._user,
                    extra_groups=None if self._user is None else [],
                    cwd=None if self._user is None else "/",
                    start_new_session=True,
                    preexec_fn=_die_with_parent(),
                )
        except OSError as error:
            raise SandboxError(f"cannot start {self.name}: {error}") from error

    async def run(self) -> None:
        """Run a program that ends by itself. Raise SandboxError unless it succeeds."""
        self.start()
        assert self._child is not None
        try:
            if await asyncio.to_thread(self._child.wait):
                self.require_running()
        finally:
            self.kill()

    def send(self, number: signal.Signals) -> None:
        if self._child:
            self._child.send_signal(number)

    def kill(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()

    async def stop(self, grace: float = 10, how: signal.Signals = signal.SIGTERM) -> int | None:
        """Send `how`, and SIGKILL if the process outlasts `grace` seconds. Return its exit status."""
        self.send(how)
        self.send(signal.SIGCONT)
        try:
            if self._child:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    await asyncio.to_thread(self._child.wait, grace)
        finally:
            self.kill()
        return self._child.returncode if self._child else None

    def require_running(self) -> None:
        if not self.running:
            last_words = self.log.read_text(errors="replace").strip().splitlines()[-1:]
            raise SandboxError(f"{self.name} has stopped: {''.join(last_words)[:500] or 'it printed nothing'}")


def operator_process(kubeconfig: Path, log: Path, *flags: str) -> Process:
    command: list[str | Path] = [sys.executable, "-m", "moorage", "run", "--kubeconfig", kubeconfig, *flags]
    return Process("the operator", command, log, {"XDG_STATE_HOME": str(log.absolute().with_suffix(".state"))})
