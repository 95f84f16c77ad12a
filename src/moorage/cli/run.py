"""`moorage run`"""

import asyncio
import logging
from typing import Annotated

import typer

from moorage.cli.common import (
    AllowedEndpoints,
    Kubeconfig,
    KubeContext,
    OutsideTimeout,
    Scope,
    chosen,
    default,
    duration_option,
    endpoints,
    on_stop_signal,
)
from moorage.failure import Failure
from moorage.kube.client import Client
from moorage.kube.lease import LeaseTerms
from moorage.kube.login import Login
from moorage.lifecycle.settings import Settings
from moorage.operator import logs
from moorage.operator.logs import LogFormat
from moorage.operator.operator import LEASE_NAME, Operator, Options
from moorage.pools.catalog import FAMILIES
from moorage.pools.pool import NetworkScope


def command(
    kubeconfig: Kubeconfig = None,
    context: KubeContext = None,
    serve: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FAMILY,...",
            help=f"Any of: {', '.join(FAMILIES)}. Default: each whose CRDs are installed, now or later.",
        ),
    ] = None,
    namespace: Annotated[str, typer.Option("--namespace", "-n", help="Serve only this namespace's claims.")] = "",
    watch_filter: Annotated[
        str, typer.Option(help="Serve only claims whose label cluster.x-k8s.io/watch-filter has this value.")
    ] = "",
    network_scope: Scope = NetworkScope.CLUSTER,
    orphan_grace: Annotated[
        float, duration_option("How long to hold the address of a claim deleted with its finalizer stripped.")
    ] = default("15m"),
    arrival_quiet: Annotated[
        float, duration_option("How long a moved or restored pool must be quiet before it allocates.")
    ] = default("30s"),
    outside_timeout: OutsideTimeout = default("30s"),
    late_reply_window: Annotated[
        float, duration_option("How long after a release to look out for a create that lands late.")
    ] = default("24h"),
    allowed_endpoints: AllowedEndpoints = None,
    sync_period: Annotated[
        float, duration_option("How often to look over everything, though nothing has changed.")
    ] = default("10m"),
    concurrency: Annotated[int, typer.Option(min=1, help="How many claims to serve at once.")] = 32,
    leader_elect: Annotated[bool, typer.Option("--leader-elect", help="Work only while holding a Lease.")] = False,
    leader_elect_namespace: Annotated[
        str, typer.Option(help="Where the Lease is. Default: the pod's or the context's namespace.")
    ] = "",
    leader_elect_lease_duration: Annotated[
        float, duration_option("How long a silent leader keeps the Lease.")
    ] = default("15s"),
    leader_elect_renew_deadline: Annotated[
        float, duration_option("How long a leader goes on when it cannot renew.")
    ] = default("10s"),
    leader_elect_retry_period: Annotated[
        float, duration_option("How often to renew the Lease, or try to take it.")
    ] = default("2s"),
    logging_format: Annotated[LogFormat, typer.Option(help="How log lines are written.")] = LogFormat.TEXT,
    verbose: Annotated[bool, typer.Option("--verbose", help="Also log retries after a stale view.")] = False,
) -> None:
    """Run the operator."""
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
        outside_timeout=outside_timeout,
        late_reply_window=late_reply_window,
        allowed_endpoints=endpoints(allowed_endpoints),
        sync_period=sync_period,
        concurrency=concurrency,
    )
    families = chosen("--serve", "family", serve or [], FAMILIES) or FAMILIES
    lease = LeaseTerms(LEASE_NAME, leader_elect_namespace, *timing) if leader_elect else None
    logs.configure(logging_format, logging.DEBUG if verbose else logging.INFO)
    asyncio.run(_run(Login(kubeconfig, context), Options(settings, families, lease)))


async def _run(login: Login, options: Options) -> None:
    async with Client.connect(login) as client:
        operator = Operator(client, options)
        on_stop_signal(operator.stop)
        await operator.run()
