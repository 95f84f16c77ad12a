import asyncio
import contextlib
from pathlib import Path
from typing import Annotated

import typer

from moorage import sharing
from moorage.base.failure import Failure
from moorage.cli.common import Scope
from moorage.cli.output import Page, counted
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.pools.pool import NetworkScope

EXAMPLES = """
moorage share lan --size 16 --to-kubeconfig edge.kubeconfig            # show what it would do
moorage share lan --size 16 --to-kubeconfig edge.kubeconfig --apply
moorage share lan --return --to-context edge --apply
moorage share lan --take-all --to-context old-home --apply
"""


def command(
    login: Login,
    pool: Annotated[str, typer.Argument(help="NAME, or KIND/NAME.")],
    size: Annotated[
        int | None, typer.Option(help="Give the other cluster shares until they have this many addresses in all.")
    ] = None,
    take_back: Annotated[
        bool, typer.Option("--return", help="Take back its empty shares, and the addresses that it has released.")
    ] = False,
    take_all: Annotated[
        bool,
        typer.Option("--take-all", help="Make this cluster the home. Name the old home, unless it is gone for good."),
    ] = False,
    to_kubeconfig: Annotated[
        Path | None, typer.Option(help="The other cluster's kubeconfig. Default with --to-context: this cluster's.")
    ] = None,
    to_context: Annotated[str | None, typer.Option(help="The other cluster's context.")] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Make the changes. Without this, they are only shown.")
    ] = False,
    namespace: Annotated[
        str,
        typer.Option(
            "--namespace", "-n", help="The pool's namespace. For a global pool, the claim's. Default: kube-system."
        ),
    ] = "",
    network_scope: Scope = NetworkScope.CLUSTER,
) -> None:
    """Give another management cluster a share of a pool, take it back, or change the pool's home."""
    if [size is not None, take_back, take_all].count(True) != 1:
        raise Failure("give one of --size, --return and --take-all")
    if size is not None and size < 1:
        raise Failure("--size: give a number of addresses, such as 16")
    # An empty value may be a variable that failed to expand, and must not declare the old home gone.
    if to_context == "" or (to_kubeconfig and Path(to_kubeconfig).is_dir()):
        raise Failure("--to-kubeconfig must name a file, and --to-context a context")
    other = None
    if to_kubeconfig or to_context:
        other = Login(Path(to_kubeconfig) if to_kubeconfig else login.kubeconfig, to_context)
    elif not take_all:
        raise Failure("name the other management cluster with --to-kubeconfig or --to-context")
    page, steps, notes = Page(), list[str](), list[str]()

    def show(step: str) -> None:
        steps.append(step)
        page.line(("done   ", "green") if apply else ("would  ", "cyan"), step)

    async def work() -> None:
        async with contextlib.AsyncExitStack() as stack:
            client = await stack.enter_async_context(Client.connect(login))
            peer = await stack.enter_async_context(Client.connect(other)) if other else None
            page.line(("This cluster:      ", "dim"), client.server)
            if peer:
                page.line(("The other cluster: ", "dim"), peer.server)
            job = sharing.Job(
                pool, namespace, apply, network_scope, to_context or "", on_step=show, on_note=notes.append
            )
            if peer is None or take_all:
                await sharing.take_all(client, peer, job)
            elif size is None:
                await sharing.take_back(client, peer, job)
            else:
                await sharing.give(client, peer, size, job)

    asyncio.run(work())
    for note in dict.fromkeys(notes):
        page.line((note, "yellow"))
    if not steps:
        page.line("There is nothing to do.")
    elif not apply:
        page.line(f"Nothing was changed. Add --apply to take {counted(len(steps), 'step')}.")
