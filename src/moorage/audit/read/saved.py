"""Making a snapshot from saved objects."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from moorage.addresses import AddressError
from moorage.api.claims import Address
from moorage.api.in_cluster import FORMER_POOLS, FormerInClusterIPPool
from moorage.api.metal3_data import RenderedSecret
from moorage.api.placeholders import CONFIG_MAP, SUFFIX
from moorage.api.records import AddressRecord
from moorage.audit import kinds
from moorage.audit.read.gaps import Gap, Unread
from moorage.audit.read.live import Progress
from moorage.audit.read.placeholders import Fillable, StoredPlaceholder
from moorage.audit.read.snapshot import Snapshot
from moorage.files import Document, OverLimit, Source, Unreadable, documents_in, losses_in
from moorage.files.yaml_text import TOO_DEEP, VARIABLE, unfilled
from moorage.kube.objects import Kind, KubeObject, ObjectKey
from moorage.pools.pool import NetworkScope

_FORMER = {(resource.api_version, resource.kind) for resource in FORMER_POOLS}
_NAMES = {kind.name for kind in (*kinds.CORE, *kinds.CONSUMERS)}
_MASK = re.compile(rb'\*\*|REDACTED|HIDDEN|"<[^"]*>|"x-ipv[46]-|[0-9x]\.x{1,3}["/.]')
_MOST_NAMED = 20
_WRITTEN_BY_CLUSTERCTL = re.compile(r"[A-Z]\w*_[-a-z0-9]*_[^_]+\.yaml")


def read_snapshot(found: Iterable[Source], scope: NetworkScope, progress: Progress = lambda _: None) -> Snapshot:
    """Return the snapshot in these files. It counts as taken when the last of them was saved."""
    collector, names = _Collector(), []
    for source in found:
        progress(f"Reading {source.name}")
        collector.read(source)
        names.append(source.name)
    if not collector.saved_at:
        nothing = "there are no Kubernetes objects here; save them with -o yaml or -o json"
        raise next(iter(collector.passed_over), None) or Unreadable(", ".join(names[:3]), nothing)

    objects = {kind: [kept for kept, _ in by_name.values()] for kind, by_name in collector.objects.items()}
    secrets = objects.pop(kinds.SECRET, [])
    snapshot = Snapshot(objects, collector.unread, scope)
    snapshot.secrets = {secret.object_key: secret for secret in secrets}
    opted_in = snapshot.filled_namespaces
    snapshot.placeholders = [
        stored
        for stored in collector.placeholders
        if stored.kind != CONFIG_MAP or stored.metadata.namespace in opted_in
    ]
    snapshot.is_from_files, snapshot.taken_at = True, max(collector.saved_at.values())
    snapshot.is_from_move = all(_WRITTEN_BY_CLUSTERCTL.fullmatch(Path(name).name) for name in collector.saved_at)
    snapshot.unread_files = [str(error) for error in collector.passed_over[:_MOST_NAMED]]
    if more := len(collector.passed_over[_MOST_NAMED:]):
        snapshot.unread_files.append(f"{more} more files or objects that cannot be read")
    snapshot.remarks += snapshot.unread_files
    if {*objects, *snapshot.unread}.isdisjoint((*kinds.CLAIMS.values(), *kinds.ADDRESSES.values())):
        snapshot.remarks.append("Claims and addresses: the input has none")
    return snapshot


class _Collector:
    def __init__(self) -> None:
        self.objects: defaultdict[Kind, dict[ObjectKey, tuple[Any, str]]] = defaultdict(dict)
        self.placeholders: list[StoredPlaceholder] = []
        self.saved_at: dict[str, float] = {}
        """For each file that has objects."""
        self.passed_over: list[Unreadable] = []
        self.unread: dict[Kind, Gap] = {}
        """The kinds of which some objects may have been passed over."""
        self._kinds: dict[tuple[str, str], Kind] = {}

    def read(self, source: Source) -> None:
        """Add the file's objects. What cannot be read is fatal only in a file that the user named."""
        try:
            documents = documents_in(source)
        except Unreadable as error:
            self._pass_over(source, error, _kinds_in(source))
            return
        if documents:
            self.saved_at[source.name] = source.saved_at
        for each in losses_in(documents):
            lost = _kinds_in(Source(source.name, each.lost_in.encode(), 0))
            self._note(source, Unreadable(source.name, each.message, each.line), lost)
        try:
            for document in documents:
                self._add(document, source)
            if source.has(SUFFIX):
                self._search(documents)
        except RecursionError:
            self._pass_over(source, OverLimit(source.name, TOO_DEEP), _kinds_in(source))

    def _search(self, documents: list[Document]) -> None:
        for document in documents:
            if document.content is None:
                continue
            content = (
                document.content if isinstance(document.content, msgspec.Raw) else msgspec.json.encode(document.content)
            )
            with contextlib.suppress(msgspec.ValidationError):  # its metadata is not that of a stored object
                found = msgspec.json.decode(content, type=Fillable).placeholder(Kind(document.group, document.kind))
                self.placeholders += filter(None, [found])

    def _pass_over(self, source: Source, error: Unreadable, lost: Iterable[Kind]) -> None:
        if source.is_stopped_by(error):
            raise error from None
        self._note(source, error, lost)

    def _note(self, source: Source, error: Unreadable, lost: Iterable[Kind]) -> None:
        self.passed_over.append(Unreadable(source.name, error.cause, error.line))  # a traceback would keep the file
        for kind in lost:
            cause = f"objects of the kind {kind.name} may be in {source.name}, which is broken"
            self.unread.setdefault(kind, Unread(cause))

    def _add(self, document: Document, source: Source) -> None:
        spelt = document.api_version, document.kind
        kind = self._kinds.get(spelt) or self._kinds.setdefault(spelt, Kind(document.group, document.kind))
        if document.content is None:
            self.objects.setdefault(kind, {})
        elif model := kinds.model_of(kind):
            try:
                read: KubeObject
                if spelt in _FORMER:
                    read = document.read_as(FormerInClusterIPPool).converted()
                elif kind in kinds.OUTSIDE_POOLS:  # decoding would leave a null or 24.0 in its free-form spec
                    read = msgspec.convert(document.fields, model)
                else:
                    read = document.read_as(model)
            except (msgspec.ValidationError, AddressError) as error:
                variable = VARIABLE.search(str(document.fields.get("spec")))
                cause = f"{_label(document)} cannot be read: {unfilled(variable[0]) if variable else error}"
                self._pass_over(source, Unreadable(source.name, cause, _line(document)), [kind])
                return
            if _is_redacted(kind, read):
                cause = f"the addresses of {_label(document)} in {source.name} are redacted"
                self.unread.setdefault(kind, Unread(cause))
            else:
                self._keep(kind, read, source.name)
        elif document.kind in _NAMES and document.api_version in ("", "v1"):
            cause = f"{_label(document)} has no apiVersion, so its kind is ambiguous"
            lost = [known for known in kinds.MODELS if known.name == document.kind]
            self._pass_over(source, Unreadable(source.name, cause, _line(document)), lost)
        else:
            # It can only be somebody's owner, or a rendered Secret. Nothing is lost if it is neither.
            with contextlib.suppress(msgspec.ValidationError):
                unrelated = document.read_as(RenderedSecret if kind == kinds.SECRET else KubeObject)
                self.objects[kind][unrelated.object_key] = unrelated, source.name

    def _keep(self, kind: Kind, read: KubeObject, source: str) -> None:
        """Keep the newest version of an object, since dumps may overlap. Refuse two different objects of one name."""
        by_name, metadata = self.objects[kind], read.metadata
        earlier, where = by_name.setdefault((metadata.namespace, metadata.name), (read, source))
        if earlier is read or earlier == read:
            return
        versions = [other.metadata.resource_version for other in (earlier, read)]
        if earlier.uid != read.uid or not all(map(str.isdecimal, versions)):
            cause = f"{kind.name} {read.namespace}/{read.name} differs from the one in {where}, which is ambiguous"
            raise Unreadable(source, f"{cause}; audit one cluster and one moment at a time")
        if read.revision > earlier.revision:
            by_name[read.object_key] = read, source


def _kinds_in(source: Source) -> list[Kind]:
    return [kind for kind in (*kinds.MODELS, kinds.SECRET) if source.mentions(kind.name)]


def _is_redacted(kind: Kind, read: Any) -> bool:
    """Whether the tool that made a support bundle has masked the addresses of a pool, an IPAddress or a record."""
    has_ranges = kind in kinds.POOLS and kind not in kinds.OUTSIDE_POOLS
    lacks_its_address = isinstance(read, (Address, AddressRecord)) and read.block is None
    return (has_ranges or lacks_its_address) and bool(_MASK.search(msgspec.json.encode(read.spec)))


def _label(document: Document) -> str:
    metadata = document.fields.get("metadata")
    return f"{document.kind} {metadata.get('name', '') if isinstance(metadata, dict) else ''}".strip()


def _line(document: Document) -> int | None:
    return document.lines[()] if document.lines else None
