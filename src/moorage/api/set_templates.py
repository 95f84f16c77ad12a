"""AddressSetTemplate, and what it gives each of its sets."""

from typing import Annotated, Literal

from msgspec.structs import replace

from moorage.api import keys
from moorage.api.address_sets import CONTROL_PLANE_ENDPOINT, AddressSet, Content, Entry, SetSpec, described
from moorage.api.meta import Movable
from moorage.kube.conditions import Conditions
from moorage.kube.objects import KubeObject, Model, Resource
from moorage.kube.selectors import LabelSelector


class Target(Model):
    kind: Annotated[Literal["Machine", "BareMetalHost", "Cluster"], described("It cannot be changed.")]
    selector: Annotated[LabelSelector | None, described("Default: all in the template's namespace.")] = None


class TemplateSpec(Model):
    template: Content
    target: Annotated[Target | None, described("Without it, the template serves placeholders only.")] = None


class TemplateStatus(Model):
    selected: Annotated[int | None, described("How many objects the template selects.")] = None
    ready: Annotated[int | None, described("How many of them have a set that is ready and, for a host, wired.")] = None
    conditions: Conditions = ()


class AddressSetTemplate(Movable):
    """Makes one AddressSet for each selected Machine, BareMetalHost or Cluster, or for a Cluster's placeholders."""

    spec: TemplateSpec
    status: TemplateStatus | None = None

    @property
    def target_kind(self) -> str:
        """The kind of object that its sets are for. Placeholders are for Clusters."""
        return self.spec.target.kind if self.spec.target else "Cluster"

    @property
    def selector(self) -> LabelSelector:
        return (self.spec.target and self.spec.target.selector) or LabelSelector()

    def selects(self, target: KubeObject) -> bool:
        return self.spec.target is not None and self.selector.matches(target.metadata.labels)

    @property
    def endpoint_entries(self) -> list[str]:
        return [each.name for each in self.spec.template.addresses if each.role == CONTROL_PLANE_ENDPOINT]

    @property
    def arrived(self) -> bool:
        return self.metadata.annotations.get(keys.SERVED_AS, self.uid) != self.uid

    def set_name(self, target_name: str) -> str:
        return f"{target_name}-{self.name}"

    def set_spec(self, target_name: str, cluster_name: str | None) -> SetSpec:
        name, content = self.set_name(target_name), self.spec.template
        return SetSpec(content.addresses, content.wire_host, content.links, cluster_name, name, name)

    def content_for(self, address_set: AddressSet) -> Content:
        """Return the content that one of its sets should have. An entry that would change its address stays as it was.

        The whole entry stays, since a new pool often comes with a VLAN or routes that the old address does not fit.
        """

        def entry_for(wanted: Entry) -> Entry:
            rendered = address_set.rendered.get(wanted.name)
            if rendered is None or not rendered.differs_from(wanted):
                return wanted
            stored = address_set.entries.get(wanted.name, wanted)
            is_sent_by_hand = stored.pool_ref != wanted.pool_ref and rendered.may_serve(stored)
            if is_sent_by_hand or not rendered.differs_from(stored):
                return stored
            source = {"pool_ref": rendered.pool_ref, "prefix_length": rendered.prefix_length}
            return replace(stored, requested_address=None, **source)

        return replace(self.spec.template, addresses=tuple(map(entry_for, self.spec.template.addresses)))


TEMPLATES = Resource(keys.GROUP, "v1alpha1", "AddressSetTemplate", "addresssettemplates", AddressSetTemplate)
