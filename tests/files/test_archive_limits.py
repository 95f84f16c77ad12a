"""Small archives that unpack to too much are refused in one line, by a process with little memory and time."""

import bz2
import gzip
import io
import json
import lzma
import resource
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

import pytest

from moorage.files import OverLimit, archives, sources
from tests.support.saved import as_json, pool

GIB, PIECE = 1 << 30, 1 << 24
POOL = json.dumps(pool()).encode()


def repeated(compress, size, piece=b" " * PIECE):
    """Streams that follow each other count as one, so one piece is compressed, and copied."""
    return compress(piece) * (size // len(piece))


def tar_header(size, kind=tarfile.REGTYPE, name="a.yaml"):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


def tar_of(size, kind=tarfile.REGTYPE, name="a.yaml", compress=gzip.compress):
    return compress(tar_header(size, kind, name)) + repeated(compress, size)


def sparse_map():
    header = bytearray(tar_header(0, tarfile.GNUTYPE_SPARSE))
    header[482], header[148:156] = 1, b" " * 8
    header[148:156] = b"%06o\0 " % sum(header)
    return gzip.compress(header) + repeated(gzip.compress, 3 * GIB, (b"00000000001\0" * 42 + b"\1" * 8) * (1 << 15))


def zip_of(method, packed, size):
    """One member that is compressed already, and says that it has this size."""
    with zipfile.ZipFile(stored := io.BytesIO(), "w") as archive:
        archive.writestr("a.yaml", packed)
    raw = bytearray(stored.getvalue())
    for start in 8, raw.rindex(b"PK\1\2") + 10:
        struct.pack_into("<H", raw, start, method)
        struct.pack_into("<I", raw, start + 14, size)
    return bytes(raw)


def one_bzip2_stream(blocks):
    """A stream of many equal blocks. They are not aligned to bytes, so they are joined as bits."""
    one = bz2.compress(b" " * PIECE)
    bits = f"{int.from_bytes(one):0{len(one) * 8}b}"
    whole = bits[:32] + bits[32 : bits.rindex(f"{0x177245385090:048b}")] * blocks
    return int(whole + "0" * (-len(whole) % 8), 2).to_bytes((len(whole) + 7) // 8)


def xz_with_a_large_dictionary():
    raw = bytearray(lzma.compress(POOL))
    raw[16] = 40  # 4 GiB
    raw[20:24] = struct.pack("<I", zlib.crc32(raw[12:20]))
    return bytes(raw)


def zip_of_many():
    one = zip_of(zipfile.ZIP_STORED, b"", 0)
    first, last = one.index(b"PK\1\2"), one.index(b"PK\5\6")
    entries, end = one[first:last] * 1_000_001, bytearray(one[last:])
    struct.pack_into("<I", end, 12, len(entries))
    return one[:first] + entries + end


CASES = {
    "bzip2 in a zip": (lambda: zip_of(zipfile.ZIP_BZIP2, one_bzip2_stream(200), 200 * PIECE), "limit of 1 GiB"),
    "bzip2 in a zip, with a false size": (lambda: zip_of(zipfile.ZIP_BZIP2, one_bzip2_stream(200), 99), "corrupt"),
    "a dictionary in a zip": (lambda: zip_of(zipfile.ZIP_LZMA, b"\t\4\5\0]" + b"\xff" * 4 + bytes(9), 9), "dictionary"),
    "a dictionary in xz": (xz_with_a_large_dictionary, "dictionary"),
    "a long name": (lambda: tar_of(3 * GIB, tarfile.GNUTYPE_LONGNAME), "a name or another header"),
    "a pax header": (lambda: tar_of(3 * GIB, tarfile.XHDTYPE), "a name or another header"),
    "a sparse map": (sparse_map, "a name or another header"),
    "a large member": (lambda: tar_of(3 * GIB), "limit of 1 GiB"),
    "large members": (lambda: tar_of(PIECE * 8) * 9, "limit of 1 GiB"),
    "large logs": (lambda: tar_of(5 * GIB, name="a.log", compress=bz2.compress), "for its size"),
    "one xz stream": (lambda: repeated(lzma.compress, 3 * GIB), "limit of 1 GiB"),
    "YAML in another encoding": (lambda: repeated(gzip.compress, PIECE * 17, b"\xe9" * PIECE), "256 MiB for YAML"),
    "an archive in an archive": (lambda: gzip.compress(repeated(gzip.compress, 3 * GIB)), "not text"),
    "a zip of many files": (zip_of_many, "1,000,000 files"),
}


def limit_the_process():
    resource.setrlimit(resource.RLIMIT_AS, (GIB, GIB))
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_an_archive_past_a_limit_is_refused_in_one_line(tmp_path, case):
    make, cause = CASES[case]
    (tmp_path / "archive").write_bytes(make())
    command = [sys.executable, "-m", "moorage", "doctor", "--from", tmp_path / "archive"]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_the_process, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.GNUTYPE_LONGNAME])
def test_every_header_of_a_tar_counts_as_a_file(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(archives, "MOST_MEMBERS", 1000)
    (tmp_path / "archive").write_bytes(tar_header(0, kind) * 1001)
    with pytest.raises(OverLimit, match="1,000 files"):
        next(sources([tmp_path / "archive"]))


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_within_the_limits_is_read(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
        archive.writestr("pool.json", POOL + b" " * 3_000_000)
    assert [each.raw.rstrip() for each in sources([tmp_path / "a.zip"])] == [POOL]


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_gives_long_names_and_times_in_each_format(tmp_path, form):
    name = f"{'größe' * 15}/{'b' * 60}.json"
    with tarfile.open(tmp_path / "a.tar", "w", format=form, pax_headers={"comment": "all"}) as archive:
        for each in (name, "short.json"):
            member = tarfile.TarInfo(each)
            member.size, member.mtime = len(POOL), 1234.5
            archive.addfile(member, io.BytesIO(POOL))
    found = [(each.name.partition(".tar/")[2], each.raw, each.saved_at) for each in sources([tmp_path / "a.tar"])]
    assert found == [(name, POOL, 1234), ("short.json", POOL, 1234)]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_one_compressed_file_of_several_streams_is_read(compress):
    (found,) = as_json("check", "-", stdin=compress(POOL[:50]) + compress(POOL[50:]))["manifests"]
    assert found["size"] == 254
