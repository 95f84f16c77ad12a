"""Whether an address set or a template may be created or edited."""

import itertools
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from moorage.addresses import below_written, real_range
from moorage.api.address_sets import CONTROL_PLANE_ENDPOINT, AddressSet, Entry
from moorage.api.clusters import HOSTS
from moorage.api.set_templates import AddressSetTemplate
from moorage.audit import kinds
from moorage.controllers.address_sets.links import Links, looks_like_a_bond
from moorage.controllers.address_sets.rules import set_faults, template_faults
from moorage.kube.fields import SPEC, FieldError
from moorage.kube.objects import Kind
from moorage.validation.admission import Decision, on_faults


def on_set_write(old: AddressSet | None, new: AddressSet, in_their_pools: Iterable[Entry] = ()) -> Decision:
    """Refuse a set that gains a fault. `in_their_pools` are the entries whose new pools may have their addresses."""
    # A move or restore must be able to bring a set as it is, since its machine has the addresses.
    before = old or (new if new.written_note else None)
    faults = set_faults(new.without_changes_of_pool(in_their_pools))
    decision = on_faults(set_faults(before) if before else (), faults, "the set takes no new address")
    return decision.warning_of(set_warnings(new))


def on_template_write(
    old: AddressSetTemplate | None,
    new: AddressSetTemplate,
    sets: Iterable[AddressSet],
    others: Iterable[AddressSetTemplate],
) -> Decision:
    """Refuse a template that gains a fault, or a role that one of the `others` has. Warn of its effect on `sets`."""
    if old and old.target_kind != new.target_kind:  # the schema sees this only if both have a target
        return Decision(f"spec.target: its sets are for the kind {old.target_kind}, which cannot be changed")
    before = old or (new if new.arrived else None)
    decision = on_faults(template_faults(before) if before else (), template_faults(new), "the template makes no set")
    if decision.refusal:
        return decision
    rival = next((each for each in others if each.name != new.name and each.endpoint_entries), None)
    if rival and new.endpoint_entries and not (before and before.endpoint_entries):
        return Decision(
            f"entry {rival.endpoint_entries[0]} of AddressSetTemplate {rival.name} has the role "
            f"{CONTROL_PLANE_ENDPOINT}, and only one entry in a namespace may; take the role off that entry first"
        )
    return decision.warning_of([*itertools.islice(_effects(new, sets), 1), *set_warnings(new)])


def _effects(template: AddressSetTemplate, sets: Iterable[AddressSet]) -> Iterator[str]:
    """Yield a warning for each set that an edit of its template would make invalid, or would not reach in full."""
    for each in sets:
        content = template.content_for(each)
        edited = replace(each, spec=replace(each.spec, addresses=content.addresses, links=content.links))
        if fresh := [fault for fault in set_faults(edited) if fault not in set_faults(each)]:
            yield f"{each} becomes invalid, and perhaps more: {fresh[0]}"
        for entry in content.addresses:
            if entry not in template.spec.template.addresses:
                yield (
                    f"entry {entry.name} changes only in new sets: {each} keeps {each.rendered[entry.name].text}, "
                    "as does each other set that has its address. A set follows only if the new pool has that address"
                )


def set_warnings(each: AddressSet | AddressSetTemplate) -> Iterator[FieldError]:
    """Warn of what is legal but seldom meant. Another provider's kinds of pool are legal, for one."""
    path, content = (SPEC, each.spec) if isinstance(each, AddressSet) else (SPEC / "template", each.spec.template)
    for index, entry in enumerate(content.addresses):
        if advice := kinds.nearly_named(written := Kind(entry.pool_ref.api_group, entry.pool_ref.kind)):
            yield (path / "addresses" / index / "poolRef").error(f"Moorage does not serve {written}; {advice}")
    routes = {"addresses": [one.routes for one in content.addresses], "links": [one.routes for one in content.links]}
    for name, routed in routes.items():
        for index, of_one in enumerate(routed):
            for number, route in enumerate(of_one):
                if below_written(route.to):
                    yield (path / name / index / "routes" / number / "to").error(real_range(route.to))
    if isinstance(each, AddressSetTemplate):
        is_for_hosts = each.target_kind == HOSTS.kind
    else:
        is_for_hosts = any(owner.group_kind == HOSTS.group_kind for owner in each.metadata.owner_references)
    for device in Links(content).devices.values():
        has_a_mac = device.mac or (device.link and (device.link.mac_annotation or device.link.host_interface))
        if looks_like_a_bond(device) and not content.links:
            yield (path / "addresses").error(
                f"{device.id} is rendered as a NIC; to make it a bond, declare it under links"
            )
        elif device.is_a_nic and not (has_a_mac or is_for_hosts):
            field = "links" if device.link else "addresses"
            yield (path / field).error(
                f"{device.id} has no macAddress, so cloud-init finds it by name, and logs a warning"
            )
