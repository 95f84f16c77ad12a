"""What is asked of one set, and the reasons to refuse it."""

from dataclasses import dataclass

from moorage.api import reasons
from moorage.api.address_sets import AddressSet, Admitted, Rendered
from moorage.api.clusters import CLUSTERS, Cluster
from moorage.api.placeholders import FillError, Placeholder
from moorage.api.set_templates import AddressSetTemplate
from moorage.controllers.address_sets.rules import template_faults
from moorage.fill.objects import Mention, Replaces


@dataclass(frozen=True)
class Terms:
    timeout: float
    is_update: bool = False
    dry_run: bool = False
    keep: bool = False
    admitted: Admitted | None = None
    """The object, if the webhook asks and not the command."""

    @property
    def order_of_applying(self) -> str:
        """The advice to add if a pool or a template is missing."""
        # Flux applies Cluster API's kinds first and stops at a refusal, so it would never come to the others.
        flux = ". With Flux, put the pools and the template in a Kustomization of their own, and name it in dependsOn"
        return flux if self.admitted else ""


@dataclass
class Wanted:
    """All that is asked of one set, and what the cluster has for it."""

    mentions: list[Mention]
    address_set: AddressSet | None = None
    template: AddressSetTemplate | None = None
    cluster: Cluster | None = None
    made: str = ""
    """The set's UID, if this request made it."""
    noted_on: str = ""
    """The set's UID, if this request has written its `provisional` annotation."""

    @property
    def namespace(self) -> str:
        return self.mentions[0].namespace

    @property
    def first(self) -> Placeholder:
        return self.mentions[0].placeholder

    @property
    def is_going(self) -> bool:
        """Whether the operator is deleting the set that an earlier request withdrew. A new one can follow it."""
        return self.address_set is not None and self.address_set.terminating and self.address_set.is_withdrawn

    @property
    def rendered(self) -> dict[str, Rendered]:
        return self.address_set.rendered if self.address_set and not self.is_going else {}

    @property
    def lacking(self) -> list[str]:
        """The entries that have no address yet."""
        return sorted({each.placeholder.entry for each in self.mentions} - self.rendered.keys())

    def error(self, cause: str) -> FillError:
        return FillError(f"cannot fill {self.first}: {cause}")

    def check(self, terms: Terms) -> None:
        """Raise FillError if the Cluster or the set rules the request out."""
        address_set, cluster = self.address_set, self.cluster
        if cluster and cluster.terminating and not (address_set and address_set.is_kept):
            raise self.error(
                f"Cluster {cluster.name} is being deleted, and its addresses go with it; try again once it is gone"
            )
        if address_set and not self.is_going:
            self._check_set(address_set, terms)
        elif self.replaces(Replaces.AN_ADDRESS):
            raise self.renumbering(terms)

    def replaces(self, what: Replaces) -> bool:
        return any(each.replaces is what for each in self.mentions)

    def renumbering(self, terms: Terms) -> FillError:
        cause = (
            f"{self} does not exist, and a new one would change the addresses of a cluster that has some. "
            "Restore the set, or write the real addresses in place of the placeholders"
        )
        first_use = ". If this is the cluster's first placeholder, pass the manifest through moorage fill"
        return self.error(cause + first_use if terms.admitted else cause)

    def _check_set(self, address_set: AddressSet, terms: Terms) -> None:
        owners, cluster = address_set.metadata.owner_references, self.cluster
        if address_set.template_name != self.first.template or any(each.kind != CLUSTERS[0].kind for each in owners):
            raise self.error(
                f"{self} was not made for that Cluster from AddressSetTemplate {self.first.template}. "
                "Give the cluster or the template another name"
            )
        # The garbage collector may not have come to a set whose owner is gone.
        if address_set.terminating or (owners and not (cluster and address_set.is_owned_by(cluster))):
            raise self.error(f"{self} is being deleted, and its addresses go with it; try again once it is gone")
        if terms.keep and owners:
            raise self.error(f"{self} belongs to its Cluster already, so it is too late to keep it")
        ready = address_set.ready
        if ready and ready.reason == reasons.ADDRESS_CONFLICT and not (terms.is_update or self.lacking):
            raise self.error(f"{self} says: {ready.message}")

    def why_not_from_its_template(self, terms: Terms) -> str | None:
        """Say why the template cannot give the entries that have no address yet."""
        template, subject = self.template, f"AddressSetTemplate {self.namespace}/{self.first.template}"
        if not self.lacking:
            return None
        if template is None or template.terminating:
            return f"{subject} does not exist; create it, or correct the name or the namespace{terms.order_of_applying}"
        if template.target_kind != CLUSTERS[0].kind:
            return f"{subject} is for kind {template.target_kind}; name one that has no target"
        if faults := template_faults(template):
            return f"{subject} is invalid: {'; '.join(map(str, faults))}"
        names = [each.name for each in template.spec.template.addresses]
        if unknown := [name for name in self.lacking if name not in names]:
            return f"{subject} has no entry {unknown[0]}; it has {', '.join(names) or 'none'}"
        return None

    def __str__(self) -> str:
        return f"AddressSet {self.namespace}/{self.first.set_name}"
