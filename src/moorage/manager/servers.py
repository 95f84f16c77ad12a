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
from aiohttp.typedefs import Handler, Middleware
from prometheus_client import CollectorRegistry, generate_latest

from moorage.base.failure import Failure
from moorage.kube.client import Client
from moorage.manager import tls, webhooks
from moorage.manager.access import MetricsAuthorizer
from moorage.manager.auditor import Auditor
from moorage.manager.manager import Manager
from moorage.manager.metrics import registry_for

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
    shutdown_delay: float = 0
    """How long the webhooks go on answering once the operator has stopped."""
    certificate: Path = CERTIFICATES / "tls.crt"
    key: Path = CERTIFICATES / "tls.key"
    policy: tls.Policy = field(default_factory=tls.Policy)


@contextlib.asynccontextmanager
async def opened(ports: Ports, client: Client, operator: Manager) -> AsyncIterator[None]:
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
            reviews = webhooks.application(client, operator.settings.network_scope)
            reviews.middlewares.insert(0, _closing_connections_on_stop(operator))
            await serve("webhooks", ports.webhooks, reviews, secure)
        if ports.diagnostics:
            auditor = Auditor(client, operator)
            authorizer = None if ports.insecure_diagnostics else MetricsAuthorizer(client)
            app = _diagnostics(registry_for(client, operator, auditor), authorizer)
            await serve(
                "metrics", ports.diagnostics, app, tls.with_own_certificate(ports.policy) if authorizer else None
            )
            if ports.audit_period:
                stack.callback(asyncio.create_task(auditor.run(ports.audit_period)).cancel)
        # Last, so that no probe passes before the webhooks answer.
        if ports.health:
            await serve("health", ports.health, _health(operator), None)
        yield
        if ports.webhooks:
            await asyncio.sleep(ports.shutdown_delay)


def _closing_connections_on_stop(operator: Manager) -> Middleware:
    """Return what ends each connection with its next answer, once the operator is stopping.

    The API server goes on using its open connections to a pod that has left the Service. A call that it sent on one
    just as the pod closed it would fail.
    """

    @web.middleware
    async def answer(request: web.Request, handler: Handler) -> web.StreamResponse:
        response = await handler(request)
        if operator.is_stopping:
            response.force_close()
        return response

    return answer


def _health(operator: Manager) -> web.Application:
    async def alive(_: web.Request) -> web.Response:
        if reason := operator.reason_to_restart:
            log.warning("failing the liveness probe, to be restarted", cause=reason)
        return web.Response(status=503 if reason else 200, text=f"{reason or 'ok'}\n")

    async def ready(_: web.Request) -> web.Response:
        return web.Response(text="ok\n") if operator.ready else web.Response(status=503, text="starting or stopping\n")

    app = web.Application()
    app.add_routes([web.get("/healthz", alive), web.get("/readyz", ready)])
    return app


def _diagnostics(registry: CollectorRegistry, authorizer: MetricsAuthorizer | None) -> web.Application:
    async def metrics(request: web.Request) -> web.Response:
        if authorizer:
            await authorizer.admit(request)
        return web.Response(body=generate_latest(registry), headers={"Content-Type": _TEXT_FORMAT})

    app = web.Application()
    app.add_routes([web.get("/metrics", metrics)])
    return app
