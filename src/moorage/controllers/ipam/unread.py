"""Finds the Metal3Data whose address is only in a Secret that the operator cannot read."""

from collections.abc import Callable, Iterable
from typing import Any

from moorage.api.metal3_data import Metal3Data
from moorage.consumers.caches import ConsumerCaches
from moorage.controllers.ipam.policy.rendered import pools_at_risk
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool
from moorage.runtime.watches import Source, always, deleted, watch


class UnreadRenderings:
    """It remembers which data it found accounted for, so that a bind does not look at all of them again."""

    def __init__(
        self,
        view: Callable[[], View],
        consumers: ConsumerCaches,
        holdings: Iterable[Source[Any]],
        definitions: Iterable[Source[Any]],
    ) -> None:
        """`holdings` are what can keep an address, and `definitions` what decides the pools that a data draws from."""
        self._view, self._consumers = view, consumers
        self._suspects: dict[str, dict[str, Metal3Data]] = {}
        """By namespace and UID. All of a namespace's data are suspects while it has no entry."""
        if consumers.metal3_data:
            consumers.metal3_data[0].on_change.append(self._data_changed)
            watch(holdings, deleted, lambda _: list(self._suspects), self._suspects.pop)
            watch(definitions, always, lambda _: list(self._suspects), self._suspects.pop)

    def from_pool(self, pool: Pool) -> tuple[Metal3Data, str | None] | None:
        """Return a data that has an unknown address of the pool, and what keeps its Secrets from being read."""
        secrets = self._consumers.rendered_secrets
        for namespace in sorted(secrets.unlisted):
            if namespace not in self._suspects:
                self._suspects[namespace] = {data.uid: data for data in self._consumers.data_in[namespace]}
            for data in list(self._suspects[namespace].values()):
                at_risk = self._pools_at_risk(data)
                if not at_risk:
                    del self._suspects[namespace][data.uid]
                elif any(other.key == pool.key or other.key in self._view().neighbours(pool) for other in at_risk):
                    return data, secrets.obstacle_in(namespace) or secrets.failure_in(namespace)
        return None

    def _pools_at_risk(self, data: Metal3Data) -> list[Pool]:
        template = self._consumers.template_of(data)
        if template is None or not data.is_ready or data.terminating:
            return []
        seen = self._consumers.rendered_by(data)
        unseen = (source for key, place, source in template.places if (key, place) not in seen)
        return [pool for source in unseen for pool in pools_at_risk(self._view(), data, source)]

    def _data_changed(self, old: Metal3Data | None, new: Metal3Data | None) -> None:
        if old and old.namespace in self._suspects:
            self._suspects[old.namespace].pop(old.uid, None)
        if new and new.namespace in self._suspects:
            self._suspects[new.namespace][new.uid] = new
