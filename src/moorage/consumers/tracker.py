"""Follows the addresses that the cluster shows to be in use, and the networks in which each use counts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from moorage.api.claims import Address, Claim
from moorage.api.metal3_data import Metal3Data
from moorage.api.references import PoolKey
from moorage.consumers import uses
from moorage.consumers.caches import ConsumerCaches
from moorage.consumers.uses import Use
from moorage.pools.installed import Installed
from moorage.pools.pool import Pool
from moorage.runtime.index import index_of
from moorage.runtime.informer import Informer, SharedInformers
from moorage.runtime.watches import Feed, always, changed, watch


class CountedUse(NamedTuple):
    network: str
    use: Use


class UseTracker:
    def __init__(
        self,
        informers: SharedInformers,
        installed: Installed,
        consumers: ConsumerCaches,
        pools: Mapping[PoolKey, Pool],
        labels_of: Callable[[str], Mapping[str, str] | None],
    ) -> None:
        self.changes: Feed[CountedUse] = Feed()
        self.addresses = list(map(informers.of, installed.uses.addresses))
        """Of every dialect. Those of other providers' pools are uses."""
        self._installed, self._consumers, self._pools, self._labels_of = installed, consumers, pools, labels_of
        self._uses: dict[str, dict[str, tuple[Use, ...]]] = {}
        """By namespace, and then by the UID of the object that shows them."""
        self._networks: dict[str, set[str]] = {}
        claims = [informers.of(dialect.claims) for dialect in installed.dialects]
        self._claims_by_shared_pool = index_of(claims, _tenant_of_a_shared_pool)
        self._showing: list[Informer[Any]] = [*consumers.machines, *consumers.sets, *self.addresses]
        self._showing += [*consumers.clusters, *consumers.metal3_data]

        for informer in self._showing:
            informer.on_change.append(self._changed)
        for informer in claims:
            informer.on_change.append(self._claim_changed)
        watch(
            consumers.rendered_secrets.informers,
            always,
            lambda secret: [data.object_key for data in consumers.data_naming(secret)],
            self._read_again,
        )
        watch(
            consumers.data_templates,
            changed(lambda template: template.spec),
            lambda template: [data.object_key for data in consumers.data_by_template[template.object_key]],
            self._read_again,
        )

    def shown_by(self, namespace: str, uid: str) -> tuple[Use, ...]:
        return self._uses.get(namespace, {}).get(uid, ())

    def counted_in(self, namespace: str, network: str) -> Iterable[Use]:
        return self._all_in(namespace) if network in self._networks.get(namespace, ()) else ()

    def pool_edited(self, key: PoolKey) -> None:
        for namespace in [key.namespace] if key.namespace else list(self._uses):
            self.refile(namespace)

    def refile(self, namespace: str) -> None:
        """Move a namespace's uses to the networks in which they count now."""
        if namespace not in self._uses:
            return
        before, after = self._networks[namespace], self._networks_of(namespace)
        self._networks[namespace] = after
        if before != after:
            self._emit(sorted(after - before), self._all_in(namespace), ())
            self._emit(sorted(before - after), (), self._all_in(namespace))

    def rebuilt(self) -> Iterator[CountedUse]:
        """Yield every use, worked out from the informers alone."""
        for subject in (subject for informer in self._showing for subject in informer):
            for use in self._read(subject):
                yield from (CountedUse(network, use) for network in self._networks_of(use.namespace))

    def _all_in(self, namespace: str) -> list[Use]:
        return [use for shown in self._uses[namespace].values() for use in shown]

    def _read(self, subject: Any) -> tuple[Use, ...]:
        if isinstance(subject, Metal3Data):
            return tuple(uses.uses_of_data(subject, self._consumers.rendered_by(subject).values()))
        return () if isinstance(subject, Address) and self._installed.serves(subject) else tuple(uses.uses_of(subject))

    def _read_again(self, key: tuple[str, str]) -> None:
        data = self._consumers.metal3_data[0].get(*key)
        self._changed(data, data)

    def _changed(self, old: Any, new: Any) -> None:
        namespace, uid = (new or old).namespace, (new or old).uid
        before, after = self.shown_by(namespace, uid), self._read(new) if new else ()
        if before == after:
            return
        if namespace not in self._uses:
            self._uses[namespace], self._networks[namespace] = {}, self._networks_of(namespace)
        self._uses[namespace][uid] = after
        added, removed = [use for use in after if use not in before], [use for use in before if use not in after]
        self._emit(sorted(self._networks[namespace]), added, removed)
        if not after:
            del self._uses[namespace][uid]
        if not self._uses[namespace]:
            del self._uses[namespace], self._networks[namespace]

    def _emit(self, networks: list[str], added: Iterable[Use], removed: Iterable[Use]) -> None:
        # Added first, so that an address which stays in use is never free in between.
        for network in networks:
            for use in added:
                self.changes.emit(None, CountedUse(network, use))
            for use in removed:
                self.changes.emit(CountedUse(network, use), None)

    def _claim_changed(self, old: Claim | None, new: Claim | None) -> None:
        """Refile a namespace's uses when it begins or ceases to claim from a shared pool, or to hold part of one."""
        is_repointed = (old and old.named_pool) != (new and new.named_pool)
        for claim in filter(None, (old, new)):
            if (pool := self._pools.get(claim.named_pool)) and pool.key.is_cluster_scoped:
                is_alone = self._claims_by_shared_pool.count((claim.namespace, pool.key)) <= 1
                if (is_repointed and is_alone) or pool.limits.excludes(self._labels_of(claim.namespace)):
                    self.refile(claim.namespace)

    def _networks_of(self, namespace: str) -> set[str]:
        claims, labels = self._claims_by_shared_pool, self._labels_of(namespace)
        return uses.networks_of(namespace, labels, self._pools.values(), lambda pool: claims[namespace, pool])


def _tenant_of_a_shared_pool(claim: Claim) -> tuple[str, PoolKey] | None:
    return (claim.namespace, claim.named_pool) if claim.named_pool.is_cluster_scoped else None
