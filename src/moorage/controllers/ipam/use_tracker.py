"""Keeps the allocation index in step with the addresses that the cluster shows to be in use."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from moorage.api.claims import Address, Claim
from moorage.api.metal3_data import Metal3Data, Metal3DataTemplate, RenderedSecret
from moorage.api.references import PoolKey
from moorage.consumers import uses
from moorage.consumers.uses import Use
from moorage.controllers.ipam.allocation_index import Entry
from moorage.controllers.ipam.listers import Listers
from moorage.pools.pool import Pool


class UseTracker:
    """A part of the state. Each use has one entry for each network in which its namespace's uses count."""

    def __init__(
        self, listers: Listers, pools: Mapping[PoolKey, Pool], replace: Callable[[Entry | None, Entry | None], None]
    ) -> None:
        self._listers, self._pools, self._replace = listers, pools, replace
        self._uses: dict[str, dict[str, tuple[Use, ...]]] = {}
        """By namespace, and then by the UID of the object that shows them."""
        self._networks: dict[str, set[str]] = {}
        for informer in (*listers.showing_uses, *listers.metal3_data):
            informer.on_change.append(self._changed)
        listers.rendered_secrets.on_change(self._secret_changed)
        for templates in listers.data_templates:
            templates.on_change.append(self._template_changed)
        for claims in listers.claims.values():
            claims.on_change.append(self._claim_changed)

    def of(self, namespace: str, uid: str) -> tuple[Use, ...]:
        return self._uses.get(namespace, {}).get(uid, ())

    def counted_in(self, namespace: str, network: str) -> Iterator[Use]:
        if network in self._networks.get(namespace, ()):
            yield from (use for each in self._uses[namespace].values() for use in each)

    def pool_edited(self, key: PoolKey) -> None:
        for namespace in [key.namespace] if key.namespace else list(self._uses):
            self.refile(namespace)

    def rebuilt_entries(self) -> Iterator[Entry]:
        """Yield what the index should have, worked out from the informers alone."""
        for informer in (*self._listers.showing_uses, *self._listers.metal3_data):
            for use in (use for each in informer for use in self._shown_by(each)):
                yield from (Entry(network, use.block, use) for network in self._networks_of(use.namespace))

    def _shown_by(self, each: Any) -> tuple[Use, ...]:
        listers = self._listers
        if isinstance(each, Metal3Data):
            return tuple(uses.uses_of_data(each, listers.rendered_by(each).values()))
        return () if isinstance(each, Address) and listers.serves(each) else tuple(uses.uses_of(each))

    def _changed(self, old: Any, new: Any) -> None:
        namespace, uid = (new or old).namespace, (new or old).uid
        before, after = self.of(namespace, uid), self._shown_by(new) if new else ()
        if before == after:
            return
        if namespace not in self._uses:
            self._uses[namespace], self._networks[namespace] = {}, self._networks_of(namespace)
        self._uses[namespace][uid] = after
        # Added first, so that an address which stays in use is never free in between.
        for network in self._networks[namespace]:
            for use in (each for each in after if each not in before):
                self._replace(None, Entry(network, use.block, use))
            for use in (each for each in before if each not in after):
                self._replace(Entry(network, use.block, use), None)
        if not after:
            del self._uses[namespace][uid]
        if not self._uses[namespace]:
            del self._uses[namespace], self._networks[namespace]

    def _secret_changed(self, old: RenderedSecret | None, new: RenderedSecret | None) -> None:
        for secret in filter(None, [new or old]):
            for data in self._listers.data_naming(secret):
                self._changed(data, data)

    def _template_changed(self, old: Metal3DataTemplate | None, new: Metal3DataTemplate | None) -> None:
        for template in filter(None, [new or old]):
            if not (old and new and old.spec == new.spec):
                for data in self._listers.data_by_template[template.object_key]:
                    self._changed(data, data)

    def _claim_changed(self, old: Claim | None, new: Claim | None) -> None:
        """Refile a namespace's uses when it begins or ceases to claim from a shared pool, or to hold part of one."""
        is_repointed = (old and old.named_pool) != (new and new.named_pool)
        for claim in filter(None, (old, new)):
            if (pool := self._pools.get(claim.named_pool)) and pool.key.is_cluster_scoped:
                is_alone = self._listers.claims_by_shared_pool.count((claim.namespace, pool.key)) <= 1
                if (is_repointed and is_alone) or pool.limits.excludes(self._listers.labels_of(claim.namespace)):
                    self.refile(claim.namespace)

    def refile(self, namespace: str) -> None:
        """Move a namespace's uses to the networks in which they count now."""
        if namespace in self._uses:
            before, after = self._networks[namespace], self._networks_of(namespace)
            self._networks[namespace] = after
            for use in (use for each in self._uses[namespace].values() for use in each) if before != after else ():
                for network in after - before:
                    self._replace(None, Entry(network, use.block, use))
                for network in before - after:
                    self._replace(Entry(network, use.block, use), None)

    def _networks_of(self, namespace: str) -> set[str]:
        claims, labels = self._listers.claims_by_shared_pool, self._listers.labels_of(namespace)
        return uses.networks_of(namespace, labels, self._pools.values(), lambda pool: claims[namespace, pool])
