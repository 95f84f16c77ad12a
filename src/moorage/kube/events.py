"""Warning events."""

import hashlib

import structlog

from moorage.base.clock import timestamp
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.conditions import shorten
from moorage.kube.objects import KubeObject, ObjectKey, Resource

EVENTS = Resource("", "v1", "Event", "events", KubeObject)

log = structlog.get_logger()


def place_of(subject: KubeObject, reason: str, message: str) -> ObjectKey:
    digest = hashlib.sha256(f"{subject.uid} {reason} {message}".encode()).hexdigest()[:16]
    return subject.namespace or "default", f"{subject.name[:200].rstrip('.-')}.{digest}"


async def warn(client: Client, resource: Resource[KubeObject], subject: KubeObject, reason: str, message: str) -> None:
    """Record a warning event, once. It is named after what it says, so a restart or a second operator adds none.

    A failure is ignored: a namespace that is being deleted, for one, takes no events.
    """
    log.warning(message, reason=reason, kind=resource.kind, namespace=subject.namespace, name=subject.name)
    namespace, name = place_of(subject, reason, message)
    now = timestamp()
    event = EVENTS.manifest(
        {"namespace": namespace, "name": name},
        involvedObject={
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "namespace": subject.namespace,
            "name": subject.name,
            "uid": subject.uid,
        },
        type="Warning",
        reason=reason,
        message=shorten(message, 1000),
        source={"component": "moorage"},
        firstTimestamp=now,
        lastTimestamp=now,
        count=1,
    )
    try:
        if await client.get(EVENTS, namespace, name) is None:
            await client.create(EVENTS, event)
    except errors.KubeError as error:
        log.debug("event not recorded", cause=str(error))
