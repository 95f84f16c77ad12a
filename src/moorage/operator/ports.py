"""The operator with its ports: health, metrics and webhooks. None is opened unless it is asked for."""

import asyncio
import contextlib
import os
import ssl
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import structlog
from aiohttp import web
from prometheus_client import CollectorRegistry, generate_latest

from moorage.failure import Failure
from moorage.kube import tls
from moorage.kube.client import Client
from moorage.operator import webhooks
from moorage.operator.access import Doorkeeper
from moorage.operator.auditor import Auditor
from moorage.operator.metrics import registry_for
from moorage.operator.operator import Operator
from moorage.pools.pool import NetworkScope

log = structlog.get_logger()

CERTIFICATES = Path("/tmp/k8s-webhook-server/serving-certs")
"""Where other providers look, and where tools that deploy them mount the Secret."""
_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


class Listener(NamedTuple):
    host: str
    """Empty for every interface."""
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Ports:
    health: Listener | None = None
    diagnostics: Listener | None = None
    insecure_diagnostics: bool = False
    audit_period: float = 600
    """0 for no audit."""
    webhooks: Listener | None = None
    certificate: Path = CERTIFICATES / "tls.crt"
    key: Path = CERTIFICATES / "tls.key"
    policy: tls.Policy = field(default_factory=tls.Policy)


@contextlib.asynccontextmanager
async def opened(ports: Ports, client: Client, operator: Operator, scope: NetworkScope) -> AsyncIterator[None]:
    async with contextlib.AsyncExitStack() as stack:

        async def serve(name: str, listener: Listener, app: web.Application, secure: ssl.SSLContext | None) -> None:
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            try:
                await web.TCPSite(runner, listener.host or None, listener.port, ssl_context=secure).start()
            except OSError as error:
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
                raise Failure(f"cannot serve {name} on {listener}: {cause}") from None
            log.info("listening", serves=name, address=str(listener))

        if ports.webhooks:
            secure = tls.reloading(ports.policy, ports.certificate, ports.key)
            await serve("webhooks", ports.webhooks, webhooks.application(client), secure)
        if ports.diagnostics:
            auditor = Auditor(client, operator, scope)
            doorkeeper = None if ports.insecure_diagnostics else Doorkeeper(client)
            app = _diagnostics(registry_for(client, operator, auditor), doorkeeper)
            await serve(
                "metrics", ports.diagnostics, app, tls.with_own_certificate(ports.policy) if doorkeeper else None
            )
            if ports.audit_period:
                stack.callback(asyncio.create_task(auditor.run(ports.audit_period)).cancel)
        # Last, so that no probe passes before the webhooks answer.
        if ports.health:
            await serve("health", ports.health, _health(operator), None)
        yield


def _health(operator: Operator) -> web.Application:
    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def ready(request: web.Request) -> web.Response:
        return await alive(request) if operator.ready else web.Response(status=503, text="starting or stopping\n")

    app = web.Application()
    app.add_routes([web.get("/healthz", alive), web.get("/readyz", ready)])
    return app


def _diagnostics(registry: CollectorRegistry, doorkeeper: Doorkeeper | None) -> web.Application:
    async def metrics(request: web.Request) -> web.Response:
        if doorkeeper:
            await doorkeeper.admit(request)
        return web.Response(body=generate_latest(registry), headers={"Content-Type": _TEXT_FORMAT})

    app = web.Application()
    app.add_routes([web.get("/metrics", metrics)])
    return app
