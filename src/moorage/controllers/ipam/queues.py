"""The IPAM controller's work queues."""

from typing import NamedTuple

from moorage.api.references import ClaimKey, PoolKey
from moorage.kube.objects import ObjectKey
from moorage.runtime.workqueue import WorkQueue


class Queues(NamedTuple):
    claims: WorkQueue[ClaimKey]
    """One key covers a claim and all records and addresses that name it, so these never race in one process."""
    pools: WorkQueue[PoolKey]
    homes: WorkQueue[None]
    """Its one key stands for all ranges, their offers and the offers' carriers."""
    tokens: WorkQueue[str]
    patrols: WorkQueue[PoolKey]
    """The pools whose outside system is to be checked for drift."""
    secrets: WorkQueue[ObjectKey]
    grants: WorkQueue[str]
    """The namespaces whose RoleBinding for Secrets may need or lose its finalizer, or whose deletion lacks one."""
