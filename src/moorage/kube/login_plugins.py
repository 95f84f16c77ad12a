"""Gets credentials from a kubeconfig's `exec` plugin, or from its OIDC provider."""

import asyncio
import base64
import contextlib
import os
import subprocess
import sys
from datetime import datetime
from typing import Any

import aiohttp
import msgspec

from moorage.base import clock, network
from moorage.kube.errors import LoginError
from moorage.kube.kubeconfig import AuthProvider, Cluster, Plugin, material

_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
_PLUGINS_EXTENSION = "client.authentication.k8s.io/exec"


class Granted(msgspec.Struct, rename="camel"):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None


class _Answer(msgspec.Struct, rename="camel"):
    api_version: str
    status: Granted


async def run_plugin(plugin: Plugin, cluster: Cluster, authority: bytes | None) -> Granted:
    """Run the plugin. It shares our standard error, and our standard input if that is a terminal, so it can prompt."""
    subject = f"the login plugin {plugin.command}"
    if plugin.api_version not in _VERSIONS:
        raise LoginError(f"{subject} has the apiVersion {plugin.api_version!r}; it must be {' or '.join(_VERSIONS)}")
    is_interactive = plugin.interactive_mode != "Never" and sys.stdin is not None and sys.stdin.isatty()
    if plugin.interactive_mode == "Always" and not is_interactive:
        raise LoginError(f"{subject} has interactiveMode Always, and standard input is not a terminal")
    spec = {"interactive": is_interactive} | (_describe(cluster, authority) if plugin.provide_cluster_info else {})
    request = msgspec.json.encode({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec}).decode()
    try:
        result = await asyncio.to_thread(
            subprocess.run,
            [plugin.command, *plugin.args],
            env=os.environ | {each.name: each.value for each in plugin.env} | {"KUBERNETES_EXEC_INFO": request},
            stdin=None if is_interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
    except OSError as error:
        hint = f". {' '.join(plugin.install_hint.split())}" if plugin.install_hint else ""
        raise LoginError(f"cannot run {subject}: {error.strerror}{hint}") from None
    if result.returncode:
        raise LoginError(f"{subject} failed with exit status {result.returncode}")
    # What it printed is never quoted, since that may be a credential.
    with contextlib.suppress(msgspec.MsgspecError, ValueError):
        answer = msgspec.yaml.decode(result.stdout, type=_Answer)
        if answer.api_version == plugin.api_version and (answer.status.token or answer.status.client_key_data):
            return answer.status
    raise LoginError(f"{subject} did not print an ExecCredential of {plugin.api_version} with a token or a key")


def _describe(cluster: Cluster, authority: bytes | None) -> dict[str, Any]:
    config = next((each.extension for each in cluster.extensions if each.name == _PLUGINS_EXTENSION), None)
    described = {
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": authority,
        "proxy-url": cluster.proxy_url,
        "disable-compression": cluster.disable_compression,
    }
    return {"cluster": {key: value for key, value in described.items() if value} | {"config": config}}


async def ask_provider(provider: AuthProvider) -> Granted:
    """Return the provider's ID token, refreshed if it has expired. The new one is not written to the kubeconfig."""
    if provider.name != "oidc":
        raise LoginError(f"the kubeconfig's auth-provider {provider.name!r} is no longer part of Kubernetes; use exec")
    token = provider.config.get("id-token", "")
    if (expiry := _expiry_of(token)) is None or expiry.timestamp() < clock.now() + 10:
        expiry = _expiry_of(token := await _refresh(provider.config))
    return Granted(token, expiration_timestamp=expiry)


def _expiry_of(token: str) -> datetime | None:
    with contextlib.suppress(IndexError, KeyError, TypeError, ValueError, OverflowError, msgspec.DecodeError):
        claims = msgspec.json.decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return datetime.fromtimestamp(claims["exp"]).astimezone()
    return None


async def _refresh(config: dict[str, str]) -> str:
    setting, issuer = "idp-certificate-authority", config.get("idp-issuer-url", "").rstrip("/")
    authority = material(setting, config.get(setting, ""), config.get(f"{setting}-data", ""))
    fields = {name.replace("-", "_"): config.get(name, "") for name in ("client-id", "client-secret", "refresh-token")}
    try:
        tls = network.trusting(authority.decode("latin-1") if authority else None)
        async with aiohttp.ClientSession(raise_for_status=True, timeout=aiohttp.ClientTimeout(30)) as session:
            discovery = f"{issuer}/.well-known/openid-configuration"
            async with session.get(discovery, ssl=tls, proxy=network.proxy_for(issuer)) as answer:
                url = (await answer.json())["token_endpoint"]
            form = fields | {"grant_type": "refresh_token"}
            async with session.post(url, data=form, ssl=tls, proxy=network.proxy_for(url)) as answer:
                return str((await answer.json())["id_token"])
    except (aiohttp.ClientError, OSError, KeyError, TypeError, ValueError) as error:
        cause = f"the kubeconfig's OIDC token has expired, and cannot be refreshed ({type(error).__name__})"
        raise LoginError(f"{cause}; log in again") from None
