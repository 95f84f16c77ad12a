import asyncio
import contextlib
import shlex
from pathlib import Path
from typing import Annotated

import typer

from moorage.cli.common import chosen, run_until_interrupted
from moorage.kube.client import Client
from moorage.sandbox.binaries import find_binaries
from moorage.sandbox.control_plane import ControlPlane
from moorage.sandbox.outside import SYSTEMS
from moorage.sandbox.processes import operator_process
from moorage.sandbox.user import User

EXAMPLES = """
moorage sandbox
moorage sandbox --dir ~/sandbox --with neutron
"""


def command(
    directory: Annotated[
        Path | None, typer.Option("--dir", help="Keep the data here, and write DIR/kubeconfig.")
    ] = None,
    no_operator: Annotated[bool, typer.Option("--no-operator", help="Start the control plane alone.")] = False,
    with_systems: Annotated[
        list[str] | None, typer.Option("--with", metavar="SYSTEM,...", help=f"Also start any of: {', '.join(SYSTEMS)}.")
    ] = None,
    prepare: Annotated[bool, typer.Option("--prepare", help="Only fetch and set up what a first start needs.")] = False,
) -> None:
    """Keep a local control plane and the operator running until Ctrl-C."""
    systems = chosen("--with", "system", with_systems or [], SYSTEMS)
    run_until_interrupted(_prepare(systems) if prepare else _keep_running(directory, not no_operator, systems))


async def _prepare(systems: tuple[str, ...]) -> None:
    await find_binaries()
    for name in systems:
        await SYSTEMS[name].prepare()


async def _keep_running(directory: Path | None, with_operator: bool, systems: tuple[str, ...]) -> None:
    await _prepare(systems)
    async with contextlib.AsyncExitStack() as running:
        plane = await running.enter_async_context(ControlPlane.running(directory))
        await plane.allow_secrets_in("default")
        user = await User.of(await running.enter_async_context(Client.connect(plane.login)))
        started = [
            await running.enter_async_context(SYSTEMS[name].running(plane.directory / name, user)) for name in systems
        ]
        processes = [*plane.processes, *(process for each in started for process in each.processes)]
        if with_operator:
            operator = operator_process(plane.operator_kubeconfig, plane.directory / "operator.log")
            running.push_async_callback(operator.stop)
            operator.start()
            processes.append(operator)
        print(_instructions(plane, [each.summary for each in started]), flush=True)
        while True:
            for process in processes:
                process.require_running()
            await asyncio.sleep(0.5)


def _instructions(plane: ControlPlane, summaries: list[str]) -> str:
    lines = ["The sandbox is ready. In another terminal:", ""]
    lines.append(f"  export KUBECONFIG={shlex.quote(str(plane.kubeconfig))}")
    if kubectl := plane.binaries.kubectl:
        lines.append(f'  export PATH="$PATH":{shlex.quote(str(kubectl.parent))}  # if you have no kubectl')
    lines += ["  kubectl get inclusterippools,ipaddressclaims,addressrecords", "", *summaries]
    if plane.garbage_collector is None:
        lines.append("KUBEBUILDER_ASSETS has no kube-controller-manager, so deletions do not cascade.")
    lines.append(f"Logs are in {plane.directory}. Ctrl-C stops everything.")
    return "\n".join(lines)
