"""The format of a replica's state file: lines of JSON, each compressed as a gzip member of its own.

The first lines hold all that the replica knew, and each later one what changed. gzip's checksum shows a line that is
torn or damaged. Reading stops there, and what came before is an earlier state.
"""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from moorage.api.records import AddressRecord, RecordState, Token
from moorage.kube.objects import Model, ObjectMeta
from moorage.records.known import Closure
from moorage.runtime.revisions import FormerCache, Revisions

FORMAT = 1
_RECORDS_IN_A_LINE = 500
_READ_SIZE = 1 << 14
_NO_RECORDS = msgspec.Raw(b"[]")


class Line(Model):
    format: int = 0
    installation: str = ""
    """The first line has these two."""
    records: msgspec.Raw = _NO_RECORDS
    """Those that are new or changed. They are decoded only when they are needed."""
    gone: list[str] = []
    """The UIDs of the records that no longer matter."""
    closures: list[Closure] | None = None
    """All of them, if any has changed."""
    caches: dict[str, Revisions] = {}
    leases: dict[str, int] = {}
    """The revision of the replica's Lease, by its name. Operators that share a folder may have different ones."""
    restored: str = ""
    """The evidence of a restore that was noticed. The records have yet to be written back."""
    settles_at: float = 0
    """Until when the pools are closed after a write-back, in seconds since 1970 by the API server's clock."""

    def encode(self) -> bytes:
        return gzip.compress(msgspec.json.encode(self) + b"\n", compresslevel=6, mtime=0)


def is_worth_saving(record: AddressRecord) -> bool:
    """Whether a write-back would use the record. Released tokens would otherwise fill the file for a day."""
    return record.state is not RecordState.RELEASED if isinstance(record, Token) else not record.is_pending


def encoded(records: Sequence[AddressRecord]) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode([_essentials(record) for record in records])) if records else _NO_RECORDS


def _essentials(record: AddressRecord) -> AddressRecord:
    """Leave out what a write-back makes anew, and the words of an outside system."""
    known, spec = record.metadata, record.spec
    if spec.outside:
        spec = replace(spec, outside=replace(spec.outside, failure=None))
    identity = known.name, "", known.uid, known.resource_version
    metadata = ObjectMeta(*identity, creation_timestamp=known.creation_timestamp, annotations=known.annotations)
    return AddressRecord(metadata, spec)


def whole_file(installation: str, records: Sequence[AddressRecord], last: Callable[[], Line]) -> Iterator[bytes]:
    """Yield a file piece by piece, so that it is never in memory at once."""
    yield Line(FORMAT, installation).encode()
    worth_saving = list(filter(is_worth_saving, records))
    for first in range(0, len(worth_saving), _RECORDS_IN_A_LINE):
        yield Line(records=encoded(worth_saving[first : first + _RECORDS_IN_A_LINE])).encode()
    yield last().encode()


class StateFile:
    """What a file says, as far as it can be read. One of another cluster or a later format says nothing."""

    def __init__(self, content: bytes, installation: str) -> None:
        self.caches: defaultdict[str, FormerCache] = defaultdict(FormerCache)
        self.leases: dict[str, int] = {}
        self.closures: list[Closure] = []
        self.restored, self.settles_at = "", 0.0
        length = 0
        for line, end in _lines(content):
            if not length and (line.format, line.installation) != (FORMAT, installation):
                break
            for name, changes in line.caches.items():
                self.caches[name].apply(changes)
            self.leases |= line.leases
            if line.closures is not None:
                self.closures = line.closures
            self.restored = line.restored or self.restored
            self.settles_at = line.settles_at or self.settles_at
            length = end
        self.readable = content[:length]

    def records(self, current: Mapping[str, AddressRecord]) -> list[AddressRecord]:
        """Return the records, the latest last. One that is unchanged in `current`, by UID, is that very object."""
        records: dict[str, AddressRecord] = {}
        for line, _ in _lines(self.readable):
            for uid in line.gone:
                records.pop(uid, None)
            for record in _decoded(line.records):
                same = current.get(record.uid)
                records[record.uid] = same if same and same.revision == record.revision else record
        return list(records.values())


def _decoded(records: msgspec.Raw) -> list[AddressRecord]:
    try:
        decoded = msgspec.json.decode(records, type=list[AddressRecord])
    except msgspec.DecodeError:
        return []
    return [record for record in decoded if record.metadata.resource_version.isdecimal()]


def _lines(content: bytes) -> Iterator[tuple[Line, int]]:
    """Yield each line with the offset of its end, up to the first that cannot be read."""
    offset = 0
    while offset < len(content):
        member, text = zlib.decompressobj(wbits=31), bytearray()
        try:
            while not member.eof and (piece := content[offset : offset + _READ_SIZE]):
                text += member.decompress(piece)
                offset += len(piece) - len(member.unused_data)
            if not member.eof:
                return
            line = msgspec.json.decode(text, type=Line)
        except (zlib.error, ValueError, msgspec.DecodeError):
            return
        yield line, offset
