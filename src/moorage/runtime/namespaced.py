"""A cache of one kind that the operator may read in some namespaces only."""

from collections.abc import Collection, Iterator
from typing import Generic, TypeVar

from moorage.kube.objects import KubeObject, Resource
from moorage.runtime.informer import Informer, SharedInformers

T = TypeVar("T", bound=KubeObject)


class NamespacedInformers(Generic[T]):
    """An informer for each of the namespaces. If they are None, one informer covers them all."""

    def __init__(
        self, shared: SharedInformers, resource: Resource[T], label: str, namespaces: Collection[str] | None
    ) -> None:
        self._by_namespace = {
            each: shared.of(resource, label, each) for each in ([""] if namespaces is None else namespaces)
        }
        self.informers = list(self._by_namespace.values())

    def within(self, namespace: str) -> Informer[T] | None:
        """Return the informer that covers the namespace, if one does."""
        return self._by_namespace.get(namespace) or self._by_namespace.get("")

    def get(self, namespace: str, name: str) -> T | None:
        informer = self.within(namespace)
        return informer.get(namespace, name) if informer else None

    def __iter__(self) -> Iterator[T]:
        return (each for informer in self.informers for each in informer)
