"""The real external-dns, with the flags of the guide, and BIND as its server.

external-dns needs only its RFC 2136 and webhook providers to be built in.
"""

import asyncio
import base64
import contextlib
import os
import secrets
import shlex
import subprocess
from pathlib import Path

from moorage.sandbox.processes import LOOPBACK, Process, free_port
from moorage.sandbox.waiting import until
from tests.e2e import programs
from tests.manual.pages import ROOT, blocks

ZONE, REVERSE_ZONE = "k8s.example.org", "10.in-addr.arpa"
VARIABLES = programs.EXTERNAL_DNS, f"{programs.EXTERNAL_DNS}_CONFIG", programs.NAMED, programs.DIG
_KEY = "external-dns"
_ZONE_FILE = f"""$TTL 60
@ SOA ns.{ZONE}. admin.{ZONE}. 1 60 60 60 60
@ NS ns.{ZONE}.
"""


def definitions():
    folder = Path(os.environ[f"{programs.EXTERNAL_DNS}_CONFIG"], "crd", "standard")
    return [each for file in folder.glob("dnsendpoint*.yaml") for each in programs.documents(file.read_text())]


class NameServer:
    def __init__(self, folder):
        self._folder, self._port = folder, free_port()
        self._secret = base64.b64encode(secrets.token_bytes(32)).decode()

    @contextlib.asynccontextmanager
    async def running(self, plane):
        named = [os.environ[programs.NAMED], "-g", "-4", "-n", "1", "-c", self._configure()]
        bind = Process("BIND", named, self._folder / "named.log")
        command = [os.environ[programs.EXTERNAL_DNS], *self._flags(plane)]
        external_dns = Process("external-dns", command, self._folder / "external-dns.log")

        async def answers():
            bind.require_running()
            return await self.ask(ZONE, "SOA")

        try:
            bind.start()
            await until(answers, "BIND to answer")
            external_dns.start()
            yield self
            external_dns.require_running()
        finally:
            external_dns.kill()
            bind.kill()

    async def ask(self, *question):
        """Return the values in the answer, sorted."""
        return sorted(line.removesuffix(".") for line in await self._dig("+short", *question))

    async def names(self):
        """Return every name that has a record in either zone."""
        key = f"hmac-sha256:{_KEY}:{self._secret}"
        lines = [
            line
            for zone in (ZONE, REVERSE_ZONE)
            for line in await self._dig("+noall", "+answer", "-y", key, zone, "AXFR")
        ]
        return {line.split()[0].removesuffix(".") for line in lines}

    async def _dig(self, *arguments):
        command = [os.environ[programs.DIG], "-r", f"@{LOOPBACK}", "-p", str(self._port), "+tries=1", *arguments]
        result = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True, timeout=30)
        return [line for line in result.stdout.splitlines() if line and not line.startswith(";")]

    def _flags(self, plane):
        """Return the guide's flags, with this server in place of its example. No port is opened but on loopback."""
        ((_, text),) = (each for each in blocks("text", [ROOT / "docs/guides/dns.md"]) if "--source" in each[1])
        here = {"--rfc2136-host": LOOPBACK, "--rfc2136-port": self._port, "--rfc2136-tsig-secret": self._secret}
        written = [flag for flag in shlex.split(text) if flag.partition("=")[0] not in here]
        here |= {"--kubeconfig": plane.kubeconfig, "--metrics-address": f"{LOOPBACK}:{free_port()}"}
        return [*written, *(f"{flag}={value}" for flag, value in here.items())]

    def _configure(self):
        zones = ""
        for zone, more in (ZONE, f"ns A {LOOPBACK}\n"), (REVERSE_ZONE, ""):
            (self._folder / zone).write_text(_ZONE_FILE + more)
            zones += f"""zone "{zone}" {{
                type primary; file "{zone}";
                update-policy {{ grant {_KEY} zonesub ANY; }}; allow-transfer {{ key {_KEY}; }};
            }};
            """
        file = self._folder / "named.conf"
        file.write_text(f"""
            options {{
                directory "{self._folder}"; pid-file none; session-keyfile none;
                listen-on port {self._port} {{ {LOOPBACK}; }}; listen-on-v6 {{ none; }};
                recursion no; dnssec-validation no; notify no;
            }};
            controls {{ }};
            key {_KEY} {{ algorithm hmac-sha256; secret "{self._secret}"; }};
            {zones}""")
        return file
