"""A real, stock NetBox.

Its lock file leaves out NetBox's documentation tools, and has `psycopg-binary` so that no compiler is needed.
"""

import contextlib
import json
import secrets
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

import aiohttp

from moorage.sandbox import postgres
from moorage.sandbox.environments import made_once, python_environment
from moorage.sandbox.processes import LOOPBACK, Process, free_port
from moorage.sandbox.rest import Rest

_TOKEN_KEY = "sandboxadmin"
_MANAGE = "import gc, sys; gc.set_threshold(200_000, 50, 50); from netbox.cli import main; sys.exit(main())"
_CREATE_ADMIN = """
import os
from users.models import Token, User
admin = User.objects.create_superuser("admin")
Token(user=admin, version=2, key=os.environ["KEY"], token=os.environ["TOKEN"]).save()
"""


class NetBox:
    admin: Rest

    def __init__(self, prefix: Path, directory: Path) -> None:
        self._prefix, self._directory = prefix, directory
        self._port = free_port()
        self.url = f"http://{LOOPBACK}:{self._port}"
        self.processes: list[Process] = []

    @classmethod
    async def prepare(cls) -> tuple[Path, Path]:
        """Install NetBox and migrate a database, unless that is done. Return the environment and the template."""
        prefix = await python_environment("netbox", "NetBox")
        template = prefix / f"template-{postgres.VERSION}"
        async with made_once(template, "Migrating NetBox's database, which takes minutes,") as missing:
            if missing:
                await cls(prefix, template)._create_database()
        return prefix, template

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, directory: Path) -> AsyncIterator["NetBox"]:
        """Run NetBox for the length of the block. Its data is kept in `directory`, and used again if it is there."""
        prefix, template = await cls.prepare()
        if not directory.exists():
            shutil.copytree(template, directory, ignore=shutil.ignore_patterns("*.log"))
        netbox = cls(prefix, directory)
        options = ("--bind", f"{LOOPBACK}:{netbox._port}", "--threads", "8", "--timeout", "0", "--no-control-socket")
        server = netbox._python("netbox", "-m", "gunicorn", "netbox.wsgi", *options, "--graceful-timeout", "1")
        async with netbox._databases(), aiohttp.ClientSession() as session:
            server.start()
            try:
                netbox.processes.append(server)
                netbox.admin = Rest(session, f"{netbox.url}/api", {"Authorization": f"Bearer {netbox.token}"})
                await netbox.admin.await_answer("/ipam/prefixes/", server)
                yield netbox
            finally:
                await server.stop()

    @property
    def token(self) -> str:
        """The administrator's API token."""
        return f"nbt_{_TOKEN_KEY}.{self._secret('token')}"

    def _secret(self, name: str) -> str:
        value: str = json.loads((self._directory / "secrets.json").read_text())[name]
        return value

    async def _create_database(self) -> None:
        values = {"token": secrets.token_hex(20), "key": secrets.token_hex(32), "pepper": secrets.token_hex(32)}
        (self._directory / "secrets.json").write_text(json.dumps(values))
        async with self._databases():
            await self._python("migrate", "-c", _MANAGE, "migrate", "--no-input").run()
            admin = {"KEY": _TOKEN_KEY, "TOKEN": values["token"]}
            await self._python("migrate", "-c", _MANAGE, "shell", "-v0", "-c", _CREATE_ADMIN, **admin).run()

    @contextlib.asynccontextmanager
    async def _databases(self) -> AsyncIterator[None]:
        programs, here = await postgres.database_programs(), self._directory
        postgres_port, redis_port = free_port(), free_port()
        self._configure(postgres_port, redis_port)
        redis = postgres.redis(programs, redis_port, here)
        redis.start()
        try:
            async with postgres.postgres(programs, postgres_port, here / "database", here / "postgres.log") as server:
                self.processes += [redis, server]
                yield
        finally:
            redis.kill()

    def _configure(self, postgres_port: int, redis_port: int) -> None:
        database = {"NAME": "postgres", "USER": postgres.USER, "HOST": LOOPBACK, "PORT": postgres_port}
        settings = {
            "ALLOWED_HOSTS": [LOOPBACK],
            "DATABASES": {"default": database | {"ENGINE": "django.db.backends.postgresql", "CONN_MAX_AGE": 300}},
            "REDIS": {
                use: {"HOST": LOOPBACK, "PORT": redis_port, "DATABASE": number}
                for number, use in enumerate(("tasks", "caching"))
            },
            "SECRET_KEY": self._secret("key"),
            "API_TOKEN_PEPPERS": {1: self._secret("pepper")},
            # Each of these would call out to the internet.
            "ISOLATED_DEPLOYMENT": True,
            "CENSUS_REPORTING_ENABLED": False,
            "RELEASE_CHECK_URL": None,
            "COPILOT_ENABLED": False,
        }
        for folder in ("conf", "media", "reports", "scripts"):
            (self._directory / folder).mkdir(exist_ok=True)
        lines = (f"{name} = {value!r}\n" for name, value in settings.items())
        (self._directory / "conf" / "configuration.py").write_text("".join(lines))

    def _python(self, name: str, *arguments: str, **environment: str) -> Process:
        command: list[str | Path] = [self._prefix / "bin" / "python", "-I", *arguments]
        environment["NETBOX_ROOT"] = str(self._directory)
        return Process(name, command, self._directory / f"{name}.log", environment)
