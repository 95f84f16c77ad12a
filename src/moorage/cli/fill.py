import asyncio
import sys
from pathlib import Path
from typing import Annotated

import typer

from moorage.base.failure import Failure
from moorage.cli.common import default, duration_option
from moorage.cli.output import progress, warn
from moorage.files import Source, sources
from moorage.fill.files import Filled, fill_files, needs_a_cluster
from moorage.fill.sets import Answer
from moorage.fill.text import KEEP_BYTES, files_in, joined
from moorage.fill.wanted import Terms
from moorage.kube.client import Client
from moorage.kube.login import Login

EXAMPLES = """
clusterctl generate cluster edge-1 | moorage fill - | kubectl apply -f -
moorage fill --keep -n clusters edge-1.yaml > edge-1.pinned.yaml
"""


def command(
    login: Login,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, folders, or - for standard input.")],
    namespace: Annotated[
        str, typer.Option("--namespace", "-n", help="The namespace of objects that name none. Default: the context's.")
    ] = "",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Allocate nothing, and show documentation addresses for new entries.")
    ] = False,
    keep: Annotated[bool, typer.Option("--keep", help="Keep the addresses after their Cluster is deleted.")] = False,
    timeout: Annotated[float, duration_option("How long to wait for the addresses.")] = default(120),
) -> None:
    """Print manifests with an address for each <entry>.<template>.<cluster>.moorage.invalid."""
    terms = Terms(timeout, dry_run=dry_run, keep=keep)
    text, answer = asyncio.run(_fill(list(sources(files)), namespace, login, terms))
    warn(answer.warnings)
    # As bytes, so that neither the locale nor the platform's line ends change the file.
    sys.stdout.buffer.write(text.encode(errors=KEEP_BYTES))


async def _fill(found: list[Source], namespace: str, login: Login, terms: Terms) -> Filled:
    files, left_out = files_in(found, namespace)
    warn(left_out)
    if not any(each.has_objects for each in files):
        raise Failure("there are no Kubernetes objects in the input")
    if not needs_a_cluster(files):
        return Filled(joined([each.text for each in files]), Answer())
    async with Client.connect(login) as client:
        if any(not each.namespace for file in files for each in file.manifests):
            files = files_in(found, client.namespace)[0]
        with progress() as doing:
            doing("Waiting for the addresses")
            return await fill_files(client, files, terms)
