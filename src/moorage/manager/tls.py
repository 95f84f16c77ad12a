"""Serving TLS, as the managers of other providers do."""

import datetime
import ipaddress
import re
import ssl
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import structlog

from moorage.base import clock
from moorage.base.failure import Failure

log = structlog.get_logger()

VERSIONS = {"VersionTLS12": ssl.TLSVersion.TLSv1_2, "VersionTLS13": ssl.TLSVersion.TLSv1_3}
_SUITE = re.compile(r"TLS_(ECDHE_(?:RSA|ECDSA))_WITH_(?:AES_(128|256)_GCM_(SHA\d+)|CHACHA20_POLY1305(?:_SHA256)?)")


@dataclass(frozen=True)
class Policy:
    """The TLS versions and cipher suites to offer, by the names that Go uses."""

    min_version: str = "VersionTLS12"
    cipher_suites: Sequence[str] = ()

    def context(self, certificate: Path, key: Path) -> ssl.SSLContext:
        """Return a server context with this certificate. Raises OSError."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = VERSIONS[self.min_version]
        if suites := self.openssl_suites:
            context.set_ciphers(suites)
        context.load_cert_chain(certificate, key, password="")
        return context

    @property
    def openssl_suites(self) -> str:
        """The chosen TLS 1.2 suites that have forward secrecy and AEAD. As in Go, TLS 1.3's cannot be chosen."""
        found = filter(None, map(_SUITE.fullmatch, self.cipher_suites))
        ciphers = ((each[1], f"AES{each[2]}-GCM-{each[3]}" if each[2] else "CHACHA20-POLY1305") for each in found)
        return ":".join(f"{exchange.replace('_', '-')}-{cipher}" for exchange, cipher in ciphers)


def reloading(policy: Policy, certificate: Path, key: Path) -> ssl.SSLContext:
    """Return a context that serves the pair that is on disk now, or the last good one while they do not match."""

    def contents() -> tuple[bytes, bytes]:
        return certificate.read_bytes(), key.read_bytes()

    try:
        tried, current = contents(), policy.context(certificate, key)
    except OSError as error:
        raise Failure(f"cannot serve TLS with {certificate} and {key}: {error.strerror or error}") from None

    def choose(connection: ssl.SSLObject, *_: object) -> None:
        nonlocal tried, current
        try:
            if (present := contents()) != tried:
                tried = present
                current = policy.context(certificate, key)
                log.info("certificate reloaded", path=str(certificate))
        except OSError as error:
            log.warning("cannot reload the certificate", path=str(certificate), cause=str(error.strerror or error))
        connection.context = current

    current.sni_callback = choose
    return current


def with_own_certificate(policy: Policy) -> ssl.SSLContext:
    with tempfile.TemporaryDirectory() as folder:
        both = Path(folder) / "pair.pem"
        both.write_bytes(b"".join(self_signed("localhost")))
        return policy.context(both, both)


def self_signed(*hosts: str) -> tuple[bytes, bytes]:
    """A certificate and its key, in PEM."""
    from cryptography import x509  # large, and most operators never need it
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "moorage")])
    now = datetime.datetime.fromtimestamp(clock.now(), datetime.UTC)
    names = [x509.IPAddress(ipaddress.ip_address(host)) if host[0].isdigit() else x509.DNSName(host) for host in hosts]
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=1))
        .not_valid_after(now + datetime.timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName(names), False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), False)
        .sign(key, hashes.SHA256())
    )
    pem, traditional = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return certificate.public_bytes(pem), key.private_bytes(pem, traditional, serialization.NoEncryption())
