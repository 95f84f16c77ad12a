"""Whether the time that `moorage import` takes is proportional to the number of rows."""

import random
import tempfile
import time
from ipaddress import IPv4Address
from pathlib import Path

from benchmarks import table
from moorage.sheets.columns import Flags
from moorage.sheets.importing import import_files

FEW, MANY = 5000, 50_000


def _cpu_a_row(folder: Path, rows: int) -> float:
    """Return microseconds. Start-up is left out, since it would favour the larger sheet."""
    hosts = [IPv4Address("10.0.0.0") + each for each in random.Random(1).sample(range(1, 1 << 24), rows)]
    lines = (f"{host}/8;Global;Active;host-{int(host):x}.example.org;Rack 7, Büro\r\n" for host in hosts)
    (path := folder / "hosts.csv").write_bytes(
        f"IP Address;VRF;Status;DNS name;Description\r\n{''.join(lines)}".encode()
    )
    started = time.process_time()
    imported = import_files([path], "default", Flags([], None))
    spent = time.process_time() - started
    if imported.text.count("addresses:") != rows:
        raise RuntimeError(f"not every row was imported: {imported.errors[:3]}")
    return spent / rows * 1e6


def measure(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        few, many = zip(*([_cpu_a_row(Path(folder), rows) for rows in (FEW, MANY)] for _ in range(runs)), strict=True)
    table.ratio(f"CPU to import a row, {MANY:,} rows against {FEW:,}", list(many), list(few), " µs", most=1.5)
