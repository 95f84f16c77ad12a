"""Runs `doctor`'s audit now and then, for the metrics."""

import asyncio

import structlog

from moorage.audit import Report
from moorage.audit.doctor import Doctor
from moorage.audit.read.live import Reader
from moorage.base import clock
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.manager.manager import Manager

log = structlog.get_logger()

_FIRST_AFTER_SECONDS = 60.0
"""Whatever waited for the operator is served first."""


class Auditor:
    def __init__(self, client: Client, operator: Manager) -> None:
        self._client = client
        self._operator = operator
        self.latest: tuple[float, Report] | None = None
        """With the time at which it was made."""

    async def run(self, period: float) -> None:
        await asyncio.sleep(min(period, _FIRST_AFTER_SECONDS))
        while True:
            if not self._operator.leads:
                self.latest = None
                await self._operator.leadership()
            try:
                await self._audit()
            except errors.KubeError as error:
                log.warning("the audit failed", cause=str(error))
            except Exception as error:  # an onlooker must not stop the operator
                log.error("the audit failed", exc_info=error)
            await asyncio.sleep(period)

    async def _audit(self) -> None:
        caches = [cache for controller in self._operator.controllers for cache in controller.informers]
        scope = self._operator.settings.network_scope
        reader = Reader(self._client, scope, caches=caches, may_read_secrets_in=self._has_listed_secrets_in)
        report = await Doctor(reader, placeholders=False, rights=False).report()
        known = {each.identity for each in self.latest[1].findings} if self.latest else set()
        for each in report.findings:
            if each.identity not in known:
                log.warning("audit finding", code=each.code, address=each.address, message=each.message, fix=each.fix)
        self.latest = clock.now(), report

    def _has_listed_secrets_in(self, namespace: str) -> bool:
        caches = (cache for controller in self._operator.controllers for cache in controller.secret_caches)
        return any(cache.has_listed(namespace) for cache in caches)
