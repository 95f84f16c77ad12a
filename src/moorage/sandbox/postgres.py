"""PostgreSQL and Redis, for NetBox."""

import contextlib
import os
import shutil
import signal
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

import platformdirs

from moorage.sandbox.environments import cache_directory, install_programs, made_once
from moorage.sandbox.processes import LOOPBACK, Process, SandboxError
from moorage.sandbox.waiting import until

VERSION = "18"
USER = "netbox"
_NOBODY = 65534
_SUBSTITUTE_USER = _NOBODY if hasattr(os, "geteuid") and os.geteuid() == 0 else None
"""Whom PostgreSQL runs as, if not us. It refuses to run as root."""
_FAST_AND_LOCAL = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "jit": "off",
}


async def database_programs() -> Path:
    # The substitute user cannot reach root's own cache.
    cache = cache_directory() if _SUBSTITUTE_USER is None else platformdirs.site_cache_path("moorage")
    prefix = cache / f"postgresql-{VERSION}"
    async with made_once(prefix, "Fetching PostgreSQL and Redis") as missing:
        if missing:
            await install_programs([f"postgresql {VERSION}.*", "redis-server"], prefix)
    return prefix / "bin"


@contextlib.asynccontextmanager
async def postgres(programs: Path, port: int, kept_in: Path, log: Path) -> AsyncIterator[Process]:
    """Serves a copy of the data in `kept_in`, which the substitute user may not reach, and puts it back."""
    user = _SUBSTITUTE_USER
    with tempfile.TemporaryDirectory(prefix="moorage-") as scratch:
        data = Path(scratch) / "data"
        if kept_in.exists():
            shutil.copytree(kept_in, data)
        if user:
            for path in (Path(scratch), *Path(scratch).rglob("*")):
                os.chown(path, _NOBODY, _NOBODY)
        if not kept_in.exists():
            options = ("-U", USER, "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
            await Process("initdb", [programs / "initdb", "-D", data, *options], log, user=user).run()
        settings = [f"--{name}={value}" for name, value in (_FAST_AND_LOCAL | {"port": str(port)}).items()]
        server = Process("postgres", [programs / "postgres", "-D", data, *settings], log, user=user)

        async def accepts_connections() -> bool:
            server.require_running()
            with contextlib.suppress(SandboxError):
                await Process("pg_isready", [programs / "pg_isready", "-h", LOOPBACK, "-p", str(port)], log).run()
                return True
            return False

        server.start()
        try:
            await until(accepts_connections, "PostgreSQL to start", 60)
            yield server
        finally:
            if await server.stop(how=signal.SIGINT) == 0:
                shutil.rmtree(kept_in, ignore_errors=True)
                shutil.copytree(data, kept_in)


def redis(programs: Path, port: int, directory: Path) -> Process:
    options = ("--bind", LOOPBACK, "--port", str(port), "--save", "", "--dir", directory)
    return Process("redis", [programs / "redis-server", *options], directory / "redis.log")
