"""The sandbox's key, certificate and token. A folder that is used again keeps them."""

import datetime
import ipaddress
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from moorage.sandbox.processes import LOOPBACK


@dataclass(frozen=True)
class Credentials:
    key: Path
    """It serves TLS and signs service-account tokens."""
    certificate: Path
    tokens: Path

    @classmethod
    def kept_in(cls, directory: Path) -> "Credentials":
        credentials = cls(directory / "server.key", directory / "server.crt", directory / "tokens.csv")
        if not credentials.tokens.exists():
            credentials._generate()
        return credentials

    def write_kubeconfig(self, path: Path, server: str) -> None:
        name = "moorage-sandbox"
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": {"server": server, "certificate-authority": str(self.certificate)}}],
            "users": [{"name": name, "user": {"token": self.tokens.read_text().partition(",")[0]}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }
        _write_private(path, yaml.safe_dump(config).encode())

    def _generate(self) -> None:
        key = ec.generate_private_key(ec.SECP256R1())
        subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "moorage-sandbox")])
        now = datetime.datetime.now(datetime.UTC)
        certificate = (
            x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
            .not_valid_before(now - datetime.timedelta(days=1))
            .not_valid_after(now + datetime.timedelta(days=3650))
            .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(LOOPBACK))]), False)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), False)
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        traditional = serialization.PrivateFormat.TraditionalOpenSSL
        _write_private(self.key, key.private_bytes(pem, traditional, serialization.NoEncryption()))
        self.certificate.write_bytes(certificate.public_bytes(pem))
        _write_private(self.tokens, f"{secrets.token_hex(24)},admin,admin,system:masters\n".encode())


def _write_private(path: Path, content: bytes) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
