"""`moorage sandbox`"""

import asyncio
import shlex
from pathlib import Path
from typing import Annotated

import typer

from moorage.cli.common import run_until_interrupted
from moorage.sandbox.control_plane import ControlPlane
from moorage.sandbox.processes import operator_process


def sandbox(
    directory: Annotated[
        Path | None, typer.Option("--dir", help="Keep the data here, and write DIR/kubeconfig.")
    ] = None,
    no_operator: Annotated[bool, typer.Option("--no-operator", help="Start the control plane alone.")] = False,
) -> None:
    """Keep a local control plane and the operator running until Ctrl-C."""
    run_until_interrupted(_keep_running(directory, not no_operator))


async def _keep_running(directory: Path | None, with_operator: bool) -> None:
    async with ControlPlane.running(directory) as plane:
        operator = operator_process(plane.kubeconfig, plane.directory / "operator.log")
        processes = [*plane.processes, operator] if with_operator else plane.processes
        try:
            if with_operator:
                operator.start()
            print(_instructions(plane), flush=True)
            while True:
                for process in processes:
                    process.require_running()
                await asyncio.sleep(0.5)
        finally:
            await operator.stop()


def _instructions(plane: ControlPlane) -> str:
    lines = ["The sandbox is ready. In another terminal:", ""]
    lines.append(f"  export KUBECONFIG={shlex.quote(str(plane.kubeconfig))}")
    if kubectl := plane.binaries.kubectl:
        lines.append(f'  export PATH="$PATH":{shlex.quote(str(kubectl.parent))}  # if you have no kubectl')
    lines += ["  kubectl get inclusterippools,ipaddressclaims,addressrecords", ""]
    if plane.garbage_collector is None:
        lines.append("KUBEBUILDER_ASSETS has no kube-controller-manager, so deletions do not cascade.")
    lines.append(f"Logs are in {plane.directory}. Ctrl-C stops everything.")
    return "\n".join(lines)
