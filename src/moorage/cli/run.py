import gc
import logging
import sys
from pathlib import Path
from typing import Annotated

import platformdirs
import typer

from moorage.api.providers import PROVIDERS
from moorage.base.failure import Failure
from moorage.catalog import FAMILIES
from moorage.cli.common import (
    AllowedEndpoints,
    Beside,
    OutsideTimeout,
    Scope,
    chosen,
    default,
    duration_option,
    endpoints,
    entries,
    listed_namespaces,
    on_stop_signal,
)
from moorage.cli.run_help import RunCommand
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.manager import logs, tls
from moorage.manager.logs import LogFormat
from moorage.manager.manager import LEASE_NAME, Manager, Options
from moorage.manager.servers import CERTIFICATES, Listener, Ports, opened
from moorage.runtime.leader import LeaseTerms
from moorage.runtime.state_folder import SYSTEM_STATE_DIR, StateFolder
from moorage.settings import Settings

PARSER = RunCommand

EXAMPLES = """
moorage run --leader-elect --health-addr :9440
moorage run --serve in-cluster,address-sets --network-scope namespace
"""


def command(
    login: Login,
    serve: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FAMILY,...",
            help=f"What to serve, once its CRDs are installed: {', '.join(FAMILIES)}. Default: all.",
        ),
    ] = None,
    beside: Beside = None,
    namespace: Annotated[
        str, typer.Option("--namespace", "-n", help="Serve only this namespace's claims and sets. Default: all.")
    ] = "",
    watch_filter: Annotated[
        str,
        typer.Option(
            metavar="VALUE",
            help="Serve only claims, sets and templates with this value in cluster.x-k8s.io/watch-filter.",
        ),
    ] = "",
    network_scope: Scope = Settings.network_scope,
    orphan_grace: Annotated[float, duration_option("How long an Orphaned address is held at least.")] = default(
        Settings.orphan_grace
    ),
    arrival_quiet: Annotated[
        float, duration_option("How long a moved or restored pool must be quiet before it allocates.")
    ] = default(Settings.arrival_quiet),
    arrival_limit: Annotated[
        float, duration_option("How long one namespace's move or restore may keep a pool closed to the others.")
    ] = default(Settings.arrival_limit),
    stale_read_window: Annotated[
        float, duration_option("How long an address rests after a Metal3 machine's claim has released it.")
    ] = default(Settings.stale_read_window),
    outside_timeout: OutsideTimeout = default(Settings.outside_timeout),
    late_reply_window: Annotated[
        float, duration_option("How long after a release to look out for a late create in an outside system.")
    ] = default(Settings.late_reply_window),
    history_retention: Annotated[
        float, duration_option("How long to remember who had an address. 9600h is 400 days, and 0 keeps nothing.")
    ] = default(Settings.history_retention),
    allowed_endpoints: AllowedEndpoints = None,
    secret_namespaces: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMESPACE,...",
            help="Use only the Secrets of these namespaces, or none. Default: all that it may read.",
        ),
    ] = None,
    sync_period: Annotated[float, duration_option("How often to look over everything, from the cache.")] = default(
        Settings.sync_period
    ),
    concurrency: Annotated[int, typer.Option(min=1, help="How many claims to serve at once.")] = Settings.concurrency,
    state_dir: Annotated[
        str,
        typer.Option(
            metavar="DIR",
            help="Where the state file is, for a restore of etcd. Default: the user's state folder.",
        ),
    ] = "",
    leader_elect: Annotated[
        bool,
        typer.Option(
            "--leader-elect", help="Work only while holding the Lease. This saves work; two active operators are safe."
        ),
    ] = False,
    leader_elect_namespace: Annotated[
        str, typer.Option(help="Where the Lease is. Default: the pod's or context's namespace.")
    ] = "",
    leader_elect_lease_duration: Annotated[
        float, duration_option("How long a silent leader keeps the Lease.")
    ] = default(LeaseTerms.duration),
    leader_elect_renew_deadline: Annotated[
        float, duration_option("How long a leader goes on when it cannot renew.")
    ] = default(LeaseTerms.renew_deadline),
    leader_elect_retry_period: Annotated[
        float, duration_option("How often to renew the Lease, or try to take it.")
    ] = default(LeaseTerms.retry_period),
    health_addr: Annotated[
        str,
        typer.Option(
            "--health-addr", "--health-probe-bind-address", metavar="[HOST]:PORT", help="Serve /healthz and /readyz."
        ),
    ] = "",
    diagnostics_address: Annotated[
        str, typer.Option(metavar="[HOST]:PORT", help="Serve /metrics over TLS, to accounts that may get it.")
    ] = "",
    insecure_diagnostics: Annotated[
        bool, typer.Option("--insecure-diagnostics", help="Serve /metrics over plain HTTP, to anybody.")
    ] = False,
    audit_period: Annotated[
        float, duration_option("How often to audit the cluster for the metrics. 0 for never.")
    ] = default(Ports.audit_period),
    webhook_port: Annotated[
        int, typer.Option(min=-1, max=65535, help="Serve the webhooks on this port. 0 for none.")
    ] = 0,
    webhook_host: Annotated[str, typer.Option(help="Where to serve the webhooks. Default: every interface.")] = "",
    webhook_cert_dir: Annotated[str, typer.Option(metavar="DIR", help="Where the webhooks' certificate is.")] = str(
        CERTIFICATES
    ),
    webhook_cert_name: Annotated[
        str, typer.Option(help="The certificate's file in that folder.")
    ] = Ports.certificate.name,
    webhook_key_name: Annotated[str, typer.Option(help="The key's file in that folder.")] = Ports.key.name,
    shutdown_delay: Annotated[float, duration_option("How long the webhooks go on answering after SIGTERM.")] = default(
        Ports.shutdown_delay
    ),
    tls_min_version: Annotated[str, typer.Option(help=" or ".join(tls.VERSIONS) + ".")] = tls.Policy.min_version,
    tls_cipher_suites: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SUITE,...", help="Go's names. Only ECDHE with GCM or ChaCha20 is used. Default: Python's."
        ),
    ] = None,
    logging_format: Annotated[LogFormat, typer.Option(help="How log lines are written.")] = LogFormat.TEXT,
    verbose: Annotated[bool, typer.Option("--verbose", help="Also log retries after a stale view.")] = False,
) -> None:
    """Run the operator. It needs no flag, and opens no port unless a flag asks for one."""
    timing = (leader_elect_lease_duration, leader_elect_renew_deadline, leader_elect_retry_period)
    if not timing[0] > timing[1] > timing[2] > 0:
        raise Failure("the lease duration must exceed the renew deadline, and that the retry period")
    if sync_period < 1:
        raise Failure("--sync-period must be at least 1s")
    if outside_timeout <= 0:
        raise Failure("--outside-timeout must be more than 0s")
    settings = Settings(
        namespace=namespace,
        watch_filter=watch_filter,
        network_scope=network_scope,
        orphan_grace=orphan_grace,
        arrival_quiet=arrival_quiet,
        arrival_limit=arrival_limit,
        stale_read_window=stale_read_window,
        outside_timeout=outside_timeout,
        late_reply_window=late_reply_window,
        history_retention=history_retention,
        allowed_endpoints=endpoints(allowed_endpoints),
        secret_namespaces=listed_namespaces(secret_namespaces) if secret_namespaces else None,
        sync_period=sync_period,
        concurrency=concurrency,
    )
    families = chosen("--serve", "family", serve or [], FAMILIES) or FAMILIES
    lease = LeaseTerms(LEASE_NAME, leader_elect_namespace, *timing) if leader_elect else None
    options = Options(settings, families, lease, chosen("--beside", "provider", beside or [], PROVIDERS))
    certificates = Path(webhook_cert_dir or CERTIFICATES)
    ports = Ports(
        health=_listener("--health-addr", health_addr),
        diagnostics=_listener("--diagnostics-address", diagnostics_address),
        insecure_diagnostics=insecure_diagnostics,
        audit_period=audit_period,
        webhooks=Listener(webhook_host, webhook_port) if webhook_port > 0 else None,
        shutdown_delay=shutdown_delay,
        certificate=certificates / (webhook_cert_name or Ports.certificate.name),
        key=certificates / (webhook_key_name or Ports.key.name),
        policy=_tls_policy(tls_min_version, sorted(entries(tls_cipher_suites or []))),
    )
    logs.configure(logging_format, logging.DEBUG if verbose else logging.INFO)
    # The caches hold many objects and no cycles, so searching them for garbage as often as usual is waste.
    gc.set_threshold(20_000, 20, 50)
    if sys.platform == "win32":
        raise Failure("the operator needs Linux or macOS")
    import uvloop

    folder = StateFolder(Path(state_dir) if state_dir else _default_state_dir())
    uvloop.run(_run(login, options, ports, folder))


def _default_state_dir() -> Path:
    try:
        return platformdirs.user_state_path("moorage")
    except RuntimeError:  # the user has no home
        return Path(SYSTEM_STATE_DIR)


def _listener(flag: str, text: str) -> Listener | None:
    if text in ("", "0"):
        return None
    host, colon, port = text.rpartition(":")
    if not (colon and port.isascii() and port.isdecimal() and len(port) <= 5 and 0 < int(port) <= 65535):
        raise Failure(f"{flag}: {text!r} is not of the form [HOST]:PORT, such as :8080 or 127.0.0.1:8080")
    return Listener(host.strip("[]"), int(port))


def _tls_policy(min_version: str, suites: list[str]) -> tls.Policy:
    if min_version not in tls.VERSIONS:
        raise Failure(f"--tls-min-version: {min_version!r} is not offered; choose from {', '.join(tls.VERSIONS)}")
    policy = tls.Policy(min_version, tuple(suites))
    if suites and not policy.openssl_suites and min_version == "VersionTLS12":
        raise Failure("--tls-cipher-suites: name at least one ECDHE suite with AES-GCM or ChaCha20")
    return policy


async def _run(login: Login, options: Options, ports: Ports, folder: StateFolder) -> None:
    async with Client.connect(login) as client:
        operator = Manager(client, options, folder)
        on_stop_signal(operator.stop)
        async with opened(ports, client, operator):
            await operator.run()
