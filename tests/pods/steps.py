"""What the tests do with an installation."""

import asyncio
import contextlib

from moorage.kube import errors
from moorage.sandbox.waiting import until
from tests.support import releases
from tests.support.installation import until_validated
from tests.support.tester import POOL, Tester

_CALLERS = 4


async def apply(cluster, *flags, checkout=None):
    manifests = (await releases.moorage("manifests", *flags, checkout=checkout)).stdout
    await cluster.kubectl("apply", "--server-side", "--force-conflicts", "-f-", text=manifests)


async def user_of(cluster):
    """Return a user of the namespace site-a, once the pods are ready and the API server reaches their webhooks."""
    await cluster.rolled_out()
    user = await Tester.of(cluster.client, "site-a")
    await until_validated(user, POOL, {"addresses": ["10.0.0.9-10.0.0.1"], "prefix": 24})
    return user


@contextlib.asynccontextmanager
async def webhook_calls(user):
    """Keep calls to the validating webhook flowing on several connections. Yields a list of their outcomes."""
    pools, outcomes = user.resources[POOL], []
    probe = pools.manifest({"name": "probe"}, spec={"addresses": ["10.9.0.1"], "prefix": 24})

    async def keep_calling():
        while True:
            try:
                await user.client.request("POST", pools.path(user.namespace), probe, query={"dryRun": "All"})
                outcomes.append("admitted")
            except errors.KubeError as error:
                outcomes.append(str(error))
            await asyncio.sleep(0.05)

    async def have_begun():
        return len(outcomes) > _CALLERS

    callers = [asyncio.create_task(keep_calling()) for _ in range(_CALLERS)]
    try:
        await until(have_begun, "the first calls")
        yield outcomes
    finally:
        for each in callers:
            each.cancel()
        await asyncio.wait(callers)
