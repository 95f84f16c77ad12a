"""What an audit reports."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import msgspec

from moorage.addresses import Block
from moorage.api import metal3_data
from moorage.api.providers import INVENTORY
from moorage.api.records import AddressRecord, Token
from moorage.audit import kinds
from moorage.audit.remedies import Remedy
from moorage.consumers.uses import Use
from moorage.kube.objects import Json, Kind, KubeObject, OwnerReference
from moorage.pools.pool import Pool

_KIND_OF = {model: kind for kind, model in kinds.MODELS.items() if kind not in kinds.POOLS} | {Token: kinds.RECORD}
_USERS = {kind.name: kind for kind in (kinds.CLUSTER, kinds.MACHINE, kinds.SET, metal3_data.DATA)}


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Subject(msgspec.Struct, frozen=True, order=True, rename="camel"):
    """An object in the cluster, or with no group a resource in an outside system."""

    api_group: str
    kind: str
    namespace: str
    name: str
    uid: str

    @classmethod
    def of(cls, named: KubeObject | Pool, kind: Kind | None = None) -> "Subject":
        if isinstance(named, Pool):
            return cls(*named.key, named.object.uid)
        return cls(*(kind or _KIND_OF[type(named)]), named.namespace, named.name, named.uid)

    @classmethod
    def of_use(cls, use: Use) -> "Subject":
        """Return the Cluster, Machine, set or Metal3Data that shows the use."""
        return cls(*_USERS[use.kind], use.namespace, use.name, use.uid)

    @classmethod
    def of_owner(cls, reference: OwnerReference, namespace: str) -> "Subject":
        return cls(*reference.group_kind, namespace, reference.name, reference.uid)

    @property
    def group_kind(self) -> Kind:
        return Kind(self.api_group, self.kind)

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


Chain = tuple[Subject, ...]
"""Objects of which each owns or holds its neighbour."""


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    address: str | None
    objects: tuple[Subject, ...]
    message: str
    fix: str
    remedy: Remedy | None = None
    namespace: str = ""
    """The namespace that the finding concerns, if none of its objects is in it."""
    is_expected: bool = False
    """Whether this is no problem, so that it is not reported. `repair` still acts on it if a person names it."""

    @property
    def identity(self) -> tuple[str, str | None, frozenset[Subject]]:
        """A key that two findings share only if they are about the very same objects."""
        return self.code, self.address, frozenset(self.objects)

    def concerns(self, namespace: str) -> bool:
        # An entry of clusterctl's inventory is about the whole cluster.
        places = (subject.namespace for subject in self.objects if subject.group_kind != INVENTORY.group_kind)
        namespaces = {self.namespace, *places} - {""}
        return not namespace or not namespaces or namespace in namespaces

    def to_json(self) -> Json:
        names = ("code", "severity", "address", "objects", "message", "fix")
        return {name: msgspec.to_builtins(getattr(self, name)) for name in names}

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def finding(
    code: str,
    severity: Severity,
    block: Block | None,
    about: Sequence[KubeObject | Pool | None],
    said: str,
    fix: str,
    remedy: Remedy | None = None,
) -> Finding:
    """Build a finding. Its message is the name of the first object, followed by `said`."""
    subjects = tuple(dict.fromkeys(Subject.of(named) for named in about if named is not None))
    namespace = next((named.claim.namespace for named in about if isinstance(named, AddressRecord)), "")
    return Finding(code, severity, block and str(block), subjects, f"{subjects[0]} {said}", fix, remedy, namespace)


def some_of(items: Iterable[object], most: int = 3) -> str:
    """Name the first few items, and count the rest."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


Results = Iterator[Finding | str]
"""What a check yields: findings, and texts that say what could not be checked."""


def findings_among(results: Iterable[Finding | str]) -> list[Finding]:
    """Return each distinct finding once, errors first."""
    findings = {result.identity: result for result in results if isinstance(result, Finding)}
    return sorted(
        findings.values(), key=lambda found: (found.severity is not Severity.ERROR, found.code, found.objects)
    )


@dataclass(frozen=True)
class Report:
    cluster: str | None
    """The UID of the `kube-system` namespace."""
    findings: list[Finding]
    skipped: list[str]
    unread: frozenset[Kind] = frozenset()
    expected: tuple[Finding, ...] = ()
    """What is no problem, and is left out of every output."""
    peers: tuple[str, ...] = ()
    """The other management clusters that it was compared with."""

    @property
    def has_errors(self) -> bool:
        return any(found.severity is Severity.ERROR for found in self.findings)

    @property
    def tally(self) -> str:
        if not self.findings:
            return "No problems found in what could be read." if self.unread else "No problems found."
        counts = Counter(found.severity for found in self.findings)
        parts = (f"{counts[severity]:,} {severity}{'' if counts[severity] == 1 else 's'}" for severity in Severity)
        return ", ".join(parts) + "."

    def to_json(self) -> Json:
        findings = [found.to_json() for found in self.findings]
        return {"cluster": self.cluster, "peers": list(self.peers), "findings": findings, "skipped": self.skipped}
