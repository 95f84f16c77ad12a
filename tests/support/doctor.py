"""Running doctor and repair, inside the test's process or as users do."""

import asyncio
import os
import subprocess
import sys

import msgspec
import yaml

from moorage.audit.checks.outside import BackendReader
from moorage.audit.doctor import Doctor
from moorage.audit.peers import PeerSource
from moorage.audit.read.live import Reader
from moorage.backends.endpoints import Endpoints
from moorage.repair import Backup, Repairer, SavedReport, carry_out, plan

MOORAGE = [sys.executable, "-m", "moorage"]


async def moorage(*arguments, stdin=None, **environment):
    command = [*MOORAGE, *map(str, arguments)]
    return await asyncio.to_thread(
        subprocess.run, command, input=stdin, capture_output=True, text=True, timeout=200, env=os.environ | environment
    )


def assert_one_line_failure(result, cause):
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1), result.stderr
    assert cause in result.stderr


def summary(report):
    return sorted((each.code, each.address or "") for each in report.findings)


def only(report, code):
    (found,) = [each for each in report.findings if each.code == code]
    return found


async def running_machine(user, name, address):
    """Create a Machine whose provider reports this address."""
    part = {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "VSphereMachine", "name": name}
    await user.machine(name, infrastructureRef=part)
    status = {"addresses": [{"type": "InternalIP", "address": address}]}
    return await user.patch("Machine", name, {"status": status}, "/status")


class Clinic:
    def __init__(self, client, backup):
        self.client, self.backup = client, Backup(backup)

    async def doctor(self, *, outside=False, namespace="", peers=(), **options):
        reader = Reader(self.client, namespace=namespace)
        backend_reader = BackendReader(reader, Endpoints.parse(["127.0.0.1"]), 30) if outside else None
        sources = [PeerSource(f"peer-{number}", Reader(peer.client).snapshot) for number, peer in enumerate(peers)]
        return await Doctor(reader, backend_reader=backend_reader, peers=sources, **options).report()

    async def plan(self, report, free=(), **options):
        saved = msgspec.json.decode(msgspec.json.encode(report.to_json()), type=SavedReport)
        return plan(saved, await self.doctor(**options), free)

    async def carry_out(self, steps):
        repairer = Repairer(self.client, Reader(self.client).mapper, self.backup)
        return [await carry_out(repairer, step) for step in steps]

    async def repair(self, report, free=(), **options):
        """The outcome of each step."""
        return [step.outcome for step in await self.carry_out(await self.plan(report, free, **options))]

    def saved(self):
        return list(yaml.safe_load_all(self.backup.path.read_text()))
