"""Logbook, a toy address service for the example backend to talk to. It keeps its entries in memory."""

import contextlib
import ipaddress
import itertools
import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit


@contextlib.contextmanager
def logbook(key: str) -> Iterator[str]:
    """Yields its URL."""
    entries: dict[int, dict[str, Any]] = {}
    numbers = itertools.count(1)

    class Handler(BaseHTTPRequestHandler):
        def parse_request(self) -> bool:
            if (readable := super().parse_request()) and self.headers["Authorization"] != f"Bearer {key}":
                self.send_error(401, "Unknown key")
                return False
            return readable

        def do_GET(self) -> None:
            query = parse_qsl(urlsplit(self.path).query)
            self.answer([each for each in entries.values() if all(text in each[name] for name, text in query)])

        def do_POST(self) -> None:
            entry = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            taken = {each["address"] for each in entries.values()}
            hosts = map(str, ipaddress.ip_network(entry["subnet"]).hosts())
            free = next((each for each in hosts if each not in taken and entry["address"] in (None, each)), None)
            if free is None:
                self.send_error(*((409, "Address not available") if entry["address"] else (507, "Subnet full")))
            else:
                number = next(numbers)
                entries[number] = entry | {"id": number, "address": free}
                self.answer(entries[number])

        def do_DELETE(self) -> None:
            self.answer(entries.pop(int(self.path.rpartition("/")[2]), None))

        def answer(self, body: object) -> None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
