"""Fills an object that is being created or updated."""

import structlog

from moorage.api import keys
from moorage.api.address_sets import Admitted
from moorage.api.placeholders import FillError, filled_field
from moorage.fill import stored
from moorage.fill.endpoint import endpoint_for, lacks_an_endpoint, path_in, with_value
from moorage.fill.membership import Membership
from moorage.fill.objects import Mention, Replaces, filled, kind_of, mentions_in, name_of, shapes_a_cluster, strings_in
from moorage.fill.sets import Resolver
from moorage.fill.wanted import Terms
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.objects import NAMESPACES, Json

log = structlog.get_logger()

WAIT_SECONDS = 20
"""How long a request waits for its addresses. The webhook's timeout is longer, so that the cause gets through."""


async def patch_for(
    client: Client, namespace: str, new: Json, old: Json | None, *, dry_run: bool
) -> tuple[list[Json], list[str]]:
    """Return the JSON patch that fills the object, and warnings. Raise FillError to refuse the request."""
    # No metadata is filled: kubectl's last-applied annotation must go on saying what was applied.
    field = filled_field(kind_of(new))
    if field is None or field not in new:
        return [], []
    try:
        content, warnings = await _filled(client, namespace, new, old, field, dry_run)
    except (FillError, errors.KubeError) as error:
        cause = str(error)
        if isinstance(error, errors.KubeError):
            log.warning("cannot fill placeholders", cause=cause)
            cause = f"cannot fill the placeholders; try again: {cause}"
        if old is None or old.get(field) != new[field]:
            raise FillError(cause) from None
        # The placeholder was stored while the webhook was away, and this update may be about something else.
        return [], [f"the stored {field} has a placeholder, which stays: {cause}"]
    return [{"op": "add", "path": f"/{field}", "value": content}], warnings


async def _filled(
    client: Client, namespace: str, new: Json, old: Json | None, field: str, dry_run: bool
) -> tuple[Json, list[str]]:
    await _require_opted_in(client, namespace)
    content, before = new[field], (old or {}).get(field)
    membership, warnings = await Membership.read(client, namespace, [new]), list[str]()
    if old is None and lacks_an_endpoint(new):
        endpoint = await endpoint_for(client, namespace, new, membership, warnings)
        content = with_value(content, path_in(new), str(endpoint)) if endpoint else content
    mentions = mentions_in(content, namespace)
    warnings += membership.check(new, (each.placeholder for each in mentions), is_partial=dry_run)
    if old is not None:
        mentions = [each._replace(replaces=_replaced_by(each, old, field)) for each in mentions]

    terms = Terms(WAIT_SECONDS, old is not None, dry_run, admitted=Admitted(*kind_of(new), name_of(new)))
    async with Resolver(client, terms).resolving(mentions) as answer:
        value_of = answer.within(namespace)
        content = stored.without_repeats(content, before, value_of)
        if old is not None:
            stored.require_same_addresses(content, old, field, value_of, answer.clusters[namespace])
        return filled(content, value_of), warnings + answer.warnings


def _replaced_by(mention: Mention, old: Json, field: str) -> Replaces:
    """An object that has the endpoint has had its addresses, unless the placeholder was stored as it is."""
    is_stored = any(str(mention.placeholder) in text for _, text in strings_in(old.get(field)))
    return Replaces.AN_ADDRESS if shapes_a_cluster(old) and not is_stored else Replaces.PERHAPS_AN_ADDRESS


async def _require_opted_in(client: Client, name: str) -> None:
    """Check the namespace's label. The API server has done so, but any pod can call the webhook."""
    namespace = await client.get(NAMESPACES, "", name)
    if namespace is None or namespace.metadata.labels.get(keys.FILL) != "true":
        raise FillError(f"placeholders are not filled in this namespace; label it {keys.FILL}=true")
