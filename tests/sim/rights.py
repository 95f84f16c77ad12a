"""The operator's rights on Secrets in a seeded run: those of a default install, with RoleBindings that come and go."""

import asyncio
import contextlib

from moorage.kube import errors
from moorage.kube.secrets import SECRET_GRANTS, SECRETS_ROLE
from tests.e2e.background import in_the_background


async def withdraw(client, namespace):
    """Delete the namespace's RoleBinding, whatever finalizer it has."""
    while binding := await client.get(SECRET_GRANTS, namespace, SECRETS_ROLE):
        with contextlib.suppress(errors.Stale):
            if binding.metadata.finalizers:
                await client.patch(SECRET_GRANTS, binding, {"metadata": {"finalizers": None}})
            else:
                await client.delete(SECRET_GRANTS, binding)


@contextlib.asynccontextmanager
async def coming_and_going(site, chance, counts):
    """Take the rights away and give them back, again and again. They are there when the block has ended."""
    plane, namespace = site.plane, site.user.namespace

    async def alternate():
        while True:
            await asyncio.sleep(60 * chance.random())
            counts["rights on Secrets withdrawn"] += 1
            await withdraw(plane.client, namespace)
            await asyncio.sleep(200 * chance.random())
            await plane.allow_secrets_in(namespace)

    site.tolerate("Denied")
    async with in_the_background(alternate()):
        yield
    await plane.allow_secrets_in(namespace)
