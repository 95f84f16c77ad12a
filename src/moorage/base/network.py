"""Which certificates to trust and which proxy to use, decided as Go programs such as kubectl decide it."""

import contextlib
import ipaddress
import os
import re
import ssl
from urllib.parse import urlsplit

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----", re.ASCII)
_PORTS = {"http": 80, "https": 443}


def trusting(authorities: str | None) -> ssl.SSLContext:
    """Return a context that trusts the certificates in this PEM text, or else the system's. Raises ValueError."""
    certificates = "\n".join(_CERTIFICATE.findall(authorities or ""))
    try:
        if authorities is not None and not certificates:
            raise ssl.SSLError
        context = ssl.create_default_context(cadata=certificates or None)
    except ssl.SSLError:
        raise ValueError("it holds no PEM certificate") from None
    # A certificate that is named is trusted, although it is not a root, or lacks an extension that RFC 5280 asks for.
    context.verify_flags = (context.verify_flags | ssl.VERIFY_X509_PARTIAL_CHAIN) & ~ssl.VERIFY_X509_STRICT
    return context


def proxy_for(url: str, *further_variables: str) -> str | None:
    """Return the URL of the proxy that the environment names for this URL, if any."""
    target = urlsplit(url)
    host, port = target.hostname or "", target.port or _PORTS.get(target.scheme)
    proxy = next(filter(None, map(_variable, (f"{target.scheme}_proxy", *further_variables))), None)
    exceptions = (each.strip().lower() for each in _variable("no_proxy").split(","))
    if not proxy or is_loopback(host) or any(_covers(each, host, port) for each in exceptions if each):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _variable(name: str) -> str:
    return os.environ.get(name.upper()) or os.environ.get(name, "")


def _covers(entry: str, host: str, port: int | None) -> bool:
    """Whether one entry of NO_PROXY covers the host: `*`, a CIDR, or an address or domain with an optional port."""
    with contextlib.suppress(ValueError):
        network = ipaddress.ip_network(entry, strict=False)
        return ipaddress.ip_address(host) in network
    name, _, only_port = entry.rpartition(":") if re.search(r":\d+$", entry) else (entry, "", "")
    if only_port and int(only_port) != port:
        return False
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(name.strip("[]")) == ipaddress.ip_address(host)
    domain = name.removeprefix("*")
    return entry == "*" or host == name or host.endswith(domain if domain.startswith(".") else f".{name}")
